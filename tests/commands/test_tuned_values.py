"""The tuned values that ship with the suite, and which runs get them."""

import csv
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from benchmark.cli.equal_tuning import tuning_advice
from benchmark.planning.plan import plan_table
from benchmark.planning.request import Request
from benchmark.planning.search_space import search_space
from benchmark.registry.methods import find_method
from benchmark.tables.files import find_table
from benchmark.tables.tuned import Trial, searched_tables, shipped_search
from toys import write_dataset

DINO, RESNET = "facebook/dinov2-small", "resnet18.a1_in1k"


@pytest.fixture
def planned(fedshift, digit_root):
    def configs(words):
        outcome = fedshift(f"table {words} --dry-run --json --data-root", digit_root)
        assert outcome.code == 0, outcome.err
        return [run["config"] for run in outcome.json["runs"]]

    return configs


@pytest.fixture
def on_pacs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(tmp_path / "pacs", ["art", "cartoon", "photo", "sketch"], classes=7)

    def plan(table, **flags):
        request = Request(budget="cpu", device="cpu", dry_run=True, data_root=tmp_path, **flags)
        return plan_table(find_table(table), request)

    return plan


def shipped(table, method, model="resnet10"):
    choices = shipped_search(table, "cpu").choices
    return next(c.values for c in choices if (c.method, c.model) == (method, model))


def values(config):
    own = config["hyperparameters"]
    return {"lr": config["lr"], "fedpte.lam": own["lam"], "fedpte.tau": own["tau"]}


@pytest.mark.parametrize("name", searched_tables())
def test_every_row_had_an_equal_search_at_its_revision(name):
    search, rows = shipped_search(name, "cpu"), find_table(name).rows
    assert [choice.method for choice in search.choices] == [row.method for row in rows]
    assert search.trials >= 8
    for choice in search.choices:
        assert len(choice.tried) == search.trials and choice.validation_images >= 400
        stable = [trial for trial in choice.tried if not trial.diverged]
        assert choice.values == max(stable, key=lambda trial: trial.validation).values
        assert choice.revision == find_method(choice.method).method.revision
        assert choice.optimizer


def test_a_reduced_budget_takes_them_by_method_and_model(planned):
    on_clip, from_scratch = planned("fedpte-1 --methods fedpte")
    assert values(from_scratch) == shipped("fedpte-1", "fedpte")
    assert values(on_clip) == shipped("fedpte-1", "fedpte", "clip") != values(from_scratch)
    assert from_scratch["lr_schedule"] == "cosine" and from_scratch["even_batches"]

    overnight = planned("fedpte-1 --methods fedpte --budget overnight")[-5:]
    assert [config["seed"] for config in overnight] == [0, 1, 2, 3, 4]
    assert (overnight[0]["rounds"], overnight[0]["train_samples"]) == (20, 2048)
    assert values(overnight[0]) == values(from_scratch)


@pytest.mark.parametrize("words", ["--tuned none", "--tuned None --budget overnight"])
def test_tuned_none_gives_the_papers_values(planned, words):
    config = planned(f"fedpte-1 --methods fedpte {words}")[-1]
    assert values(config) == {"lr": 0.01, "fedpte.lam": 100, "fedpte.tau": 0.06}
    assert config["lr_schedule"] is None and config["width"] == 0.25


def test_the_paper_budget_keeps_the_papers_values(planned):
    config = planned("fedpte-1 --methods fedpte --budget paper")[-1]
    assert values(config) == {"lr": 0.01, "fedpte.lam": 100, "fedpte.tau": 0.06}
    assert config["lr_schedule"] is config["even_batches"] is None


def test_an_ablation_and_a_grid_vary_their_key_around_them(planned):
    tuned = shipped("fedpte-1", "fedpte")
    assert all(values(config) == tuned for config in planned("fedpte-8"))
    for config, tau in zip(planned("fedpte-fig8 --grid fedpte.tau=1,2"), (1, 2), strict=True):
        assert values(config) == tuned | {"fedpte.tau": tau}


