import numpy as np
import pytest
import torch
from finch import FINCH
from sklearn.metrics import adjusted_rand_score

from baselines.prototypes import finch as ours
from toys import at_angles


@pytest.mark.parametrize(
    ("degrees", "levels"),
    [
        ((0, 2, 10, 12, 70, 72, 80, 82), [[0, 0, 1, 1, 2, 2, 3, 3], [0, 0, 0, 0, 1, 1, 1, 1]]),
        ((0, 10, 80, 90), [[0, 0, 1, 1]]),
        ((0, 10, 90), [[0, 0, 0]]),
        ((0,), [[0]]),
        ((5, 5, 5, 5), [[0, 0, 0, 0]]),
    ],
)
def test_worked_examples(degrees, levels):
    assert [level.tolist() for level in ours.finch(at_angles(*degrees))] == levels


@pytest.mark.parametrize(("count", "dim"), [(12, 3), (60, 512), (300, 16), (750, 512), (900, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_every_level_agrees_with_finch_clust(count, dim, seed, monkeypatch):
    monkeypatch.setattr(ours, "ROWS_AT_ONCE", 128)
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(7, dim + 2))
    points = (centres[rng.integers(7, size=count)] + rng.normal(size=(count, dim + 2))).astype("f")
    expected, *_ = FINCH(points, distance="cosine", ensure_early_exit=False, verbose=False)
    levels = ours.finch(torch.from_numpy(points))
    assert len(levels) == expected.shape[1]
    for level, theirs in zip(levels, expected.T, strict=True):
        assert adjusted_rand_score(level, theirs) == 1


def test_centres_are_means_of_the_unnormalised_points():
    points = torch.tensor([[1.0, 0], [5, 0.2], [0, 2], [0.2, 8]])
    torch.testing.assert_close(ours.finch_centres(points), torch.tensor([[3, 0.1], [0.1, 5]]))
