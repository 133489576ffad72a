"""Pretrained word vectors, and the evidence that they and a model's counts give together."""
