"""Small, fixed models: any method's weights, pruned and rounded to fit a size."""
