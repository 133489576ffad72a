"""A fitted model in memory, and in its file."""
