"""Weights learnt event by event."""
