"""A correct solution of loops and lists, with the words in reverse order and ties broken the other way."""

import math
import random

import numpy as np
from PIL import Image

import bovw


def closest(points, centres):
    distances = [((np.asarray(points, float) - centre) ** 2).sum(axis=1) for centre in centres]
    return len(centres) - 1 - np.argmin(distances[::-1], axis=0)


def get_tiny_images(image_paths):
    rows = []
    for path in image_paths:
        pixels = np.array(Image.open(path).resize((16, 16), Image.Resampling.NEAREST)).flatten() / 255
        pixels -= pixels.mean()
        rows.append(list(pixels / math.hypot(*pixels)))
    return rows


def nearest_neighbor_classify(train_image_feats, train_labels, test_image_feats):
    return [train_labels[index] for index in closest(test_image_feats, train_image_feats)]


def kmeans(points, k, iterations=20):
    centres, before = random.sample(list(points), k), None
    for _ in range(iterations):
        owners = closest(points, centres)
        if list(owners) == before:
            break
        before = list(owners)
        for index in set(before):
            centres[index] = np.mean(points[owners == index], axis=0)
    return centres


def build_vocabulary(image_paths, vocab_size):
    sample = []
    for path in image_paths:
        sample += random.sample(list(bovw.dense_sift(path, 8, 4).descriptors), 25)
    return kmeans(np.array(sample, float), vocab_size, iterations=10)


def get_bags_of_sifts(image_paths, vocab):
    rows = []
    for path in image_paths:
        words = list(closest(bovw.dense_sift(path, 8, 4).descriptors, vocab[::-1]))
        rows.append([math.sqrt(words.count(word) / len(words)) for word in range(len(vocab))])
    return rows


def svm_classify(train_image_feats, train_labels, test_image_feats):
    """Newton's method on the squared hinge loss, with C = 1."""
    x, test = (np.c_[np.array(rows), np.ones(len(rows))] for rows in (train_image_feats, test_image_feats))
    scores = {}
    for name in set(train_labels):
        y, weights = np.array([1 if label == name else -1 for label in train_labels]), np.zeros(x.shape[1])
        for _ in range(15):
            near = y * (x @ weights) < 1
            weights = np.linalg.solve(x[near].T @ x[near] + np.eye(len(weights)) / 2, x[near].T @ y[near])
        scores[name] = test @ weights
    return [max(scores, key=lambda name: scores[name][row]) for row in range(len(test))]


def get_spatial_pyramid(image_paths, vocab, levels=2):
    rows = []
    for path in image_paths:
        features, (width, height) = bovw.dense_sift(path, 8, 4), Image.open(path).size
        words, (x, y), row = closest(features.descriptors, vocab[::-1]), features.xy.T, []
        for level in range(levels + 1):
            weight = 1 / 2**levels if level == 0 else 1 / 2 ** (levels - level + 1)
            for top, left in np.ndindex(2**level, 2**level):
                inside = list(words[(y // (height >> level) == top) & (x // (width >> level) == left)])
                row += [math.sqrt(weight * inside.count(word) / len(words)) for word in range(len(vocab))]
        rows.append(row)
    return rows


def sweep_vocabulary(train_paths, train_labels, test_paths, test_labels, vocab_sizes):
    accuracies = {}
    for size in sorted(vocab_sizes):
        vocab = build_vocabulary(train_paths, size)
        test, train = get_bags_of_sifts(test_paths, vocab), get_bags_of_sifts(train_paths, vocab)
        said = svm_classify(train, train_labels, test)
        accuracies[size] = round(np.mean([said[i] == label for i, label in enumerate(test_labels)]), 3)
    return [accuracies[size] for size in vocab_sizes]
