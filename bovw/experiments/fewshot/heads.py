"""Heads: from an episode's support to scores for its queries, (queries, ways).

Both are linear, so they need only the images' dot products, `gram`. Once those are known, an episode costs
the same for Fisher vectors as for a short histogram.
"""

import numpy as np

from bovw.classify.svm import GramSvm
from bovw.experiments.fewshot.episodes import Episode, labels_of


def nearest_mean(gram: np.ndarray, episode: Episode) -> np.ndarray:
    """2 q·m − m·m for each class mean m: minus the squared distance, but for q·q, which all classes share."""
    support, queries = episode
    products = gram[queries.reshape(-1, 1, 1), support].mean(axis=2)
    return 2 * products - gram[support[:, :, None], support[:, None, :]].mean(axis=(1, 2))


def linear_svm(gram: np.ndarray, episode: Episode, c: float) -> np.ndarray:
    """The pipeline's one-against-rest SVM, trained on the support."""
    support, queries = episode.support.ravel(), episode.queries.ravel()
    svm = GramSvm(gram[np.ix_(support, support)], labels_of(episode.support), len(episode.support), jobs=1)
    solution = svm.solve(np.arange(len(support)), c)
    return gram[np.ix_(queries, support)] @ solution["coefficients"].T + solution["bias"]
