"""Descriptions of long recordings, several times a second."""
