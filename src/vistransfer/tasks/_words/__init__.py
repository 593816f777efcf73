"""Classes and explanations from words."""
