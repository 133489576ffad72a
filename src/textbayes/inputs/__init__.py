"""What callers pass, turned into chunks of plain arrays. Knows nothing of models."""
