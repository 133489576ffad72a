"""Rows of results, in each format that is written."""
