"""Encoders that need no download: local descriptors, and the ways of pooling them."""
