"""Labelling recordings over time."""
