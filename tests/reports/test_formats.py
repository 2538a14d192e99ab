"""Markdown, LaTeX, CSV and curves. The test marked `pages` needs pdflatex."""

import csv
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from benchmark.records.layout import Layout
from benchmark.records.record import Record
from benchmark.records.store import RecordStore
from benchmark.reports.caption import caption
from benchmark.reports.figures.curves import for_a_paper, overview
from benchmark.reports.latex import escape, render_latex, render_tabular
from benchmark.reports.repeat import command_for
from benchmark.reports.summary import all_tables, summarise
from made_up import ODD, WORSE, MemoryStore, made_up_table, write_odd_tables
from toys import markdown_rows, write_dataset

RESULTS = Path(__file__).parents[2] / "results"


@pytest.fixture
def folder(fedshift):
    store = RecordStore(Path("runs").absolute())
    write_odd_tables(store)
    assert fedshift("report").code == 0
    return store.folder


def test_names_stay_text_in_markdown_and_csv(folder):
    [_, odd, worse, _] = markdown_rows((folder / "table.md").read_text())
    assert (odd["Method"], worse["Method"], odd[ODD]) == (ODD, WORSE, "**67.00 ± 2.65**")
    by_row = (
        (folder / "statistics/table.md").read_text().partition("Against ")[2].rpartition("##")[2]
    )
    assert markdown_rows(by_row)[1]["Method"] == ODD
    with (folder / "csv/table.csv").open(encoding="utf-8", newline="") as file:
        rows = {(row["method"], row["column"]): row for row in csv.DictReader(file)}
    assert (rows[ODD, ODD]["mean"], rows[f"'{WORSE}", "Avg."]["mean"]) == ("67.0", "61.0")
    assert (
        escape(ODD)
        == r"\textless{}b\textgreater{}a\textbar{}b\_\&\%\$=1+1\textless{}/b\textgreater{}"
    )


def test_latex_spells_out_what_pdflatex_cannot_set():
    assert escape("κ₀ x⁻¹") == (
        r"$\kappa$\textsubscript{0} x\textsuperscript{$-$}\textsuperscript{1}"
    )
    # Every table file, since those without published results never reach the test that compiles.
    files = list(RESULTS.parent.glob("benchmark/tables/*.yaml"))
    left = {c for path in files for c in escape(path.read_text("utf-8")) if not c.isascii()}
    assert files and left <= set("“")


def test_the_readme_ranks_like_with_like(folder):
    _, first, second, _ = (folder / "README.md").read_text().split("\n## ")
    ranks = [(row["Method"], row["Avg. (place)"]) for row in markdown_rows(first)]
    assert ranks == [(ODD, "72.00 (1)"), (WORSE, "61.00 (2)"), ("low", "41.00 (3)")]
    assert markdown_rows(second)[0]["Method"] == "another"


def test_a_readme_that_is_not_ours_is_kept(fedshift, folder):
    (folder / "README.md").write_text("# My project")
    assert fedshift("report").code == 0 and (folder / "README.md").read_text() == "# My project"


@pytest.mark.curves
def test_report_gives_the_same_bytes_and_another_rule_beside_them(fedshift, folder):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    fedshift("report")
    assert before == {path: path.read_bytes() for path in folder.rglob("*.*")}
    [page] = fedshift("report table --selection validation").out.split()
    assert markdown_rows(Path(page).read_text())[0]["Avg."] == "20.50 ± 0.50"
    assert (folder / "table.md").read_bytes() == before[folder / "table.md"]
    assert "Did you mean 'low'" in fedshift("report table --against lwo").err


