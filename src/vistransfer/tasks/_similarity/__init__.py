"""Same action or not: fitting, evaluating and storing a similarity."""
