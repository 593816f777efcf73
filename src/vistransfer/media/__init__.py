"""Private: from media files to frames."""
