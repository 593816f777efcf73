"""The guard for classifiers, and the steps that it takes."""
