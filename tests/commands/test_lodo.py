"""Leaving one domain out, from the command line."""

import csv
import shutil
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
import yaml

from benchmark.backbones.pretrained.clip import CLIPS
from benchmark.planning.layout import layout_of
from benchmark.planning.plan import plan_table
from benchmark.planning.request import Request
from benchmark.planning.single_run import plan_run
from benchmark.records.store import RecordStore
from benchmark.registry.methods import installed_methods
from benchmark.regression import clip_check
from benchmark.reports.summary import summarise
from benchmark.tables import reported
from benchmark.tables.files import find_table
from benchmark.training.run import Run
from image_toys import toy_clip, toy_resnet
from toys import markdown_rows, write_dataset

QUICK = "--budget smoke --jobs 1"


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    folder = write_dataset(tmp_path_factory.mktemp("lodo") / "three", ["a", "b", "c"], 3, (15, 6))
    (folder / "classes.txt").write_text("cat\ndog\nfox")
    return folder


@pytest.fixture(scope="module")
def other_target(three, tmp_path_factory):
    """The same, but for the images, labels and number of samples of c."""
    folder, rng = (
        shutil.copytree(three, tmp_path_factory.mktemp("lodo") / "three"),
        np.random.default_rng(1),
    )
    for split in ("train", "test"):
        images = rng.integers(256, size=(9, 16, 16, 3), dtype=np.uint8)
        np.savez(folder / "c" / split, images=images, labels=rng.permutation(9) % 3)
    return folder


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.setitem(CLIPS, "toy", toy_clip().encoder)


@pytest.mark.parametrize("name", installed_methods())
@pytest.mark.slow
def test_the_held_out_domain_changes_no_weight(name, three, other_target, toy, tmp_path):
    method = installed_methods()[name]
    backbone = "resnet10" if "batch-norm" in method.needs else "cnn"
    backbone = "toy" if {"vit", "lora"} & set(method.needs) else backbone
    own = {"hcvp": [f"hcvp.prompt_encoder={toy_resnet()}"], "mpft": ["mpft.server_epochs=2"]}
    settings = ["target=c", "image_size=20", "public_samples=4", *own.get(name, [])]
    settings += ["lora=2"] * ("lora" in method.needs)
    settings += ["encoder=toy" if method.backbone == "encoder" else f"backbone={backbone}"]
    request = Request(budget="smoke", settings=dict(s.split("=") for s in settings), device="cpu")
    jobs = (plan_run(name, str(data), "lodo", request).jobs[0] for data in (three, other_target))
    first, second = (Run(job, RecordStore(tmp_path)).train(lambda _: None) for job in jobs)
    assert first.status == "done" and first.data["test"] != second.data["test"]
    assert (first.weights_sha256, first.bytes_up) == (second.weights_sha256, second.bytes_up)
    assert first.selected_rounds["validation"] == second.selected_rounds["validation"]


def test_sources_are_cut_into_disjoint_training_validation_and_public_images(three):
    request = Request(
        budget="paper", settings={"target": "a", "clients": 4, "backbone": "cnn"}, device="cpu"
    )
    [job] = plan_run("fedavg", str(three), "lodo", request).jobs
    partition = job.partition()

    def images(*sets):
        return sorted(image.tobytes() for samples in sets for image in samples.images)

    validation = [target.validation for target in partition.targets.values()]
    assert (
        list(partition.clients) == ["b/1", "b/2", "c/1", "c/2"]
        and not partition.public.labels.any()
    )
    assert images(*partition.clients.values(), *validation, partition.public) == images(
        *map(job.data.whole, "bc")
    )
    assert images(partition.targets["a"].test) == images(job.data.whole("a"))


def test_in_domain_the_public_images_are_neither_trained_on_nor_tested(three):
    request = Request(budget="cpu", settings={"public_samples": 6}, device="cpu")
    [job] = plan_run("fedavg", str(three), "in-domain", request).jobs
    partition = job.partition()
    used = [*partition.clients.values(), *(target.test for target in partition.targets.values())]
    public = set(map(bytes, partition.public.images))
    assert len(public) == 6 and not partition.public.labels.any()
    assert not public & {bytes(image) for samples in used for image in samples.images}


