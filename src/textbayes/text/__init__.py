"""From texts to features: the tokenizer's kernels, and the settings and tables that they need."""
