"""What a cell can show besides accuracy."""

import json
from pathlib import Path
from statistics import fmean

import pytest
import torch
from pytest import approx
from sklearn.metrics import f1_score, roc_auc_score

from benchmark.protocols.scoring import Predictions
from benchmark.records.record import Scores
from benchmark.reports.markdown import render
from benchmark.reports.measures import find_measure
from benchmark.reports.summary import summarise
from data_modules.errors import InputError
from made_up import MemoryStore, made_up_record, made_up_table
from toys import markdown_rows


def cells(means, *measures):
    """Of the mean. A run scores half of its figure in round 1, and its domains are 10 apart."""
    store = MemoryStore()
    layout = made_up_table(store, {"a": means}).shown(measures=measures)
    [row] = markdown_rows(render(layout, store))
    return [text.strip("*") for heading, text in row.items() if heading.startswith("Avg.")]


def test_the_cost_of_reaching_an_accuracy():
    assert cells([80], "rounds-to-40", "rounds-to-40.5", "megabytes-to-40") == ["1.0", "2.0", "1.6"]


def test_a_goal_that_one_seed_misses_is_not_reached():
    assert cells([80, 60], "rounds-to-70", "rounds-to-35") == ["not reached", "1.5 ± 0.7"]


def test_the_mean_of_the_last_rounds_needs_them_all_scored():
    assert cells([80], "last-1", "last-2", "last-3") == ["80.00", "60.00", "too few scored rounds"]


def test_fairness_is_over_the_domains():
    assert cells([80], "worst", "worst-tenth", "spread") == ["75.00", "75.00", "7.07"]
    assert find_measure("worst-tenth").across(list(range(25))) == 1


def test_fairness_under_lodo_is_over_the_held_out_domains():
    store = MemoryStore()
    layout = made_up_table(store, {"a": [80], "b": [40]}).shown(measures=["worst"])
    first, second = layout.rows
    layout.parts.append(layout.parts[0])
    layout.columns[-1].parts.append(1)
    layout.rows = [first.model_copy(update={"runs": first.runs + second.runs})]
    assert summarise(layout, store)[0].cells[-1].mean == 35


def test_macro_f1_and_auc_are_scikit_learns():
    labels = torch.arange(200) % 4
    logits = torch.randn(200, 5) + torch.eye(5)[labels]  # the fifth class is only predicted
    predictions, record = Predictions(logits, labels), made_up_record("r", "a", 0, 1, "xy", "full")
    record.confusion = {"x": predictions.confusion()}
    f1 = f1_score(labels, logits.argmax(1), average="macro")
    assert find_measure("macro-f1").value(record, None, "last") == approx(100 * f1)
    areas = [roc_auc_score(labels == c, logits.softmax(1)[:, c]) for c in range(4)]
    assert predictions.auc() == approx(25 * sum(areas))
    assert Predictions(logits, 0 * labels).auc() is None


@pytest.mark.parametrize("name", ["f1", "last-0", "rounds-to-101", "rounds-to-N", "2-shot"])
def test_an_unknown_measure_is_refused_with_the_known_ones(name):
    with pytest.raises(InputError, match="macro-f1"):
        cells([80], name)


def test_report_shows_other_measures_beside_the_table_and_trains_nothing(
    fedshift, shapes, tmp_path
):
    table = "table label-skew --budget smoke --jobs 1 --json --methods fedavg --dataset"
    [run] = fedshift(table, shapes).json["runs"]
    [page] = fedshift("report --json --measures auc,megabytes-to-0").json["tables"]
    [row] = markdown_rows((tmp_path / page).read_text("utf-8"))
    assert page != "runs/label-skew.md"
    assert float(row["AUC"].strip("*")) == approx(sum(run["auc"].values()) / 2, abs=0.006)
    sent = run["bytes_up"] + run["bytes_down"]
    assert float(row["MB to 0%"].strip("*")) == approx(sent / 2e6, abs=0.06)


def test_every_measure_of_the_score_follows_the_metric():
    store = MemoryStore()
    table = made_up_table(store, {"a": [90]})
    for entry, mean in zip(store["table0s0"].history, (56, 50), strict=True):
        entry.balanced = Scores(scores={"x": mean - 2, "y": mean + 2}, mean=mean, validation_mean=9)
    expected = {"accuracy": 50, "last-2": 53, "worst": 48, "rounds-to-80": None, "spread": 2.83}
    expected |= {"rounds-to-55": 1, "peak-accuracy": 56, "rounds-to-peak": 1, "validation": 9}

    def means(layout):
        return [cell.mean for cell in summarise(layout, store)[0].cells if not cell.column.domain]

    balanced = table.shown(metric="balanced-accuracy", measures=list(expected))
    assert means(balanced) == list(expected.values())
    assert "last 2 rounds, by balanced accuracy" in render(balanced, store)
    assert means(balanced.shown(measures=["worst"])) == [48]
    assert means(table.shown(measures=["balanced-accuracy", "worst"])) == [50, 48]
    assert means(balanced.shown(metric="accuracy"))[:3] == [90, 67.5, 85]


def test_the_worst_domain_follows_the_measures_direction():
    store = MemoryStore()
    table = made_up_table(store, {"a": [80]})
    store["table0s0"].calibration_error = {"x": 3, "y": 9}
    expected = {"calibration-error": 9, "accuracy": 75, "spread": 75, "rounds-to-80": None}
    for name, worst in expected.items():
        assert summarise(table.shown(measures=[name]), store)[0].cells[-1].worst == worst


def test_the_worst_of_personal_models_on_one_test_set_is_a_clients(fedshift, shapes):
    words = "table label-skew --budget smoke --jobs 1 --json --methods local --set clients=3"
    [run] = fedshift(words, "--measures=worst", "--dataset", shapes).json["runs"]
    by_client = run["history"][-1]["by_client"]
    assert {d: fmean(own.values()) for d, own in by_client.items()} == approx(run["scores"])
    assert [list(own) for own in by_client.values()] == [["0", "1", "2"]] * 2

    def shown():
        Path(f"runs/records/{run['id']}.json").write_text(json.dumps(run))
        fedshift("report")
        [row] = markdown_rows(Path("runs/label-skew.md").read_text("utf-8"))
        return row["Avg."].strip("*")

    by_client["dim"]["1"], by_client["bright"]["1"] = 2, 4
    assert shown() == "3.00"
    for entry in run["history"]:
        del entry["by_client"]
    assert shown() == "not recorded"
