"""Private: plots and self-contained HTML pages."""
