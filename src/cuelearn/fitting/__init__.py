"""Objectives, search and comparison. They know the protocol in `core`, and never a model."""