def test_what_a_flag_or_a_table_file_gives_is_kept(planned):
    tuned = shipped("fedpte-1", "fedpte")
    [config] = planned("fedpte-fig8 --set lr=0.007")
    assert values(config) == tuned | {"lr": 0.007}
    Path("mine.yaml").write_text("extends: fedpte-fig8\nsettings: {lr: 0.007, lr_schedule: step}")
    [config] = planned("mine.yaml")
    assert (config["lr"], config["lr_schedule"]) == (0.07, "step")  # times the budget's factor


def test_a_held_out_domain_had_no_say_in_them(planned):
    assert values(planned("fedpte-5 --methods fedpte")[0]) == shipped("fedpte-2", "fedpte")
    Path("mine.yaml").write_text("extends: fedpte-5\ntuned: fedpte-1")
    assert values(planned("mine.yaml --methods fedpte")[0])["fedpte.lam"] == 100


def test_a_family_takes_the_values_of_its_own_search(on_pacs):
    plan = on_pacs("fedhymoe-calibration", methods=["linear-probe", "fedhymoe", "fedavg"])
    rates = [shipped("lodo-search-features", m, DINO)["lr"] for m in ("linear-probe", "fedhymoe")]
    assert len(plan.parts) == 4
    for part in plan.parts:
        rows = {row.method.name: row for row in part.rows}
        assert [rows["linear-probe"].config.lr, rows["fedhymoe"].config.lr] == rates
        assert "on office-caltech" in rows["fedhymoe"].search
        assert rows["fedavg"].config.lr == shipped("lodo-search-networks", "fedavg", RESNET)["lr"]


def test_a_table_that_names_a_search_overrides_its_families(on_pacs):
    Path("mine.yaml").write_text("extends: fedhymoe-calibration\ntuned: fedpte-2")
    assert [row.config.lr for row in on_pacs("mine.yaml").parts[0].rows] == [0.001] * 5


def test_an_added_row_joins_its_familys_search_if_that_has_its_model(on_pacs):
    Path("mine.py").write_text(
        "from dataclasses import replace\n"
        "from benchmark.registry.methods import find_method\n"
        "METHOD = replace(find_method('linear-probe').method, name='mine', title='Mine')"
    )

    def command(table):
        plan = on_pacs(table, add=["mine.py"])
        rows = plan.parts[0].rows
        rows[:] = [replace(row, unavailable=None) for row in rows]  # as if the weights were here
        return tuning_advice(plan, table).splitlines()[-1].strip()

    assert command("fedhymoe-seeds").startswith(
        "fedshift tune lodo-search-features --methods mine.py --budget cpu --trials 8"
    )
    assert command("fedhymoe-clip").startswith("fedshift tune fedhymoe-clip --budget cpu --add")


def test_a_search_says_that_it_passed_over_a_better_trial(fedshift, digit_root):
    search = shipped_search("fedpte-1", "cpu").model_copy(deep=True)
    words = "table fedpte-1 --budget smoke --methods fedavg --no-train --tuned t.json --data-root"

    def caption():
        Path("t.json").write_text(search.model_dump_json())
        fedshift(words, digit_root)
        return next(Path("runs").glob("fedpte-1*.md")).read_text()

    assert "best of 8 trials" in (before := caption()) and "diverged" not in before
    search.choices[0].tried.append(Trial(values={"lr": 1}, validation=100, diverged=True))
    assert "diverged on another seed" in caption()


@pytest.mark.parametrize("key", ["tuned: fedpte1x", "families: {references: {tuned: fedpte1x}}"])
def test_an_unknown_search_is_refused(fedshift, key):
    Path("mine.yaml").write_text(f"extends: fedpte-1\n{key}")
    assert "fedpte-1" in fedshift("table mine.yaml").err.partition("fedpte1x")[2]


