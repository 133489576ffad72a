"""From texts to answers. It needs a table of weights, and no counts."""
