"""What a command says of its time. The clock is made up: any timed work takes a second."""

import re

import pytest

from benchmark.execution import estimate
from benchmark.execution.progress import ProgressBar, mean_test_score
from benchmark.planning.request import Request
from benchmark.planning.single_run import plan_run
from toys import write_dataset


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(estimate, "_timed", lambda work, device: [work(), 1.0][1])
    yield
    estimate._step.cache_clear()
    estimate._seconds_per_text.cache_clear()


def test_the_encoders_rows_come_last_and_its_first_pass_is_counted_until_it_is_cached(
    fedshift, shapes, empty_cache
):
    words = "table fedpte-1 --budget smoke --methods mpft,fedavg --encoder untrained-clip --jobs 1"
    said = fedshift(words, "--set=mpft.server_epochs=2", "--dataset", shapes).err
    assert re.findall(r"\[\d/2\] (\w+)", said) == ["FedAvg", "MPFT"]
    seconds = int(re.search(r"of which (\d+) s to embed", said)[1])
    assert 2 * (32 + 30) <= 8 * seconds <= 2 * (60 + 30)  # eight images are timed
    assert "to embed" not in fedshift(words, "--force", "--dry-run", "--dataset", shapes).err


def test_each_class_costs_a_text_per_image_or_per_step(tmp_path):
    def seconds(method, classes):
        data = write_dataset(tmp_path / f"{method}{classes}", ["a", "b"], classes)
        request = Request(
            budget="smoke", encoder="untrained-clip", device="cpu", read={"classes": "none"}
        )
        jobs = plan_run(method, str(data), "lodo", request).jobs
        return sum(estimate.estimate_seconds(jobs).values())

    by_image, by_step, never = (
        seconds(m, 10) - seconds(m, 2) for m in ("fed-dip", "promptfl", "fedclip")
    )
    assert by_image > 4 * by_step > 0 and abs(never) < by_step / 10


def test_more_than_a_week_is_said(fedshift, shapes):
    words = "table fedpte-1 --budget paper --methods fedavg --dry-run --dataset"
    assert "more than a week" not in fedshift(words, shapes).err
    assert "more than a week" in fedshift(words, shapes, "--set=rounds=100000", "--seeds=9").err


def test_a_run_in_its_last_round_has_not_ended(shapes, monkeypatch):
    request = Request(budget="smoke", device="cpu")
    jobs = [plan_run(m, str(shapes), "in-domain", request).jobs[0] for m in ("fedavg", "fedprox")]
    bar = ProgressBar({job.id: 1 for job in jobs}, 2, mean_test_score, timed=True)
    said = []
    monkeypatch.setattr(bar, "_line", said.append)
    for job in jobs:
        bar.on_round(job, job.config.rounds)
    for job in jobs:
        bar.on_record(job, job.record("failed", reason="made up"))
    assert [line[:5] for line in said] == ["[1/2]", "[2/2]"]
