"""A model's truth: integer counts, which are added, subtracted and saved."""
