"""Fast, calibrated and explainable Naive Bayes text classification."""

__version__ = "0.1.0"
