"""Paired intervals."""

import numpy as np
import pytest
from scipy import stats

import fedshift as api
from benchmark.reports.statistics import comparisons, interval
from benchmark.reports.statistics_page import render_statistics
from benchmark.reports.summary import summarise
from benchmark.runs.records import RecordStore
from made_up import MemoryStore, made_up_table


def test_the_intervals_are_scipys_with_bonferronis_level(tmp_path):
    scores = np.random.default_rng(0).normal([[60], [70], [50], [60]], 1, (4, 5))
    made_up_table(api_store := RecordStore(tmp_path), dict(zip("abcd", scores, strict=True)))
    frame = api.statistics("table", api_store.folder, against="d").set_index("method")
    for name, own in zip("abc", scores, strict=False):
        expected = stats.ttest_rel(own, scores[3]).confidence_interval(1 - 0.05 / 3)
        assert tuple(frame.loc[name, ["low", "high"]]) == pytest.approx(expected)
    assert list(frame["verdict"]) == ["no clear difference", "better", "worse", "the reference"]
    assert list(frame["worst"]) == pytest.approx(scores.mean(1) - 5)
    assert set(frame["mebibytes"]) == {3} and set(frame["seconds"]) == {7}


@pytest.mark.parametrize(("rows", "least"), [(2, 0.035), (6, 0.025)])
def test_equal_methods_are_told_apart_at_the_nominal_rate(rows, least):
    # The comparisons share their reference, so with many Bonferroni's rule is a little cautious.
    rng, tables, alarms = np.random.default_rng(0), 1500, 0
    for _ in range(tables):
        scores = rng.normal(60, 5, 3) + rng.normal(0, 1, (rows, 3))  # a seed moves every row alike
        layout = made_up_table(
            store := MemoryStore(), {str(k): own for k, own in enumerate(scores)}
        )
        alarms += any(
            c.verdict in ("better", "worse") for c in comparisons(layout, summarise(layout, store))
        )
    assert least < alarms / tables < 0.065


def test_with_two_seeds_it_says_that_it_cannot_tell():
    layout = made_up_table(store := MemoryStore(), {"a": [10, 10.1], "b": [90, 90.2]})
    page = render_statistics(layout, summarise(layout, store))
    assert interval([80, 80.1], 1) is None and "+80.05" in page
    assert "too few seeds to tell" in page and "better" not in page
