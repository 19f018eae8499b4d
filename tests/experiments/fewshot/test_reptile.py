import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402

import bovw  # noqa: E402
from bovw import BovwError  # noqa: E402
from bovw.experiments.fewshot import learner, networks, reptile, table  # noqa: E402
from bovw.experiments.fewshot.episodes import Task  # noqa: E402
from bovw.experiments.fewshot.learner import Learner  # noqa: E402
from bovw.experiments.fewshot.reptile import Reptile  # noqa: E402
from bovw.model.resources import Resources  # noqa: E402

IMAGES = np.random.default_rng(0).integers(256, size=(26, 16, 16, 3), dtype=np.uint8)
LABELS = np.arange(26) % 2


@pytest.fixture(scope="module")
def pools(make_pool):
    return make_pool("base", range(3)), make_pool("novel", range(3, 6))


def test_an_image_is_standardised_by_its_own_mean_and_floored_deviation():
    flat = np.full((16, 16, 3), 7, np.uint8)
    flat[0, 0, 0] = 8
    images = np.stack([IMAGES[0], IMAGES[1] // 4, flat])
    expected = [(image - image.mean()) / max(image.std(), 768**-0.5) for image in images]
    found = networks.standardise(torch.from_numpy(images)).permute(0, 2, 3, 1)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def convolution(inputs, outputs=64, kernel=3):
    """Its weights, and batch norm's."""
    return kernel**2 * inputs * outputs + 2 * outputs


def residual(inputs, outputs):
    return convolution(inputs, outputs) + 2 * convolution(outputs, outputs) + convolution(inputs, outputs, 1)


@pytest.mark.parametrize(
    ("name", "body", "features"),
    [
        ("genericconv", 28 * 64 + 2 * 577 * 64 + (5 * 5 * 64 + 1) * 128, 128),
        ("conv4", convolution(3) + 3 * convolution(64), 6 * 6 * 64),
        ("conv6", convolution(3) + 5 * convolution(64), 2 * 2 * 64),
        ("conv8", convolution(3) + 7 * convolution(64), 64),
        ("mobileblock1", convolution(3) + (42 * 42 * 64 + 1) * 128, 128),
        ("mobileconv", convolution(3) + convolution(64), 21 * 21 * 64),
        ("resnet12", sum(map(residual, (3, 64, 128, 256), (64, 128, 256, 512))), 512),
    ],
)
def test_a_network_has_its_described_size_and_every_layer_is_connected(name, body, features):
    assert list(networks.BODIES) == list(table.NETWORKS)
    images = torch.randn(2, 3, 84, 84, generator=torch.Generator().manual_seed(0))
    network = networks.build(name, 5, images)
    assert sum(one.numel() for one in network.parameters()) == body + (features + 1) * 5
    nn.init.ones_(network[-1].weight)
    network(images)[0].sum().backward()
    assert all(one.grad.any() for one in network.parameters())


def test_layers_without_batch_norm_start_centred_and_scaled():
    images = networks.standardise(torch.from_numpy(IMAGES))
    outputs = networks.build("genericconv", 2, images)[:7](images).detach().numpy()
    np.testing.assert_allclose(outputs.mean(axis=(0, 2, 3)), 0, atol=1e-3)
    np.testing.assert_allclose(outputs.std(axis=(0, 2, 3)), 1, atol=1e-2)


def test_adapting_is_plain_sgd_on_the_cross_entropy(monkeypatch):
    monkeypatch.setitem(networks.BODIES, "linear", list)
    one = Learner("linear", 2, IMAGES, "cpu", 1, 0)
    one.adapt(one.weights, IMAGES[:20], LABELS[:20], 3, np.random.default_rng(0))

    inputs = np.array([np.append(((i - i.mean()) / i.std()).transpose(2, 0, 1), 1) for i in IMAGES])
    weights = np.zeros((769, 2))
    for _ in range(3):
        odds = np.exp(inputs[:20] @ weights)
        errors = odds / odds.sum(axis=1, keepdims=True) - np.eye(2)[LABELS[:20]]
        weights -= 0.003 * inputs[:20].T @ errors / 20
    np.testing.assert_allclose(one.score(IMAGES[:20], IMAGES), inputs @ weights, atol=1e-5)


@pytest.mark.parametrize("name", ["genericconv", "conv8"])
def test_a_query_is_scored_alike_beside_any_others_and_torch_is_left_as_it_was(name):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    one = Learner(name, 2, IMAGES, "cpu", 1, 0)
    one.adapt(one.weights, IMAGES, LABELS, 1, np.random.default_rng(0))
    together, alone = one.score(IMAGES[:10], IMAGES[10:]), one.score(IMAGES[:10], IMAGES[10:11])
    assert together.any()
    np.testing.assert_allclose(alone, together[:1], rtol=1e-3, atol=1e-6)
    assert torch.equal(state, torch.get_rng_state())
    assert threads == torch.get_num_threads()


def test_divergence_is_an_error_and_not_a_figure(monkeypatch):
    monkeypatch.setattr(learner, "LEARNING_RATE", 1e30)
    one = Learner("genericconv", 2, IMAGES, "cpu", 1, 0)
    with pytest.raises(BovwError, match="diverged"):
        one.adapt(one.weights, IMAGES[:4], LABELS[:4], 4, np.random.default_rng(0))


@pytest.fixture
def calls(monkeypatch):
    """The start, images, passes and end of every adaptation. Those numbered in `interruptions` stop."""
    found, adapt = [], Learner.adapt

    def spy(self, start, images, labels, passes, rng):
        if len(found) in spy.interruptions:
            spy.interruptions.remove(len(found))
            raise KeyboardInterrupt
        adapt(self, start, images, labels, passes, rng)
        found.append((start, images, passes, self.weights))

    spy.interruptions = []
    monkeypatch.setattr(Learner, "adapt", spy)
    return found


def learn_and_score(method, pools, *, cache):
    score = method.learn(*pools, 2, 0, Resources("cpu", 1, cache))
    return score(Task(2, 3, 4, episodes=3).draw(pools[1], 0))


def test_the_start_moves_towards_each_base_task_by_a_decaying_share(pools, calls):
    learn_and_score(Reptile("conv4", 4, 24), pools, cache=False)
    assert [(len(images), passes) for _, images, passes, _ in calls] == [(40, 4)] * 4 + [(6, 5)] * 3
    shares = 0.25, 0.1875, 0.125, 0.0625, 0, 0  # and every episode begins at the same weights
    for share, (start, _, _, end), (following, *_) in zip(shares, calls, calls[1:], strict=False):
        for name in start:
            np.testing.assert_allclose(
                following[name], (1 - share) * start[name] + share * end[name], atol=1e-7
            )
    base = {picture.kept.tobytes() for picture in pools[0].pictures}
    assert all(image.tobytes() in base for _, images, _, _ in calls[:4] for image in images)


def test_an_interrupted_run_ends_where_an_unbroken_one_does(pools, calls, monkeypatch, caplog):
    caplog.set_level("INFO", "bovw")
    monkeypatch.setattr(reptile, "SAVE_SECONDS", 0)
    method = Reptile("genericconv", 3, 16)
    unbroken = learn_and_score(method, pools, cache=False)
    Learner.adapt.interruptions += [6 + 2, 6 + 4]  # in training, and among the episodes
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            learn_and_score(method, pools, cache=True)
    np.testing.assert_array_equal(learn_and_score(method, pools, cache=True), unbroken)
    assert len(calls) == 12
    np.testing.assert_equal(calls[11][3], calls[5][3])
    assert "Meta-training: resuming after 2 of 3" in caplog.text


def test_genericconv_learns_new_classes(gratings):
    options = {"meta_iterations": 2, "size": 16, "ways": 2, "episodes": 4, "jobs": 1}
    assert bovw.fewshot(gratings, reptile="genericconv", **options).accuracy > 0.8


def test_too_few_base_classes_gives_both_numbers(pools):
    with pytest.raises(BovwError, match="takes 5 base classes, but the split has 3"):
        Reptile("conv4").check(pools[0], 5)
