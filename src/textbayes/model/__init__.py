"""Counts, the weights derived from them, and what is done with both."""
