"""`fedshift table`, `report` and `publish`."""

import csv
import re
from pathlib import Path
from statistics import fmean, stdev

import pytest
import yaml
from PIL import Image

from benchmark.config import RunSettings
from benchmark.tables import reported
from benchmark.tables.files import find_table
from benchmark.training.run import Run
from toys import markdown_rows, write_dataset


@pytest.fixture
def table(fedshift, shapes):
    """Writes mine.yaml, a table on the user's data, and makes it."""

    def command(words="", rows=("fedavg", "fedproto"), **keys):
        rows = [row if isinstance(row, dict) else {"method": row} for row in rows]
        settings = {"backbone": "cnn", "rounds": 2, "batch_size": 8, "lr": 0.05}
        own = {"dataset": str(shapes), "settings": settings, "rows": rows}
        Path("mine.yaml").write_text(yaml.safe_dump(own | keys))
        return fedshift(f"table mine.yaml --jobs 1 {words}")

    return command


@pytest.mark.curves
@pytest.mark.slow
def test_without_digit_it_says_why_and_uses_the_stand_in(fedshift):
    outcome = fedshift("table fedpte-1 --budget smoke --jobs 1")
    rows = markdown_rows(outcome.out)
    assert outcome.code == 0 and rows.pop(12)["Method"].startswith("**References")
    assert [row["Method"].split()[0] for row in rows[12:]] == ["Local", "FedBN", "Pooled"]
    assert Path("runs/fedpte-1.md").read_text().strip() == outcome.out.strip()
    assert "downloads are off" in outcome.err and "uses the stand-in" in outcome.err
    assert "SVHN" not in rows[0] and "(stand-in data)" in outcome.out
    for row in rows:  # no paper's figure stands beside a stand-in's
        assert re.fullmatch("not run" if row["Model"] == "CLIP" else r"[*\d.]+", row["Avg."])
    assert "**Not run:** MPFT on CLIP and FedPTE on CLIP: no weights for CLIP" in outcome.out


def test_a_missing_domain_leaves_its_column_empty(fedshift, digit_root):
    words = "table fedpte-1 --budget smoke --jobs 1 --methods fedavg,fedopt --data-root"
    outcome = fedshift(words, digit_root)
    added, fedopt = markdown_rows(outcome.out)
    assert (added["Method"], added["Synth"]) == ("FedAvg (added)", "–")
    with Path(reported.__file__).with_name("reported.csv").open() as file:
        cells = {(c["paper"], c["table"], c["row"], c["column"]): c for c in csv.DictReader(file)}
    assert fedopt["SVHN"].endswith(f" ({cells['fedpte', '1', 'FedOPT', 'SVHN']['value']})")
    assert "(" not in fedopt["Avg."]
    for fact in ("not a reproduction", "a sample", "the paper's mean has more domains", "one (0)"):
        assert fact in outcome.out


@pytest.mark.parametrize("with_root", [False, True])
def test_the_paper_budget_never_falls_back(fedshift, digit_root, with_root):
    outcome = fedshift("table fedpte-1 --budget paper", *["--data-root", digit_root] * with_root)
    assert outcome.code == 2 and "needs all of its data" in outcome.err


def test_on_request_the_paper_budget_goes_on_without_a_domain(fedshift, digit_root):
    words = "table fedpte-1 --budget paper --methods fedopt --seeds 1 --jobs 1 --set rounds=1"
    words += " --set width=0.125 --data-root"
    assert "--partial-data goes on with the other 4" in fedshift(words, digit_root).err
    page = fedshift(words, digit_root, "--partial-data").out
    assert "(on part of the data)" in page and "not a reproduction" in page
    mnist = fedshift("audit --json").json["cells"][0]
    assert mnist["ours"] and not mnist["verdict"] and "not the full data" in mnist["reason"]


def test_finished_runs_are_shown_and_published_before_the_others_are_trained(fedshift, shapes):
    words = f"table fedpte-seeds --budget smoke --jobs 1 --dataset {shapes}"
    assert "Only those that --methods" in fedshift(f"{words} --methods fedavg --name first").out
    shown = fedshift(f"{words} --seeds 2 --no-train --name so-far")
    assert [row["Avg."] == "pending" for row in markdown_rows(shown.out)] == [False, True, True]
    assert "has 1 of its 2 runs" in shown.out and len(list(Path("runs/records").iterdir())) == 1
    assert "lacks 5 of its runs" in fedshift("publish so-far").err
    assert fedshift("publish so-far --unfinished").code == 0
    assert Path("results/so-far.md").read_text("utf-8").strip() == shown.out.strip()
    assert "one seed" in Path("results/latex/so-far.tex").read_text("utf-8")
    assert "do not go with --no-train" in fedshift(f"{words} --no-train --force").err


