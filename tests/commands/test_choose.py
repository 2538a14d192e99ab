"""`fedshift choose`."""

import shlex
from pathlib import Path

import pytest

from benchmark.api import choosing
from benchmark.protocols import PROTOCOLS
from benchmark.records.store import RecordStore
from benchmark.tables.files import FOLDER, read_table
from data_modules.errors import InputError
from fedshift import choose
from toys import write_dataset

TINY = "choose --budget smoke --jobs 1 --set image_size=16"
LINEAR = """from torch import nn
def model(classes):
    return nn.Sequential(nn.Flatten(), nn.Linear(3 * 16 * 16, classes))
"""
STORE = RecordStore(Path("runs"))


def test_every_protocol_has_baselines_with_both_references_and_nothing_of_a_paper():
    for name in PROTOCOLS:
        table = read_table(FOLDER / "choose" / f"{name}.yaml")
        assert table.protocol == name and not (table.tuned or table.reported or table.source)
        assert {"fedavg", "local", "pooled"} < {row.method for row in table.rows}


def test_it_costs_what_it_states_and_its_export_command_works(fedshift, shapes):
    Path("net.py").write_text(LINEAR)
    command = f"{TINY} --backbone net.py --methods fedbn,fedavg-ft,local --json --dataset {shapes}"
    stated = fedshift(command, "--dry-run").json
    assert stated["runs"] == 2 * (2 + 3) and stated["seconds"] > 0 and not STORE.folder.exists()

    outcome = fedshift(command)
    first, unfit, local = cells = outcome.json["cells"]
    assert outcome.code == 0 and [cell["place"] for cell in cells] == [1, None, None]
    assert (unfit["method"], unfit["status"]) == ("FedBN", "not-run")
    assert (local["seeds"], local["values"]) == (3, "tuned") and local["low"] <= local["high"]
    assert len([r for r in STORE.all() if r.status == "done"]) == stated["runs"]
    latex = Path(outcome.json["files"][1]).read_text("utf-8")
    assert "needs a backbone with batch-norm" in latex and "Substitutes" not in latex
    assert "not searched" not in latex
    assert "the best of 2 trials per row on shapes" in Path("runs/choose-shapes.md").read_text()

    export = shlex.split(outcome.err.partition("  fedshift export")[2])
    assert export[0] in first["runs"] and fedshift("export", *export).code == 0

    assert fedshift(command, "--dry-run").json["runs"] == 0
    assert fedshift(command, "--dry-run", "--trials=3").json["runs"] == 2 * (1 + 3)
    assert fedshift(command).json == outcome.json  # under the same name


def test_the_caption_names_the_rows_whose_rate_had_no_search(fedshift, shapes):
    fixed = "--backbone cnn --methods fedavg,fedprox --set lr=0.01 --seeds 1 --trials 1 --json"
    latex = Path(fedshift(f"{TINY} {fixed} --dataset", shapes).json["files"][1]).read_text("utf-8")
    assert "The rate was fixed, and not searched, for FedAvg, FedProx." in latex


def test_a_method_that_a_builtin_network_cannot_serve_stops_no_other(fedshift, shapes):
    outcome = fedshift(f"{TINY} --backbone cnn --dry-run --dataset", shapes)
    assert outcome.code == 0 and "FedPLVM, FedAvgFT" in outcome.err
    assert "Not run: FedBN: fedbn needs a backbone with batch-norm" in outcome.err


def test_one_domain_is_dealt_to_clients_and_one_client_is_refused(fedshift):
    write_dataset(Path("data"), ["only"], classes=3)
    options = {"budget": "smoke", "methods": ["fedavg"], "settings": {"lr": 0.1}, "jobs": 1}
    frame = choose("data/only", seeds=1, clients=2, **options)  # with nothing left to tune
    [record] = STORE.all()
    assert (record.config["protocol"], frame["runs"][0]) == ("global", record.id)
    with pytest.raises(InputError, match="one client"):
        choose("data/only", protocol="in-domain", **options)


def test_it_asks_once_for_the_whole_cost_before_any_training(fedshift, shapes, monkeypatch):
    def decline(seconds, budget):
        raise InputError("Declined.")

    monkeypatch.setattr(choosing, "require_consent", decline)
    assert "Declined" in fedshift(TINY, "--dataset", shapes).err and not STORE.all()


@pytest.mark.parametrize(
    "flag", ["--against nobody", "--name a/b", "--protocol loto", "--dataset pacs"]
)
def test_bad_input_is_refused_before_the_search(fedshift, shapes, flag):
    assert fedshift(f"{TINY} --dataset {shapes} {flag}").code == 2 and not STORE.all()
