"""Real signals, sent to real processes."""

import os
import random
import re
import signal
import time

import psutil
import pytest
from mlflow import MlflowClient
from processes import ROUNDS, Workplace, ended, until

pytestmark = pytest.mark.kills
ALL_ROUNDS = 3 * ROUNDS
# loky starts a process and then sends it its task. If a kill falls between the two, the process
# says so and ends, before any code of the suite has run in it.
WITHOUT_A_TASK = re.compile(r'Traceback.*\n.*popen_loky_posix\.py".*\n(?:    .*\n)+EOFError: ')


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, shapes):
    return Workplace(tmp_path_factory.mktemp("undisturbed"), shapes).finish()


@pytest.fixture
def place(tmp_path, shapes):
    return Workplace(tmp_path, shapes)


def test_five_kills_at_random_moments_end_in_the_same_table(place, undisturbed):
    seed = int(os.environ.get("FEDSHIFT_KILL_SEED", 0))
    rng, lost = random.Random(seed), 0
    for share in range(5):  # one in each fifth of the work
        jobs, moment = rng.choice([1, 2]), (share + rng.uniform(0.1, 0.7)) * ALL_ROUNDS / 5
        with place.started(jobs) as process:
            wanted = max(len(place.rounds) + 1, moment)
            until(lambda wanted=wanted: len(place.rounds) >= wanted)
            workers = process.children(recursive=True)
            time.sleep(rng.uniform(0, 0.03))
            process.kill()
            assert process.wait() == -signal.SIGKILL
            until(lambda workers=workers: ended(workers), 30)
        lost += jobs
    assert place.finish() == undisturbed
    assert len(place.rounds) <= ALL_ROUNDS + lost  # at most the round that a run was in
    said = WITHOUT_A_TASK.sub("", place.said)
    assert "Traceback" not in said and "damaged" not in said


@pytest.mark.parametrize("ask", [signal.SIGINT, signal.SIGTERM], ids=lambda ask: ask.name)
def test_a_request_to_stop_keeps_the_work_and_leaves_no_worker(place, undisturbed, ask):
    with place.held() as process:
        workers = process.children(recursive=True)
        (os.killpg if ask == signal.SIGINT else os.kill)(process.pid, ask)  # as a terminal does
        assert process.wait(60) == 128 + ask
        until(lambda: ended(workers), 30)
    assert "the same command goes on" in place.said and "Traceback" not in place.said
    assert place.finish() == undisturbed and len(place.rounds) == ALL_ROUNDS + 2


def test_a_worker_killed_for_memory_fails_its_own_run_only(place, undisturbed):
    with place.held() as process:
        os.kill(place.rounds[-1][0], signal.SIGKILL)
        (place.folder / "hold").unlink()
        assert process.wait(300) == 1
    assert sorted(record["status"] for record in place.records) == ["done", "done", "failed"]
    assert "lack of memory" in place.said
    assert place.finish() == undisturbed and len(place.rounds) == ALL_ROUNDS + 1


def test_an_idle_worker_ends_before_the_table_does(place):
    (place.folder / "hold-2").touch()
    with place.started():
        until(lambda: len(place.records) == 2 and any(seed == 2 for _, seed, _ in place.rounds))
        [busy] = {worker for worker, seed, _ in place.rounds if seed == 2}
        [idle] = {worker for worker, _, _ in place.rounds} - {busy}
        until(lambda: not psutil.pid_exists(idle), 30)
        assert psutil.pid_exists(busy)


def test_two_commands_on_one_folder_share_the_runs(place, undisturbed):
    with place.started(1) as first, place.started(1) as second:
        assert (first.wait(300), second.wait(300)) == (0, 0), place.said
    assert place.outcome == undisturbed and len(place.rounds) == ALL_ROUNDS
    client = MlflowClient(f"sqlite:///{place.folder}/runs/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("mine").experiment_id])
    assert [run.info.status for run in runs] == ["FINISHED"] * 4  # the row, and its three seeds
