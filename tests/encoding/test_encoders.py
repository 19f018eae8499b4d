import numpy as np
import pytest
from scipy.special import softmax

from bovw.encoding.direct import Counts
from bovw.encoding.fisher import Fisher, project
from bovw.encoding.histogram import Histogram
from bovw.encoding.llc import Llc
from bovw.encoding.soft import SoftHistogram
from bovw.encoding.vlad import Vlad
from bovw.features.local import Features, to_batch
from bovw.kernels.cpu import Cpu
from bovw.vocabulary.mixture import improve_mixture, start_mixture
from bovw.vocabulary.projection import learn_projection
from tests.pictures import clustered, scattered, squared_distances

CPU, IMAGE, CENTRES = Cpu(), scattered(400, seed=3), clustered(12, seed=1)
BAG, PYRAMID = ((1, 1),), ((1, 1), (2, 2), (4, 4))
DISTANCES = squared_distances(IMAGE.descriptors, CENTRES)


def encode(encoder, *images):
    vectors = encoder(to_batch(images or [IMAGE], CPU))
    assert (vectors.shape[1], vectors.dtype) == (encoder.dimensions, np.float32)
    return vectors if images else vectors[0]


def members(rows, columns):
    """For each cell, row by row, which descriptors lie in it."""
    column, row = ((IMAGE.xy + 0.5) * (columns, rows) // IMAGE.size).T
    return [(row == r) & (column == c) for r in range(rows) for c in range(columns)]


def pyramid_of(votes):
    levels = zip(PYRAMID, (0.25, 0.25, 0.5), strict=True)
    parts = [weight * votes[inside].sum(axis=0) for grid, weight in levels for inside in members(*grid)]
    return np.concatenate(parts) / votes.sum()


def unit(vector):
    return vector / np.linalg.norm(vector)


@pytest.fixture(scope="module")
def gaussians():
    sample = scattered(3000)
    projection = learn_projection(sample.descriptors, 10)
    points = project(np, sample.descriptors, (sample.xy + 0.5) / sample.size, projection)
    start = start_mixture(points, 6, seed=0, device=CPU, jobs=1)
    return projection, improve_mixture(points, start, iterations=5, device=CPU, jobs=1)


def test_a_hand_worked_histogram():
    image = Features(
        np.array([[0], [9], [10], [8]], np.uint8), np.array([[0, 0], [1, 0], [7, 0], [9, 0]]), (10, 1)
    )
    vector = encode(Histogram(CPU, np.array([[1], [9]], np.uint8), ((1, 1), (1, 2)), roots=False), image)
    assert (8 * vector).tolist() == [[1, 3, 1, 1, 0, 2]]


def test_a_pyramid_counts_every_descriptor_at_lazebniks_weights():
    expected = pyramid_of(np.eye(12)[DISTANCES.argmin(axis=1)])
    np.testing.assert_allclose(encode(Histogram(CPU, CENTRES, PYRAMID, roots=False)), expected, rtol=1e-6)
    np.testing.assert_allclose(encode(Histogram(CPU, CENTRES, PYRAMID, roots=True)), expected**0.5, rtol=1e-6)


def test_soft_assignment_shares_each_vote_by_a_gaussian():
    vector = encode(SoftHistogram(CPU, CENTRES, 20_000, PYRAMID, roots=False))
    np.testing.assert_allclose(vector, pyramid_of(softmax(-DISTANCES / 40_000, axis=1)), atol=1e-6)


def test_counts_are_summed_by_cell():
    vector = encode(Counts(CPU, 128, PYRAMID, roots=False))
    np.testing.assert_allclose(vector, pyramid_of(IMAGE.descriptors.astype(int)), rtol=1e-5)


def test_llc_keeps_each_words_largest_least_squares_weight():
    codes = np.zeros(DISTANCES.shape)
    for code, point, distances in zip(codes, IMAGE.descriptors, DISTANCES, strict=True):
        near = np.argsort(distances)[:5]
        offsets = CENTRES[near] - point.astype(float)
        weights = np.linalg.solve(offsets @ offsets.T + 1e-4 * (offsets**2).sum() * np.eye(5), np.ones(5))
        code[near] = weights / weights.sum()
    expected = [codes[inside].max(axis=0, initial=0) for grid in PYRAMID for inside in members(*grid)]
    np.testing.assert_allclose(encode(Llc(CPU, CENTRES, PYRAMID)), unit(np.concatenate(expected)), atol=1e-5)


@pytest.mark.parametrize("grids", [BAG, ((1, 1), (3, 1), (2, 2))])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_vlad_is_vlfeats_in_each_cell(vlfeat, grids, dtype):
    labels, points = DISTANCES.argmin(axis=1), IMAGE.descriptors.astype(dtype)
    cells = [
        unit(np.hstack([vlfeat.vlad(points[i], CENTRES, labels[i]) for i in members(*g)])) for g in grids
    ]
    vector = encode(
        Vlad(CPU, CENTRES.astype(dtype), grids, roots=True), Features(points, IMAGE.xy, IMAGE.size)
    )
    np.testing.assert_allclose(vector[0], unit(np.concatenate(cells)), atol=1e-5)


@pytest.mark.parametrize("grids", [BAG, ((1, 1), (3, 1))])
def test_a_fisher_vector_is_vlfeats_in_each_cell(vlfeat, gaussians, grids):
    projection, mixture = gaussians
    points = np.hstack(
        [
            (IMAGE.descriptors - projection["origin"]) @ projection["axes"],
            ((IMAGE.xy + 0.5) / IMAGE.size - 0.5) * projection["spread"],
        ]
    )
    cells = [unit(np.hstack([vlfeat.fisher(points[i], *mixture) for i in members(*g)])) for g in grids]
    vector = encode(Fisher(CPU, projection, mixture, grids, roots=True))
    np.testing.assert_allclose(vector, unit(np.concatenate(cells)), atol=1e-3)


def test_images_are_encoded_apart_and_one_with_no_descriptor_gets_zeros(gaussians):
    encoders = [
        Histogram(CPU, CENTRES, PYRAMID, roots=True),
        SoftHistogram(CPU, CENTRES, 20_000, PYRAMID, roots=True),
        Llc(CPU, CENTRES, PYRAMID),
        Vlad(CPU, CENTRES, PYRAMID, roots=True),
        Fisher(CPU, *gaussians, PYRAMID, roots=True),
    ]
    for encoder in encoders:
        _, empty, last = encode(encoder, scattered(77), scattered(0), IMAGE)
        assert not empty.any()
        np.testing.assert_allclose(last, encode(encoder), atol=1e-5)
        assert np.linalg.norm(last) == pytest.approx(1)
