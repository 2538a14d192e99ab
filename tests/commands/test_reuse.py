"""A finished run serves whatever its device or precision."""

import shutil
from pathlib import Path

import pytest

from pretend_gpu import pretend_gpu

TABLE = "table fedpte-1 --budget smoke --methods fedavg --jobs 1 --json --name mine --dataset"
BF16 = "--set=precision=bf16-mixed"


@pytest.fixture
def publish(fedshift, shapes):
    def published(*flags):
        [run] = fedshift(TABLE, shapes, *flags).json["runs"]
        assert fedshift("publish mine").code == 0
        shutil.rmtree("runs")
        return run

    return published


def test_a_gpu_in_bf16_reuses_a_run_that_was_published_from_a_cpu(fedshift, shapes, publish):
    run = publish()
    with pretend_gpu():
        assert fedshift(TABLE, shapes, "--device=cuda", BF16).json["runs"] == [run]
    assert f"{run['environment']['device']}, in 32 bits" in Path("runs/mine.md").read_text("utf-8")


def test_a_run_in_bf16_is_reused_and_named_until_it_is_forced(fedshift, shapes, publish):
    run = publish(BF16)
    assert fedshift(TABLE, shapes).json["runs"] == [run]
    assert ", in bf16" in Path("runs/mine.md").read_text("utf-8")
    [own] = fedshift(TABLE, shapes, "--force").json["runs"]
    assert own["config"]["precision"] is None
    assert fedshift(TABLE, shapes).json["runs"] == [own]


def test_a_user_who_asks_for_another_precision_than_their_own_runs_gets_it(fedshift, shapes):
    runs = [fedshift(TABLE, shapes, *flags).json["runs"][0] for flags in ([], [BF16])]
    assert runs[0]["weights_sha256"] != runs[1]["weights_sha256"]


def test_a_table_that_compares_precisions_has_a_run_for_each(fedshift, shapes, publish):
    run = publish()
    Path("both.yaml").write_text(
        "title: Both\nextends: fedpte-1\nrows: [{method: fedavg}, "
        "{method: fedavg, label: Half, settings: {precision: bf16-mixed}}]"
    )
    exact, half = fedshift("table both.yaml --budget smoke --json --dataset", shapes).json["runs"]
    assert exact == run and half["config"]["precision"] == "bf16-mixed"


def test_another_setting_is_still_another_run(fedshift, shapes, publish):
    run = publish()
    assert fedshift(TABLE, shapes, "--set=momentum=0.1").json["runs"][0]["id"] != run["id"]
