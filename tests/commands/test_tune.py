"""`fedshift tune`, and tables that use what it chose."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from benchmark.runs.discovery import installed_methods
from benchmark.runs.records import RecordStore


@pytest.fixture
def mine(fedshift, shapes):
    shutil.copytree(shapes, "shapes")
    Path("mine.yaml").write_text(
        "dataset: ./shapes\nsettings: "
        "{backbone: cnn, rounds: 2, batch_size: 4, lr: 0.02, validation_share: 0.3}\n"
        "rows: [{method: fedavg}, {method: fedprox}]"
    )
    return lambda command, words="": fedshift(f"{command} mine.yaml --jobs 1 {words}")


def test_every_row_gets_equal_trials_and_the_table_uses_the_best(mine):
    tuned = mine("tune", "--trials 4 --json").json
    records = RecordStore(Path("runs")).all()
    assert Counter(record.config["method"] for record in records) == {"fedavg": 4, "fedprox": 4}
    made = mine("table", f"--json --tuned {tuned['file']}")
    assert (
        "Nothing to train" in made.err
        and "best of 4 trials" in Path(made.json["markdown"]).read_text()
    )
    for choice, run in zip(tuned["choices"], made.json["runs"], strict=True):
        trials = [
            r.history[-1].validation_mean
            for r in records
            if r.config["method"] == run["config"]["method"]
        ]
        assert (
            choice["validation"]
            == run["history"][-1]["validation_mean"]
            == max(trials)
            > min(trials)
        )
    assert tuned["choices"][1]["values"].keys() == {"lr", "fedprox.mu"}

    planned = mine("table", f"--json --dry-run --tuned {tuned['file']} --set lr=0.5").json["runs"]
    assert {run["config"]["lr"] for run in planned} == {0.5}
    assert "tuned at the cpu budget" in mine("table", f"--budget smoke --tuned {tuned['file']}").err
    assert "Not tuned: MOON" in mine("table", f"--add moon --tuned {tuned['file']}").out


def test_the_test_data_changes_no_choice(mine):
    words = "--trials 7 --methods fedprox --metric balanced-accuracy --set rounds=1 --json"
    first = mine("tune", words).json
    for path in Path("shapes").glob("*/test.npz"):
        arrays = dict(np.load(path))
        np.savez(path, images=255 - arrays["images"], labels=np.roll(arrays["labels"], 1))
    assert mine("tune", words).json == first and len(RecordStore(Path("runs")).all()) == 14


def test_each_held_out_domain_has_a_search_of_its_own(mine):
    Path("mine.yaml").write_text(Path("mine.yaml").read_text() + "\nprotocol: lodo")
    choices = mine("tune", "--trials 1 --methods fedavg --json").json["choices"]
    assert [choice["part"] for choice in choices] == ["shapes bright", "shapes dim"]


def test_a_declared_range_holds_the_default_and_is_valid_throughout():
    kinds = [method.settings for method in installed_methods().values()]
    tunable = [
        (s, key, f) for s in kinds for key, f in s.model_fields.items() if f.json_schema_extra
    ]
    assert tunable
    for settings, key, field in tunable:
        low, high = (
            getattr(settings(**{key: end}), key) for end in field.json_schema_extra["search"]
        )
        assert low <= field.default <= high
