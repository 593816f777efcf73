"""A classifier for a new domain or camera: its inputs, fitting and evaluation."""
