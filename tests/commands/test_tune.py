"""`fedshift tune`, and tables that use what it chose."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from benchmark.records.store import RecordStore
from benchmark.registry.methods import installed_methods
from benchmark.training.job import Job


@pytest.fixture
def mine(fedshift, shapes):
    shutil.copytree(shapes, "shapes")
    Path("mine.yaml").write_text(
        "dataset: ./shapes\nsettings: "
        "{backbone: cnn, rounds: 2, batch_size: 4, lr: 0.02, validation_share: 0.3}\n"
        "rows: [{method: fedavg}, {method: fedprox}]"
    )
    return lambda command, words="": fedshift(f"{command} mine.yaml --jobs 1 {words}")


def use_protocol(name):
    table = Path("mine.yaml").read_text().partition("\nprotocol")[0]
    Path("mine.yaml").write_text(f"{table}\nprotocol: {name}")


def spoil_the_test_data():
    for path in Path("shapes").glob("*/test.npz"):
        arrays = dict(np.load(path))
        np.savez(path, images=255 - arrays["images"], labels=np.roll(arrays["labels"], 1))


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

    def choices():
        return [choice | {"fingerprint": None} for choice in mine("tune", words).json["choices"]]

    first = choices()
    spoil_the_test_data()
    assert choices() == first and len(RecordStore(Path("runs")).all()) == 14


def test_each_held_out_domain_has_a_search_of_its_own(mine):
    use_protocol("lodo")
    choices = mine("tune", "--trials 1 --methods fedavg --json").json["choices"]
    assert [choice["part"] for choice in choices] == ["shapes bright", "shapes dim"]


def test_a_search_with_a_held_out_domain_gives_no_values_to_tests_on_its_sources(mine):
    use_protocol("lodo")
    file = mine("tune", "--trials 2 --methods fedavg --json").json["file"]
    assert mine("table", f"--dry-run --tuned {file}").code == 0
    use_protocol("in-domain")
    assert "on another test split" in mine("table", f"--dry-run --tuned {file}").err


@pytest.mark.parametrize("left_out", ["", '"protocol": "in-domain",'], ids=["today's", "released"])
def test_a_folder_with_a_known_datasets_name_takes_its_own_search(mine, left_out):
    Path("shapes").rename("office-caltech")
    Path("mine.yaml").write_text(Path("mine.yaml").read_text().replace("shapes", "office-caltech"))
    file = Path(mine("tune", "--trials 1 --methods fedavg --json").json["file"])
    file.write_text(file.read_text().replace(left_out, ""))
    [run] = mine("table", f"--methods fedavg --dry-run --json --tuned {file}").json["runs"]
    assert run["set_by"]["lr"] == "tuned value"


def test_no_seed_tests_on_what_a_search_under_dirichlet_validated_on(mine, monkeypatch):
    use_protocol("dirichlet")
    made, partition = {}, Job.partition
    monkeypatch.setattr(Job, "partition", lambda job: made.setdefault(job.id, partition(job)))

    def samples(side):
        targets = [target for each in made.values() for target in each.targets.values()]
        return {number for target in targets for number in getattr(target, side).numbers}

    file = mine("tune", "--trials 2 --methods fedavg --set clients=3 --json").json["file"]
    validated = samples("validation")
    runs = mine("table", f"--seeds 3 --set clients=3 --tuned {file} --json").json["runs"]
    assert {run["id"] for run in runs} <= made.keys()
    assert validated and not validated & samples("test")
    assert [run["config"]["fixed_validation"] for run in runs] == [True] * 6  # FedProx's too
    untuned = mine("table", "--set clients=3 --dry-run --json").json["runs"]
    assert not any(run["config"]["fixed_validation"] for run in untuned)


@pytest.mark.parametrize("searched, used", [("dirichlet", "global"), ("global", "dirichlet")])
def test_values_do_not_pass_between_drawn_and_given_test_splits(mine, searched, used):
    use_protocol(searched)
    file = mine("tune", "--trials 1 --methods fedavg --set clients=3 --json").json["file"]
    use_protocol(used)
    assert "on another test split" in mine("table", f"--set clients=3 --tuned {file}").err


def test_a_released_search_under_dirichlet_serves_the_seed_that_it_was_made_on(mine):
    use_protocol("dirichlet")
    file = Path(mine("tune", "--trials 1 --methods fedavg --set clients=3 --json").json["file"])
    file.write_text(file.read_text().replace('"protocol": "dirichlet",', ""))
    words = f"--methods fedavg --set clients=3 --dry-run --json --tuned {file}"
    [run] = mine("table", f"{words} --seeds 1").json["runs"]
    assert run["set_by"]["lr"] == "tuned value" and not run["config"]["fixed_validation"]
    assert "on another test split" in mine("table", f"{words} --seeds 2").err


def test_a_search_shows_validation_scores_only(mine):
    spoil_the_test_data()
    shown = mine("tune", "--trials 2 --methods fedavg")
    records = RecordStore(Path("runs")).all()
    validation = {f"{record.history[-1].validation_mean:.2f}" for record in records}
    assert validation != {f"{record.mean:.2f}" for record in records}
    assert set(re.findall(r"(\d+\.\d\d)%", shown.err + shown.out)) == validation
    assert re.search(r"only \d+ validation images", shown.err)


def test_values_that_diverge_on_another_seed_give_way_to_the_next_best(mine):
    def choice(words=""):
        return mine("tune", f"--trials 3 --methods edgy.py --json {words}").json["choices"][0]

    source = (
        "from fedshift import Client, Method\n"
        "class Edgy(Client):\n    def feature_loss(self, features, batch):\n"
        "        edge = self.config.seed == 1 and self.config.lr == {}\n"
        "        return features.sum() * (float('nan') if edge else 0)\n"
        "METHOD = Method(name='edgy', client=Edgy)"
    )
    Path("edgy.py").write_text(source.format(None))
    best = choice()
    Path("edgy.py").write_text(source.format(best["values"]["lr"]))
    assert choice("--seeds 1")["values"] == best["values"]
    checked = choice("--seeds 2")
    assert [t["values"] for t in checked["tried"] if t["diverged"]] == [best["values"]]
    stable = [t for t in checked["tried"] if not t["diverged"]]
    assert checked["values"] == max(stable, key=lambda t: t["validation"])["values"]


def test_a_choice_at_the_edge_of_its_range_is_reported(mine):
    Path("edge.py").write_text(
        "from fedshift import Method, Settings, tunable\n"
        "class Own(Settings):\n    share: float = tunable(1.0, search=(0.1, 1))\n"
        "METHOD = Method(name='edge', settings=Own)"
    )
    search = mine("tune", "--trials 1 --methods edge.py --json")
    assert search.json["choices"][0]["at_edge"] == ["edge.share"]
    assert "edge.share = 1 is at the edge of its range" in search.err


def test_values_go_by_method_and_model_and_not_by_label(mine):
    search = mine("tune", "--trials 2 --methods fedavg --json").json
    search["choices"][0]["values"]["lr"] = 0.123
    Path("chosen.json").write_text(json.dumps(search))
    rows = "{method: fedavg, label: A}, {method: fedprox, label: FedAvg}, "
    rows += "{method: fedavg, settings: {backbone: resnet10}}"
    table = Path("mine.yaml").read_text()
    Path("mine.yaml").write_text(table.replace("{method: fedavg}, {method: fedprox}", rows))
    runs = mine("table", "--dry-run --json --tuned chosen.json").json["runs"]
    assert [run["config"]["lr"] for run in runs] == [0.123, 0.02, 0.02]


def test_a_file_of_format_1_still_gives_its_values(mine):
    choice = {"row": "FedProx on CNN", "part": "shapes", "values": {"lr": 0.3, "fedprox.mu": 0.2}}
    choice |= {"validation": 60, "default_validation": 50}
    stored = {"format": 1, "table": "mine", "budget": "cpu", "metric": "accuracy", "trials": 10}
    Path("old.json").write_text(json.dumps(stored | {"choices": [choice]}))
    runs = mine("table", "--dry-run --json --tuned old.json").json["runs"]
    assert [run["config"]["lr"] for run in runs] == [0.02, 0.3]
    assert runs[1]["config"]["hyperparameters"] == {"mu": 0.2}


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
        assert field.default is None or low <= field.default <= high
