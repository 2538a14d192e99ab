"""`fedshift audit`."""

from collections import Counter
from pathlib import Path

import pytest
from pytest import approx

from benchmark.records.store import RecordStore
from benchmark.reports.findings import NO_SPREAD, findings
from benchmark.reports.gaps import Gap, margin
from benchmark.reports.inconsistencies import inconsistencies
from benchmark.tables.reported import Printed
from made_up import made_up_table

MNIST = 88.75  # FedOPT's in FedPTE's Table 1
STEADY = [88.4, 88.5, 88.6]
PAPERS_SPLIT = {"split": "FedBN's"}


@pytest.fixture
def store(tmp_path):
    return RecordStore(tmp_path / "runs")


def table(store, mnist=STEADY, others=None, data=PAPERS_SPLIT, **keys):
    """By row and seed, the scores on MNIST. Those on SVHN are 10 higher."""
    rows = {"FedOPT": mnist} | (others or {})
    means = {name: [score + 5 for score in scores] for name, scores in rows.items()}
    keys = {"id": "fedpte-1", "reported": "fedpte-1"} | keys
    layout = made_up_table(store, means, ("MNIST", "SVHN"), **keys)
    for record in map(store.read, layout.runs):
        store.write(record.model_copy(update={"data": record.data | data}))
    return layout


def found(store, row="FedOPT", column="MNIST"):
    return next(
        f for f in findings(store) if f.page and (f.printed.row, f.printed.column) == (row, column)
    )


def change(store, run, **keys):
    store.write(type(record := store.read(run)).model_validate(record.model_dump() | keys))


@pytest.mark.parametrize(
    ("points", "error", "verdict"),
    [  # With two degrees of freedom, 90% reach 2.920 errors, and 95% reach 4.303.
        (0.53, 0.5, "agrees"),
        (-0.55, 0.5, "is compatible"),
        (2.16, 0.5, "is higher"),
        (-2.16, 0.5, "is lower"),
        (2.14, 0.5, "is compatible"),  # the 95% interval has zero
        (1.9, 0.1, "is compatible"),  # it has not, but the gap is within the margin
        (0, 5, "is compatible"),  # a wide spread earns nothing
    ],
)
def test_the_verdict_on_a_gap(points, error, verdict):
    assert Gap(points, error, freedom=2, margin=2).verdict == verdict


@pytest.mark.parametrize(
    ("plain", "expected"),
    [([], 2), ([80], 2), ([87], 1.5), ([87, 88], 1), ([89.8], 0.5), ([93], 1.5), ([99], 2)],
)
def test_the_margin_narrows_near_a_plain_row(plain, expected):
    assert margin(90, plain) == expected


def test_the_audit_shows_each_gap_with_its_error(fedshift):
    table(RecordStore(Path("runs")), [82, 83, 84])
    first = fedshift("audit --json").json["cells"][0]
    assert (first["value"], first["ours"], first["verdict"]) == (MNIST, 83, "is lower")
    assert (first["gap"], first["error"], first["margin"]) == approx((-5.75, 3**-0.5, 2))
    page = Path("runs/audit.md").read_text("utf-8")
    assert "-5.75 ± 0.58" in page and "one seed, with" not in page


def test_compatible_is_counted_apart(fedshift):
    table(RecordStore(Path("runs")), [80, 88, 90])
    assert "(agrees: 0, is higher: 2, is lower: 0, is compatible: 1)" in fedshift("audit").out


@pytest.mark.parametrize(
    ("data", "config", "sampled"),
    [
        ({}, {}, True),
        ({"split": "ours"}, {}, True),
        (PAPERS_SPLIT, {}, False),
        ({}, {"protocol": "lodo"}, False),
        ({}, {"protocol": "lodo", "test_samples": 100}, True),
    ],
)
def test_a_test_set_adds_its_error_unless_it_is_the_papers(store, data, config, sampled):
    data = data | {"test": {"MNIST": 100, "SVHN": 100}}
    table(store, [47, 50, 53], data=data, configs={"FedOPT": config})
    gap = found(store).gap  # The seeds give a variance of 9 / 3, and 100 images 50 * 50 / 100.
    assert gap.error**2 == approx(3 + 25 * sampled, abs=0.1)
    assert gap.freedom == approx(2 * (28 / 3) ** 2 if sampled else 2, rel=0.01)


@pytest.mark.parametrize(("weighted", "variance"), [(False, 31 / 4), (True, (25 + 6 * 16) / 25)])
def test_the_sampling_error_of_a_mean_follows_its_weights(store, weighted, variance):
    # 50% of 100 images has a variance of 25, and 60% of 400 has 6.0.
    table(store, [50, 50], data={"test": {"MNIST": 100, "SVHN": 400}}, weighted_mean=weighted)
    assert found(store, column="Avg").gap.error ** 2 == approx(variance, abs=0.01)