@pytest.mark.parametrize("protocol", ["in-domain", "lodo", "dirichlet"])
def test_a_cells_command_repeats_its_run_whatever_the_names(fedshift, protocol):
    write_dataset(Path("my data; $x"), ["a=b.c=d", "it's"], classes=3)
    Path("odd.py").write_text(
        "from fedshift import *\nclass S(Settings):\n    sizes: tuple[int, ...] = (1, 2)\nM = "
        f"Method(name={ODD!r}, settings=S)"
    )
    Path("mine.yaml").write_text(
        f"dataset: ./my data; $x\nprotocol: {protocol}\nrows: [{{method: odd.py}}]\nsettings: "
        f"{{backbone: cnn, rounds: 1, lr: 0.3, clients: 2}}"
    )
    record = Record(**fedshift("table mine.yaml --budget smoke --jobs 1 --json").json["runs"][0])
    again = fedshift("run --json --out again", *shlex.split(command_for(record))[2:]).json
    assert (again["id"], again["weights_sha256"]) == (record.id, record.weights_sha256)


@pytest.mark.parametrize(("label", "kind"), [("mine", "table"), ("mine " * 10, "table*")])
def test_a_wide_table_spans_both_columns_of_a_paper(label, kind):
    layout = made_up_table(store := MemoryStore(), {label: [70, 71]})
    assert rf"\begin{{{kind}}}" in render_latex(layout, summarise(layout, store))


def test_latex_has_a_label_marks_the_best_two_and_leaves_out_what_says_nothing(folder):
    whole, bare = (
        (folder / f"latex/table{end}").read_text("utf-8") for end in (".tex", ".tabular.tex")
    )
    assert r"\label{tab:table}" in whole and "ResNet-10; paper budget, 3 seeds" in whole
    assert bare.partition("\n\n")[2].strip() in whole and r"\caption" not in bare
    assert r"\textbf{72.00 $\pm$ 2.65}" in bare and r"\underline{61.00 $\pm$ 1.73}" in bare
    assert "Model" not in bare and r"\textbf{90" not in bare  # that row had other data


def published(name):
    store = RecordStore(RESULTS)
    layout = Layout.all_in(RESULTS)[name]
    return layout, summarise(layout, store)


def test_latex_has_the_papers_figures_on_request_and_no_empty_column():
    plain, asked = (render_tabular(*published("fedpte-1"), printed) for printed in (False, True))
    assert not re.search(r"\(\d\d\.\d|added|Synth", plain)
    assert re.search(r"\(\d\d\.\d", asked) and "(added)" in asked


def test_a_mean_over_four_domains_never_stands_beside_the_papers_over_five():
    layout, lines = published("fedpte-1")
    first, *_, mean = next(line for line in lines if line.row.method == "moon").cells
    assert first.reported and not mean.reported and "more domains" in mean.withheld
    assert "more domains" in dict(caption(layout, lines))["Paper"]


def test_a_label_in_math_and_an_untuned_row_reach_the_latex(fedshift, shapes):
    Path("mine.yaml").write_text(
        "extends: fedpte-1\nrows: [{method: fedavg, latex: '$\\mu_0$'}, {method: fednova}]"
    )
    assert fedshift("table mine.yaml --budget smoke --jobs 1 --dataset", shapes).code == 0
    text = Path("runs/latex/mine.tex").read_text("utf-8")
    assert "\n$\\mu_0$ &" in text and "FedNova (untuned) &" in text
    assert "marked as untuned" in text.partition(r"\caption")[2]


def test_a_curve_has_a_band_over_seeds_and_one_scored_round_gives_bars():
    store = MemoryStore()
    layout = made_up_table(store, {"a": [40, 60]})
    figure = for_a_paper(layout, summarise(layout, store))
    [panel] = figure.axes
    assert list(panel.lines[0].get_ydata()) == [25, 50] and not panel.get_title()
    top = panel.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx(50 + 200**0.5) and figure.get_figwidth() == 3.3
    for record in store.values():
        del record.history[0]
    [panel] = overview(layout, summarise(layout, store)).axes
    assert not panel.lines and [bar.get_width() for bar in panel.patches] == [50]


