"""`fedshift regress`, on a user's own method and a case cut short."""

from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from benchmark.records.store import RecordStore
from benchmark.regression import cases, gate
from benchmark.regression.machines import THIS
from benchmark.regression.pins import Pin, read_pins
from made_up import made_up_table
from toys import write_dataset

PINS = Path("results/pins.yaml")
METHOD = """
from fedshift import Client, Method, Settings
class Own(Settings):
    mu: float = {mu}
class Mine(Client):
    def training_step(self, batch, batch_idx):
        pull = self.settings.mu * self.distance_to_global()
        return super().training_step(batch, batch_idx) {sign} pull
MINE = Method(name="mine", client=Mine, settings=Own, revision={revision})
"""


@pytest.fixture
def regress(fedshift, tmp_path, shapes, monkeypatch):
    def use(dataset, name="in-domain", rows=({"method": "fedavg"},)):
        settings = {
            "backbone": "cnn",
            "width": 0.125,
            "image_size": 20,
            "rounds": 3,
            "batch_size": 16,
            "train_samples": 48,
        }
        table = {"dataset": str(dataset), "settings": settings, "rows": list(rows)}
        table["budgets"] = {"smoke": {"train_samples": 48}}
        (tmp_path / "cases" / f"{name}.yaml").write_text(yaml.safe_dump(table))

    def command(flags="", sign="+", revision=1, mu=2.0):
        Path("mine.py").write_text(METHOD.format(sign=sign, revision=revision, mu=mu))
        return fedshift(f"regress --methods mine.py --jobs 1 {flags}")

    (tmp_path / "cases").mkdir()
    monkeypatch.setattr(cases, "FOLDER", tmp_path / "cases")
    monkeypatch.setattr(gate, "OTHERS", [replace(THIS, name="the same")])
    use(shapes)
    command.use = use
    return command


def test_a_method_fails_until_it_is_pinned(regress):
    unpinned = regress()
    assert unpinned.code == 1 and "mine in-domain: it has no pin" in unpinned.out
    assert regress("--update").code == 0
    assert "round 2 update size" in read_pins(PINS)["mine in-domain"].values
    assert regress().out == "Runs that match their pins: 1 of 1.\n"
    assert not Path("runs").exists()


def test_a_flipped_sign_fails_and_is_pinned_only_with_a_raised_revision(regress):
    regress("--update")
    pinned, outcome = PINS.read_bytes(), regress(sign="-")
    assert outcome.code == 1 and "mine in-domain: the method changed" in outcome.out
    miss = regress("--json", sign="-").json["runs"][0]["misses"][-1]
    [line] = [line for line in outcome.out.splitlines() if miss["quantity"] in line]
    assert line.split()[-6::2] == ["pinned", "measured", "tolerance"]
    assert list(map(float, line.split()[-5::2])) == pytest.approx(
        [miss["pinned"], miss["measured"], miss["tolerance"]], rel=1e-5
    )
    assert regress("--update", sign="-").code == 1 and PINS.read_bytes() == pinned
    assert regress("--update", sign="-", revision=2).code == 0
    assert regress(sign="-", revision=2).code == 0
    assert regress("--update", revision=1).code == 1


def test_a_pin_of_another_revision_or_other_settings_fails(regress):
    regress("--update")
    assert "pinned at revision 1" in regress(revision=2).out
    assert "default hyperparameters changed" in regress(mu=2.001).out
    assert regress("--update", mu=2.001).code == 0


def test_changed_data_is_told_from_a_changed_method(regress, tmp_path):
    regress("--update")
    regress.use(write_dataset(tmp_path / "shapes", ["dim", "bright"], classes=3, sizes=(20, 30)))
    outcome = regress()
    assert outcome.code == 1 and "the data changed" in outcome.out
    assert regress("--update").code == 0


def test_a_run_that_does_not_end_fails_and_is_never_pinned(regress):
    outcome = regress("--update", sign="- 1e38 *")
    assert outcome.code == 1 and "diverged" in outcome.out and not PINS.exists()


def test_damaged_pins_are_named_and_not_overwritten(regress):
    PINS.parent.mkdir()
    PINS.write_text("pins: {a: 1}")
    assert regress("--update").code == 2 and PINS.read_text() == "pins: {a: 1}"


def test_a_tolerance_grows_with_the_spread_between_machines(regress):
    [case] = cases.cases_of(["fedavg"])
    machines = [{"accuracy": 50, "loss": 2.0}, {"accuracy": 52, "loss": 2.1}]
    assert Pin.of(case, "", machines).values == {"accuracy": (51, 13), "loss": (2.05, 0.51)}
    assert Pin.of(case, "", machines[:1]).values == {"accuracy": (50, 3), "loss": (2, 0.006)}


def test_a_published_cell_is_held_to_its_record(regress, fedshift, shapes):
    regress.use(shapes, "published")
    words = "regress --methods fedavg --jobs 1"
    assert "fedavg published: " in fedshift(f"{words} --update").out
    assert "has no record of it" in fedshift(words).out
    fedshift("table cases/published.yaml --budget cpu --jobs 1 --out results")
    assert fedshift(words).code == 0
    store = RecordStore(Path("results"))
    [record] = store.all()
    older = {key: value for key, value in record.config.items() if key != "snapshots"}
    store.write(record.model_copy(update={"mean": record.mean - 20, "config": older}))
    assert "published cell is out of date" in fedshift(words).out


@pytest.mark.parametrize(
    ("mnist", "keys", "checked", "code"),
    [
        ([88, 88.1], {}, 1, 0),
        ([80, 80.1], {}, 1, 1),
        ([84, 93], {}, 1, 1),  # compatible is not reproduced
        ([88, 88.1], {"budget": "cpu", "reduced": True}, 0, 1),
    ],
)
def test_against_the_paper_and_checking_nothing_is_no_pass(fedshift, mnist, keys, checked, code):
    store, means = RecordStore(Path("runs")), {"FedOPT": [score + 5 for score in mnist]}
    keys = keys | {"configs": {"FedOPT": {"protocol": "lodo"}}}  # the paper has 88.75 on this set
    layout = made_up_table(store, means, ("MNIST", "x"), id="fedpte-1", reported="fedpte-1", **keys)
    layout.model_copy(update={"columns": layout.columns[:1]}).write(store.folder)
    outcome = fedshift("regress --against paper")
    assert outcome.code == code and f"Checked {checked} cells" in outcome.out
    if checked:
        store.write(store.all()[0].model_copy(update={"status": "diverged", "mean": None}))
        outcome = fedshift("regress --against paper")
        assert outcome.code == 1 and "a run diverged" in outcome.out