@pytest.mark.parametrize(
    ("name", "runs", "settings"),
    [
        ("fedpte-1", 15 * 3, {"rounds": 50, "local_epochs": 2, "batch_size": 512, "width": 1}),
        ("fda-meta-3a", 14 * 8, {"rounds": 200, "clients": 100, "alpha": 0.5, "batch_size": 32}),
        ("fda-meta-3b", 14 * 5, {"rounds": 200, "participation": 0.2, "local_epochs": 1}),
    ],
)
def test_a_dry_run_shows_the_papers_settings(fedshift, name, runs, settings):
    planned = fedshift(f"table {name} --budget paper --dry-run --json").json["runs"]
    assert len(planned) == runs
    for config in (run["config"] for run in planned):
        own = {"rounds": 1} if config["method"] == "mpft" else {}  # it has one exchange
        assert {key: config[key] for key in settings} == settings | own
        assert config["lr"] == (
            0.001 if config["method"] == "fedpte" and config["encoder"] else 0.01
        )
    shown = fedshift(f"table {name} --budget paper --dry-run").out
    assert (
        re.search(rf"rounds +{settings['rounds']} +\(table\)\n", shown)
        and not Path("runs").exists()
    )


def test_a_second_time_nothing_is_trained_but_a_damaged_record(table, monkeypatch):
    first, started, train = table("--json").json["runs"], [], Run.train
    monkeypatch.setattr(Run, "train", lambda run, *a: started.append(run.job.id) or train(run, *a))
    assert table("--json").json["runs"] == first and not started
    Path(f"runs/records/{first[1]['id']}.json").write_text('{"format": 1, "id"')
    assert "is damaged" in table().err and started == [first[1]["id"]]


def test_a_cell_is_the_mean_and_deviation_over_seeds_and_the_best_is_bold(table):
    rows = ["fedavg", {"method": "fedavg", "label": "Idle", "settings": {"lr": 1e-9}}]
    means = [run["mean"] for run in table("--seeds 3 --json", rows).json["runs"]]
    fedavg, idle = (f"{fmean(m):.2f} ± {stdev(m):.2f}" for m in (means[:3], means[3:]))
    shown = [row["Avg."] for row in markdown_rows(Path("runs/mine.md").read_text())]
    assert shown == [f"**{fedavg}**", idle]


@pytest.mark.curves
def test_a_failed_or_diverged_row_is_named_and_stops_no_other(table):
    Path("broken.py").write_text(
        "from fedshift import Client, Method\n"
        "class Broken(Client):\n"
        "    def upload(self): return 1 / 0\n"
        "BROKEN = Method(name='broken', client=Broken)\n"
    )
    outcome = table(rows=["broken.py", {"method": "fedprox", "settings": {"lr": 1e30}}, "fedavg"])
    failed, diverged, done = (row["Avg."] for row in markdown_rows(outcome.out))
    assert (outcome.code, failed, diverged, done[:2]) == (1, "failed", "diverged", "**")
    assert "ZeroDivisionError: division by zero (broken.py, line 3)" in outcome.out
    assert "Runs: 1 to train" in table(rows=["broken.py", "fedavg"]).err


@pytest.mark.curves
def test_a_users_text_stays_text(table):
    label = "a|b *c* <i>$x^$ [d](e)\n_f_ &amp; `g` \\"
    outcome = table(rows=[{"method": "fedavg", "label": label}], title=label, figure="accuracy")
    assert markdown_rows(outcome.out)[0]["Method"] == " ".join(label.split())


def test_columns_are_runs_of_their_own_and_show_the_spread_over_clients(table):
    columns = [{"label": f"α {a}", "settings": {"alpha": a, "clients": 4}} for a in (0.1, 9)]
    runs = table("--json", ["local"], protocol="dirichlet", columns=columns).json["runs"]
    [row] = markdown_rows(Path("runs/mine.md").read_text())
    for run in runs:
        expected = f"**{run['mean']:.2f}** [{stdev(run['scores'].values()):.1f}]"
        assert row[f"α {run['config']['alpha']:g}"] == expected


