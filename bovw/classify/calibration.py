"""Scores to probabilities: softmax(scores / temperature), which never changes the order of the classes."""

import numpy as np


def probabilities(scores: np.ndarray, temperature: float) -> np.ndarray:
    """(n, classes) float64 whose rows add up to 1."""
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)).astype(np.float64) / temperature)
    return odds / odds.sum(axis=1, keepdims=True)


def fit_temperature(scores: np.ndarray, labels: np.ndarray) -> float:
    """The temperature under which held-out `scores`, (n, classes), make their `labels` most likely.

    As in Platt's method, 1/(n + 2) of each label is spread over the other classes. Otherwise a small set with
    no mistakes would drive the temperature to zero, and every answer to certainty.
    """
    count, classes = scores.shape
    spread = float(np.ptp(scores, axis=1).mean()) if count else 0
    if not spread:
        return 1.0
    doubt = 1 / (count + 2)
    own = scores[np.arange(count), labels].astype(np.float64)
    target = ((1 - doubt) * own + doubt * (scores.sum(axis=1) - own) / (classes - 1)).sum()
    # At the best temperature, the expected score equals the labels' score. It falls as the temperature rises.
    low, high = spread / 1e3, spread * 1e3
    for _ in range(24):
        middle = (low * high) ** 0.5
        if (probabilities(scores, middle) * scores).sum() > target:
            low = middle
        else:
            high = middle
    return float(middle)
