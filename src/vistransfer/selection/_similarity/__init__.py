"""The guard for similarities, which holds out classes."""
