"""A person is asked before hours of training, and a script never is."""

import io
import sys
from pathlib import Path

import pytest

import fedshift as api
from benchmark.execution import orchestrator

TABLE = "table fedpte-1 --budget smoke --methods fedavg --jobs 1 --set rounds=1 --dataset"


@pytest.fixture
def terminal(fedshift, monkeypatch):
    def prepare(answer, hours, piped=None):
        def estimate(jobs):
            return {job.id: 3_600 * hours for job in jobs}

        monkeypatch.setattr(orchestrator, "estimate_seconds", estimate)
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        for name in ("stdin", "stdout", "stderr"):
            monkeypatch.setattr(getattr(sys, name), "isatty", lambda name=name: name != piped)

    return prepare


@pytest.mark.parametrize(
    ("answer", "hours", "piped", "flags", "asked", "trained"),
    [
        ("y\n", 3, None, [], True, True),
        ("\n", 3, None, [], True, False),
        ("", 3, None, [], True, False),
        ("n\n", 0.9, None, [], False, True),
        ("n\n", 3, "stdin", [], False, True),
        ("n\n", 3, "stdout", [], False, True),
        ("n\n", 3, None, ["--yes"], False, True),
    ],
)
def test_who_is_asked(fedshift, shapes, terminal, answer, hours, piped, flags, asked, trained):
    terminal(answer, hours, piped)
    outcome = fedshift(TABLE, shapes, *flags)
    assert ("about 3.0 h at the smoke budget. Start?" in outcome.err) == asked
    assert (outcome.code == 0) == Path("runs/records").exists() == trained


def test_a_search_counts_all_its_trials(fedshift, shapes, terminal):
    terminal("n\n", 0.5)
    assert "about 3.0 h" in fedshift(TABLE.replace("table", "tune"), shapes, "--trials=6").err


def test_python_never_asks(shapes, terminal):
    terminal("n\n", 3)
    assert api.run("fedavg", shapes, budget="smoke", jobs=1, rounds=1)["status"] == "done"