def test_an_untuned_row_is_marked_everywhere_and_one_command_tunes_it(fedshift, digit_root):
    fedshift("new mine")
    words = "table fedpte-1 --budget smoke --jobs 1 --methods fedavg --add mine.py --data-root"
    made = fedshift(words, digit_root)
    for file in ("fedpte-1.md", "latex/fedpte-1.tex", "statistics/fedpte-1.md", "README.md"):
        marked = [n for n in Path("runs", file).read_text().splitlines() if "(untuned)" in n]
        assert len(marked) >= 1 and all("mine" in line for line in marked)
    assert '"mine (untuned)"' in Path("runs/leaderboard.html").read_text()
    cells = csv.DictReader(Path("runs/csv/fedpte-1.csv").read_text().splitlines())
    assert {(c["method"], c["values"]) for c in cells} == {("FedAvg", "tuned"), ("mine", "untuned")}

    command = shlex.split(made.err.splitlines()[-1])
    trials = shipped_search("fedpte-1", "cpu").trials
    assert command[:5] == ["fedshift", "tune", "fedpte-1", "--methods", "mine.py"]
    assert f"--budget cpu --trials {trials}" in shlex.join(command)
    search = fedshift("", *command[1:], "--jobs=1", "--set=rounds=1", "--json").json
    again = fedshift(words, digit_root, "--tuned", search["file"], "--json")
    assert "ntuned" not in again.err + Path(again.json["markdown"]).read_text()
    assert [run["config"]["lr"] for run in again.json["runs"]] == [
        shipped("fedpte-1", "fedavg")["lr"],
        search["choices"][0]["values"]["lr"],
    ]


def test_another_optimizer_gets_its_usual_rate_and_is_untuned(fedshift, shapes, planned):
    words = "table label-skew --budget cpu --methods fedprox --no-train --set optimizer=adam"
    page = fedshift(words, "--dataset", shapes).out
    assert "(untuned)" in page and "best of" not in page
    [adam] = planned("fedpte-fig8 --set optimizer=adam --seeds 1")
    assert values(adam) == {"lr": 0.001, "fedpte.lam": 100, "fedpte.tau": 0.06}
    assert planned("fedpte-fig8 --set optimizer=adam --set lr=0.02")[0]["lr"] == 0.02
    sgd, adamw = planned("fedpte-fig8 --grid optimizer=sgd,adamw --seeds 1")
    assert (values(sgd), values(adamw)) == (shipped("fedpte-1", "fedpte"), values(adam))


def test_a_search_knows_its_data_and_optimizer_and_replaces_no_other(fedshift):
    first = write_dataset(Path("a/scans"), ["north", "south"], classes=2)
    second = write_dataset(Path("b/scans"), ["north", "south"], classes=3)
    flags = "fedpte-1 --methods fedavg --budget smoke --jobs 1 --set rounds=1 --dataset"

    def tuned(data, trials):
        return fedshift(f"tune {flags} {data} --json --trials {trials}").json["file"]

    files = [tuned(first, 2), tuned(second, 2), tuned(first, 1)]
    assert len(set(files)) == 3 and tuned(first, 2) == files[0]
    own, others = (fedshift(f"table {flags} {first} --no-train --tuned", f).out for f in files[:2])
    assert "per row on scans at" in own and "on other data that is also named scans" in others
    refused = fedshift(f"table {flags} {first} --set optimizer=adam --tuned", files[0])
    assert refused.code == 2 and "with sgd" in refused.err


def test_label_skew_at_the_paper_budget_has_the_searched_weights_and_can_search_them(tmp_path):
    write_dataset(tmp_path / "images", ["one"], classes=3, sizes=(600, 30))

    def rows(budget):
        request = Request(budget=budget, dry_run=True, dataset=str(tmp_path / "images"), seeds=1)
        plan = plan_table(find_table("label-skew"), request)
        return {row.method.name: row for row in plan.parts[0].rows}

    paper, cpu = rows("paper"), rows("cpu")
    for method, name in [("feddecorr", "beta"), ("fedplvm", "lam"), ("fedpte", "lam")]:
        key = f"{method}.{name}"
        weight = paper[method].config.hyperparameters[name]
        assert weight == shipped("label-skew", method, "cnn")[key]
        assert key in search_space(paper[method]) and key in cpu[method].tuned_keys