def on_two_datasets(store, first, second):
    """One table whose two parts have these rows' scores."""
    layout = made_up_table(store, first).model_dump()
    other = made_up_table(store, second, id="other").model_dump()
    layout["parts"] += other["parts"]
    layout["columns"] += [column | {"parts": [1]} for column in other["columns"]]
    for row, more in zip(layout["rows"], other["rows"], strict=True):
        row["runs"] += more["runs"]
    return Layout(**layout)


@pytest.mark.parametrize("draw", [overview, for_a_paper])
def test_a_legend_names_the_curves_beside_a_panel_of_bars(draw):
    store = MemoryStore()
    layout = on_two_datasets(store, {"a": [40], "b": [50]}, {"a": [60], "b": [70]})
    for run in ("table0s0", "table1s0"):
        del store[run].history[0]
    [legend] = draw(layout, summarise(layout, store)).legends
    assert [text.get_text() for text in legend.texts] == ["a", "b"]


def test_a_legend_leaves_out_a_row_that_has_no_curve_in_its_panels():
    store = MemoryStore()
    layout = on_two_datasets(store, {"a": [40], "b": [50]}, {"a": [60], "b": [70]})
    x, y, mean, *_ = layout.columns
    both = mean.model_copy(update={"parts": [0, 1]})
    layout = layout.model_copy(update={"columns": [x, y, both]})
    del store["other1s0"]
    lines = summarise(layout, store)
    assert lines[1].cells[0].values
    [legend] = overview(layout, lines).legends
    assert [text.get_text() for text in legend.texts] == ["a"]


@pytest.mark.curves
def test_a_table_without_results_has_no_picture(fedshift):
    store = RecordStore(Path("runs"))
    made_up_table(store, {"a": [40]}, figure="accuracy")
    fedshift("report")
    assert len(list(store.folder.rglob("*.p[nd][gf]"))) == 3
    store.record_path("table0s0").unlink()
    fedshift("report")
    assert not list(store.folder.rglob("*.p[nd][gf]"))
    assert ".png" not in (store.folder / "table.md").read_text("utf-8")


@pytest.mark.pages
@pytest.mark.curves
def test_the_latex_and_a_figure_compile_in_two_columns(folder):
    tables = [
        path.read_text("utf-8") for path in folder.glob("latex/*.tex") if "tabular" not in path.name
    ]
    tables += [render_latex(*table, True) for table in all_tables(RecordStore(RESULTS))]
    tables += [
        r"\input{runs/latex/z-second.tabular}",
        r"\noindent\includegraphics[width=\linewidth]{runs/curves/table}",
    ]
    inputs = "".join(f"{text}\\clearpage\n" for text in tables)
    Path("all.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
        rf"\begin{{document}}\sloppy {inputs}\end{{document}}",
        "utf-8",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "all.tex"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    assert done.returncode == 0 and b"Overfull \\hbox" not in done.stdout, done.stdout[-1500:]
    assert b"/Type3" not in (folder / "curves/table.pdf").read_bytes()


def test_a_remark_on_the_partition_names_its_seeds_unless_it_holds_for_all(fedshift):
    store = RecordStore(Path("runs"))
    made_up_table(store, {"fedavg": [70, 71, 72]})
    for record in store.all():
        own = ["One client is small."] * (record.config["seed"] == 1)
        store.write(record.model_copy(update={"data": record.data | {"notes": ["Frost.", *own]}}))
    fedshift("report")
    page = Path("runs/table.md").read_text("utf-8")
    assert "**Partition:** Frost. Seed 1: One client is small.\n" in page


def test_the_clients_that_were_never_sampled_are_counted_once_for_all_seeds(fedshift):
    store = RecordStore(Path("runs"))
    made_up_table(store, {"fedavg": [70, 71, 72]})
    for record in store.all():
        clients = dict.fromkeys("abcde", 9)
        idle = {"train": clients, "never_sampled": [*clients][: record.config["seed"]]}
        store.write(record.model_copy(update={"data": record.data | idle}))
    fedshift("report")
    assert "**Participation:** 0 to 2 of 5 clients were" in Path("runs/table.md").read_text("utf-8")