def test_a_table_has_a_run_for_each_target_under_each_selection_rule(fedshift, three):
    settings = {"backbone": "cnn", "rounds": 6, "lr": 0.1, "batch_size": 4}
    table = {
        "dataset": str(three),
        "protocol": "lodo",
        "settings": settings,
        "rows": [{"method": "fedavg"}],
    }
    Path("mine.yaml").write_text(yaml.safe_dump(table))
    for rule in ("last", "validation", "oracle"):
        made = fedshift(f"table mine.yaml --jobs 1 --json --selection {rule}").json
        scores = {
            r["config"]["target"]: r["history"][r["selected_rounds"][rule] - 1]["mean"]
            for r in made["runs"]
        }
        [row] = markdown_rows(page := Path(made["markdown"]).read_text())
        expected = scores | {"Avg.": fmean(scores.values())}
        assert [row[name] for name in expected] == [f"**{x:.2f}**" for x in expected.values()]
        assert ("peeks" in page) == (rule == "oracle") and list(scores) == ["a", "b", "c"]
    assert len(list(Path("runs").glob("mine*.md"))) == 3


def test_a_missing_dataset_is_not_run_and_says_how_to_get_it(fedshift):
    outcome = fedshift(f"table fedhymoe-1 {QUICK} --methods fedavg,fedhymoe")
    assert outcome.code == 0 and "fedshift data fetch vlcs" in outcome.out
    assert {row["Avg."][:7] for row in markdown_rows(outcome.out) if row["Model"]} >= {"not run"}


@pytest.mark.curves
def test_without_clip_its_rows_are_not_run_and_with_tiny_clip_they_are_labelled(fedshift, three):
    words = f"table fed-dip-2 {QUICK} --methods zero-shot,fed-dip --target c --dataset {three}"
    assert [row["c"] for row in markdown_rows(fedshift(words).out)[1:]] == ["not run"] * 2
    outcome = fedshift(f"{words} --encoder tiny-clip")
    assert [row["Model"] for row in markdown_rows(outcome.out)[1:]] == ["tiny-clip (stand-in)"] * 2
    assert "not run" not in outcome.out and "takes the place of clip-b16" in outcome.out


@pytest.mark.parametrize(
    "table", ["fed-dip-4", "fed-dip-fig3", "fed-dip-fig4", "fed-dip-fig5", "fedhymoe-participation"]
)
@pytest.mark.slow
def test_the_other_measures_and_figures_render(fedshift, three, toy, table):
    outcome = fedshift(
        f"table {table} {QUICK} --encoder toy --set backbone=cnn --target c --dataset", three
    )
    figures = [list(row.values())[-1] for row in markdown_rows(outcome.out) if row["Model"]]
    assert outcome.code == 0 and all(float(figure.strip("*")) >= 0 for figure in figures)
    assert Path(f"runs/{table}.png").exists() == (table != "fed-dip-4")


@pytest.mark.parametrize("table", [*(f"fed-dip-{number}" for number in range(1, 6)), "fedhymoe-1"])
def test_every_printed_figure_stands_beside_a_planned_cell(table):
    layout = layout_of(
        plan_table(find_table(table), Request(budget="paper", dry_run=True, device="cpu"))
    )
    cells = [
        cell for line in summarise(layout, RecordStore(Path("nowhere"))) for cell in line.cells
    ]
    with Path(reported.__file__).with_name("reported.csv").open() as file:
        printed = [
            c["value"] for c in csv.DictReader(file) if f"{c['paper']}-{c['table']}" == table
        ]
    assert sorted(cell.reported for cell in cells if cell.reported) == sorted(printed)


def test_check_clip_passes_only_on_figures_that_agree(fedshift, toy, monkeypatch, tmp_path):
    write_dataset(tmp_path / "vlcs", clip_check.PUBLISHED["vlcs"], classes=5)
    words = "check-clip --dataset vlcs --data-root . --jobs 1 --json"
    without_weights, untrained = fedshift(words), fedshift(f"{words} --encoder toy")
    assert (without_weights.code, without_weights.json["domains"]) == (1, [])
    assert (untrained.code, len(untrained.json["domains"])) == (1, 4)
    agreeing = {entry["domain"]: entry["measured"] + 1 for entry in untrained.json["domains"]}
    monkeypatch.setitem(clip_check.PUBLISHED, "vlcs", agreeing)
    assert fedshift(f"{words} --encoder toy").code == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--method fedavg --protocol lodo --target d", "Unknown domain of three 'd'"),
        ("--method fedavg --target a", "is for the protocol lodo"),
        ("--method fed-dip --encoder toy --protocol global", "or lodo"),
        (
            "--method promptfl --protocol lodo --encoder resnet18",
            "needs a backbone with text-tower",
        ),
        ("--method doprompt --protocol lodo --backbone cnn", "needs a backbone with vit"),
        ("--method ccst --protocol lodo --set ccst.decoder_file=none.pth", "decoder_file"),
    ],
)
def test_an_impossible_request_is_refused(fedshift, three, toy, words, message):
    outcome = fedshift(f"run {QUICK} {words} --dataset", three)
    assert outcome.code == 2 and message in outcome.err