def test_a_mean_of_two_runs_has_half_of_their_sampling_variance(store):
    layout = table(store, [50, 50], data={"test": {"MNIST": 100, "SVHN": 100}})
    layout.parts *= 2
    layout.rows[0].runs *= 2
    layout.columns[0].parts = [0, 1]
    layout.write(store.folder)
    assert found(store).gap.error ** 2 == approx(25 / 2)


def test_a_perfect_score_on_a_few_images_is_not_exact(store):
    table(store, [90, 90], data={"test": {"MNIST": 8, "SVHN": 8}})
    assert found(store, column="SVHN").gap.error ** 2 == approx(90 * 10 / 8)


def test_one_seed_borrows_the_spread_of_the_other_rows_and_says_so(fedshift):
    store = RecordStore(Path("runs"))
    table(store, [88], {"FedDyn": [70, 71, 72], "FPL": [60, 64], "Moon": [50]})
    gap = found(store).gap
    assert (gap.error**2, gap.freedom) == approx(((2 * 1 + 8) / 3, 3))
    assert found(store).borrowed and not found(store, "FedDyn").borrowed
    fedshift("audit")
    assert "is compatible (one seed, with the spread" in Path("runs/audit.md").read_text("utf-8")


def test_it_borrows_from_sound_rows_that_train_and_first_from_those_on_its_model(store):
    others = {"FedDyn": [70, 71, 72], "MPFT": [60, 63, 66], "wild": [30, 50, 70], "idle": [9, 9, 9]}
    layout = table(store, [88], others)
    layout.rows[2].model = "CLIP"
    layout.write(store.folder)
    change(store, "fedpte-13s0", confusion={"MNIST": [[9, 0], [1, 0]], "SVHN": [[9, 0], [1, 0]]})
    for run in layout.rows[4].runs[0]:
        change(store, run, bytes_up=0)
    assert found(store).gap.error == approx(1)
    layout.model_copy(update={"rows": layout.rows[::2]}).write(store.folder)
    assert found(store).gap.error == approx(3)


def test_it_borrows_from_another_page_only_under_the_papers_conditions(store):
    table(store, [88])
    table(store, [], {"FedDyn": [70, 71, 72]}, id="small", budget="cpu", reduced=True)
    assert (found(store).verdict, found(store).reason) == (None, NO_SPREAD)
    table(store, [], {"FedDyn": [70, 72, 74]}, id="other")
    assert found(store).gap.error == approx(2)


def test_it_borrows_from_another_column_if_its_own_has_no_seeds(store):
    table(store, [88])
    other = table(store, [], {"FedDyn": [70, 72, 74]}, id="other")
    other.model_copy(update={"columns": other.columns[1:2]}).write(store.folder)
    assert found(store).gap.error == approx(2)


@pytest.mark.parametrize(("model", "expected"), [("ResNet-10", 0.625), ("CLIP", 2)])
def test_our_plain_row_sets_the_margin_where_the_paper_prints_none(store, model, expected):
    layout = table(store, others={"zero-shot": [87.5]})
    layout.rows[1].model = model
    layout.write(store.folder)
    assert found(store).gap.margin == expected


def test_the_printed_plain_row_comes_before_ours_and_has_the_whole_margin(store):
    means = {"Local": [63, 64], "fedavg": [63, 64]}
    columns = ("CIFAR10 Dir(0.5)", "CIFAR10 Dir(0.1)")
    layout = made_up_table(store, means, columns, reported="fda-meta-3b", table="fda-meta-3b-long")
    layout.rows[0].reported = "APFL"
    for row in layout.rows:
        row.model = "CNN"
    layout.write(store.folder)
    assert found(store, "APFL", "Dir(0.5)").gap.margin == approx((65.6 - 62.5) / 2)
    assert found(store, "FedAvg", "Dir(0.5)").gap.margin == 2


def curves(means, losses, training):
    entry = {"scores": {"MNIST": 88.4, "SVHN": 98.4}, "validation_mean": 0, "validation_scores": {}}
    history = [
        entry | {"round": k, "mean": mean, "loss": loss}
        for k, (mean, loss) in enumerate(zip(means, losses, strict=True))
    ]
    return {"history": history, "mean": means[-1], "diagnostics": training}