@pytest.mark.slow
def test_the_three_figures_share_their_runs(fedshift, tmp_path):
    write_dataset(tmp_path, ["cifar10"], classes=10, sizes=(300, 100))  # and no CIFAR-100
    for number in (2, 3, 4):
        words = f"table fda-meta-fig{number} --budget smoke --jobs 1 --data-root ."
        outcome = fedshift(f"{words} --set fda-meta.maml=off --set fda-meta.beta=0.5")
        assert outcome.code == 0 and ("Nothing to train" in outcome.err) == (number > 2)
        assert (
            f"](fda-meta-fig{number}.png)" in outcome.out and "cifar100 is not run" in outcome.out
        )
    pictures = {Image.open(path).tobytes() for path in Path("runs").glob("*.png")}
    assert len(pictures) == 3


def test_report_renders_the_same_table_from_the_records(fedshift, table):
    table()
    before = Path("runs/mine.md").read_text()
    Path("runs/mine.md").unlink()
    assert fedshift("report").code == 0
    assert Path("runs/mine.md").read_text() == before


def test_a_table_from_two_processors_says_that_this_moves_scores(fedshift, table):
    first, _ = table("--json", ["fedavg", "fedproto"]).json["runs"]
    assert "rounding differs" not in Path("runs/mine.md").read_text()
    path = Path(f"runs/records/{first['id']}.json")
    path.write_text(path.read_text().replace(first["environment"]["device"], "Another processor"))
    assert fedshift("report").code == 0
    assert "rounding differs" in Path("runs/mine.md").read_text()


def test_publishing_replaces_a_table_and_its_records(fedshift, table):
    for methods in (["fedavg", "fedproto"], ["fedavg"]):
        runs = table("--json", methods).json["runs"]
        assert fedshift("publish mine --replace").code == 0
        assert {path.stem for path in Path("results/records").iterdir()} == {r["id"] for r in runs}
        assert Path("results/mine.md").read_text() == Path("runs/mine.md").read_text()
    Path(f"runs/records/{runs[0]['id']}.json").unlink()
    assert "lacks 1 of its runs" in fedshift("publish mine").err


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rows": []}, "'rows'"),
        ({"setings": {}}, "Did you mean 'settings'"),
        ({"settings": {"round": 3}}, "Did you mean 'rounds'"),
        ({"rows": [{"metod": "fedavg"}]}, "Did you mean 'method'"),
        ({"Rows": []}, "given twice"),
        ({"budgets": {"paper": {"rounds": 1}}}, "reduced budget 'paper'"),
        ({"extends": "mine.yaml"}, "extends itself"),
        ({"columns": [{"label": "a"}, {"label": "a"}]}, "Two columns are labelled 'a'"),
    ],
)
def test_a_bad_table_file_is_named(table, keys, message):
    outcome = table(**keys)
    assert outcome.code == 2 and "mine.yaml" in outcome.err and message in outcome.err


def test_a_table_file_loads_the_same_as_windows_saves_it(tmp_path):
    (tmp_path / "my" / "data").mkdir(parents=True)
    plain = (
        "title: Café\ndataset: my/data\nsettings: {batch_size: 8, lr: 0.001}\n"
        "rows:\n- {method: my/idea.py, label: '1', hyperparameters: {maml: 'off'}}\n"
    )
    windows = (
        "My comparison\r\n\r\nTitle: Café\r\nDATASET: my\\data\r\nSettings: "
        "{Batch Size: 8, LR: 1e-3}\r\n"
        "Rows:\r\n-\r\n- {Method: my\\idea.py, label: 1, hyperparameters: {maml: off}}\r\n\r\n"
    )
    tables = []
    for text, encoding in [
        (plain, "utf-8"),
        *((windows, e) for e in ("utf-8-sig", "utf-16", "cp1252")),
    ]:
        (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
        table = find_table(str(tmp_path / "mine.yaml"))
        tables.append(table.model_copy(update={"settings": RunSettings(**table.settings)}))
    assert tables[1:] == tables[:1] * 3


def test_balanced_accuracy_is_the_mean_recall(table, tmp_path):
    write_dataset(
        tmp_path / "uneven", ["d"], classes=3, sizes=(60, 4)
    )  # two test images of class 0
    made = table(
        "--metric balanced-accuracy --json", ["majority"], dataset=str(tmp_path / "uneven")
    ).json
    page = Path(made["markdown"]).read_text()
    assert made["runs"][0]["mean"] in (25, 50) and markdown_rows(page)[0]["Avg."] == "**33.33**"
