"""Data sets and logs to scenario files."""