def commonest(share):
    return {"confusion": dict.fromkeys(("MNIST", "SVHN"), ((share, 0), (100 - share, 0)))}


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"status": "diverged", "mean": None}, "diverged"),
        (curves([97, 93], [0.1, 0.2], {"loss": [1, 0.1, 0.2]}), "blew up"),
        (curves([97, 93], [0.1, 0.19], {"loss": [1, 0.1, 0.2]}), None),
        (curves([97, 93], [0.1, 0.9], {"loss": [1, 0.1, 0.19]}), None),  # it only overfits
        (curves([95, 93], [0.1, 0.9], {"loss": [1, 0.1, 0.9]}), None),  # it keeps its score
        (curves([97, 93], [0.1, 0.9], {"loss": [1, 9], "task_loss": [1, 0.5]}), None),
        (curves([93], [0.9], {"loss": [1, 0.1, 1.1]}), "blew up"),
        (curves([93], [0.9], {"loss": [1, 0.1, 0.9]}), None),
        (commonest(92), "did not learn"),  # its mean is 93.4
        (commonest(91), None),
    ],
)
def test_one_run_that_diverged_or_did_not_learn_takes_the_verdict_away(store, keys, fault):
    table(store)
    change(store, "fedpte-10s0", **keys)
    first = found(store)
    expected = (None, f"a run {fault}", True) if fault else ("agrees", None, False)
    assert (first.verdict, first.reason, first.unsound) == expected


@pytest.mark.parametrize(("dice", "reason"), [(40, None), (1, "a run did not learn")])
def test_naming_the_background_finds_no_mask(store, dice, reason):
    table(store, data=PAPERS_SPLIT | {"score": "dice"})
    change(store, "fedpte-10s0", mean=dice, **commonest(95))
    assert found(store).reason == reason


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"budget": "cpu", "reduced": True}, "cpu budget"),
        ({"kind": "sample"}, "not the full data"),
        ({"variant": ["--set lr=1"]}, "changed settings"),
        ({"variant": ["--set precision=bf16-mixed,lr=1"]}, "changed settings"),
        ({"own": True}, "changed settings"),
        ({"variant": ["--tuned none", "--set precision=bf16-mixed"]}, None),
        ({"configs": {"FedOPT": {"device": "cuda", "precision": "bf16-mixed"}}}, None),
    ],
)
def test_a_verdict_needs_the_papers_conditions_on_any_device(store, keys, reason):
    table(store, **keys)
    assert (found(store).verdict, found(store).reason) == (None if reason else "agrees", reason)


@pytest.mark.parametrize("name", ["a-first", "z-last"])
def test_the_verdict_with_the_most_seeds_holds(store, name):
    table(store, STEADY[:2])
    table(store, [60, 61, 62], id=name)
    assert (found(store).verdict, found(store).seeds, found(store).page) == ("is lower", 3, name)


@pytest.mark.parametrize(
    ("key", "value", "reason"), [("outdated", True, "outdated"), ("model", "CNN", "on CNN")]
)
def test_an_outdated_row_or_another_backbone_gets_none(store, key, value, reason):
    layout = table(store)
    setattr(layout.rows[0], key, value)
    layout.write(store.folder)
    assert (found(store).verdict, found(store).reason) == (None, reason)


@pytest.mark.parametrize(("name", "judged"), [("fda-meta-3b", False), ("fda-meta-3b-long", True)])
def test_a_baseline_of_fda_meta_is_judged_under_the_longer_protocol_only(store, name, judged):
    columns = ("CIFAR10 Dir(0.5)", "CIFAR10 Dir(0.1)")
    means = {"FedAvgFT": [79, 80]}
    layout = made_up_table(store, means, columns, reported="fda-meta-3b", table=name)
    layout.rows[0].model = "CNN"
    layout.write(store.folder)
    assert bool(found(store, "FedAvgFT", "Dir(0.5)").verdict) == judged


def test_it_finds_the_papers_slips_with_no_run_at_all(fedshift):
    found = fedshift("audit --json").json
    assert len(found["cells"]) == 1353 and {cell["reason"] for cell in found["cells"]} == {
        "not run"
    }
    assert Counter(slip["kind"] for slip in found["slips"]) == {
        "average": 23,
        "identical rows": 5,
        "identical cells": 2,  # FDA-Meta's, for clean and for corrupted CIFAR
        "deviation": 13,
    }
    assert "97.52" in Path("runs/audit.md").read_text()


def test_slips_are_computed():
    def row(name, average, std=""):
        figures = {"x": "10", "y": "20", "z": "90", "Avg": average}
        return [
            Printed("t", "d", name, "m", column, value, std, "%")
            for column, value in figures.items()
        ]

    assert not inconsistencies(row("a", "40.04", std="30"))
    assert [slip.kind for slip in inconsistencies(row("a", "41") + row("b", "40", std="31"))] == [
        "average",
        "identical rows",
        "deviation",
        "deviation",
    ]
