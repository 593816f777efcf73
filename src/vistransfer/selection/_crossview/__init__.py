"""The guard for transfer between cameras."""
