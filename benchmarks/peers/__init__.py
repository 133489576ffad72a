"""The programs that people write around scikit-learn, as peers for whole processes."""
