"""From texts to features: the settings, and the tables that the kernels need for them."""
