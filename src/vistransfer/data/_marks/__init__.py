"""MARKS: a table of bouts, a file of an annotation tool, or a library."""
