"""Naive discriminative learning as a scikit-learn classifier."""
