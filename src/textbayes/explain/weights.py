"""Read single weights."""

import numpy as np

from textbayes.arrays import Array, Floats
from textbayes.kernels.weights import Weights, contrast, read_weights


def weights_of(weights: Weights, features: Array, labels: Array | int) -> Floats:
    out = np.empty(len(features))
    classes = np.broadcast_to(labels, len(features)).astype(np.int32)
    read_weights(weights, features.astype(np.int32), classes, out)
    return out


def log_ratios(
    weights: Weights, features: Array, label: Array | int, against: Array | int
) -> Floats:
    return weights_of(weights, features, label) - weights_of(weights, features, against)


def contrasts(weights: Weights, features: Array, labels: Array) -> Floats:
    """λ: each feature's weight for its class, less its mean weight for the other classes."""
    out, norms = np.empty(len(features)), weights.norms[:, weights.order].sum(axis=1)
    contrast(weights, features.astype(np.int32), labels.astype(np.int32), norms, out)
    return out
