"""Hierarchical fits: each person has their own parameters, drawn from a population."""
