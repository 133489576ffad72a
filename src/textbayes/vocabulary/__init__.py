"""An exact vocabulary: each feature's key, and the hash table that numbers the keys."""
