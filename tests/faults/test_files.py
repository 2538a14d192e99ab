"""A full disk, damaged files, and files that would run code."""

import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch

from benchmark.backbones.pretrained import catalog
from benchmark.federation.checkpoint import load_checkpoint
from benchmark.training import run as training
from data_modules.support import files
from data_modules.support.files import content_digest
from made_up import timeless

needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


@pytest.fixture
def table(fedshift, shapes, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    Path("t.yaml").write_text(f"dataset: {shapes}\nrows: [{{method: fedavg}}, {{method: moon}}]")
    words = "table t.yaml --budget smoke --jobs 1 --json --set rounds=4 --set backbone=cnn"
    return lambda more="": fedshift(f"{words} {more}")


def weights_of(outcome):
    return [run["weights_sha256"] for run in outcome.json["runs"]]


@contextmanager
def disk_full(suffix, writes):
    """These writes, counted among those of files with this suffix, meet the system's own error."""
    atomic, count = files.atomic, 0

    @contextmanager
    def failing(path):
        nonlocal count
        count += path.suffix == suffix
        with atomic(path) as draft:
            if path.suffix == suffix and count in writes:
                draft.symlink_to("/dev/full")
            yield draft

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "atomic", failing)
        yield


@needs_dev_full
@pytest.mark.parametrize(("suffix", "write"), [(".checkpoint", 3), (".safetensors", 1)])
def test_a_full_disk_fails_one_run_and_keeps_its_last_checkpoint(table, suffix, write):
    with disk_full(suffix, [write]):
        outcome = table()
    [failed] = [run for run in outcome.json["runs"] if run["status"] == "failed"]
    assert outcome.code == 1
    assert failed["reason"].endswith(f"{suffix} cannot be written: No space left on device")
    kept = load_checkpoint(Path(f"runs/work/{failed['id']}.checkpoint"), torch.device("cpu"))
    assert kept["federation"]["round"] >= 2 and not list(Path("runs").rglob("*.tmp"))
    assert weights_of(table()) == weights_of(table("--out whole"))


@needs_dev_full
def test_a_disk_too_full_for_a_record_stops_with_the_cause_and_loses_none(table):
    whole = weights_of(table())
    with disk_full(".json", range(2, 99)):
        outcome = table("--force")
    assert outcome.code == 1 and "No space left on device. Finished runs" in outcome.err
    again = table()
    assert "Nothing to train" in again.err and weights_of(again) == whole


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)
    return path


@pytest.mark.parametrize("folder", ["records", "layouts"])
def test_a_truncated_record_or_layout_is_named_once_and_rebuilt(table, folder):
    whole = weights_of(table())
    damaged = truncate(next(Path("runs", folder).glob("*.json")))
    outcome = table()
    assert outcome.err.count(f"{damaged} is damaged") == 1 and weights_of(outcome) == whole
    assert "damaged" not in table().err


def test_a_truncated_checkpoint_is_named_and_its_run_starts_again(table, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(training.Run, "_results", None)
        table()
    damaged = truncate(next(Path("runs/work").glob("*.checkpoint")))
    draft = damaged.with_name(f".{damaged.name}.1.tmp")
    draft.touch()
    outcome = table()
    assert f"{damaged} is damaged" in outcome.err and not draft.exists()
    assert weights_of(outcome) == weights_of(table("--out whole"))


@pytest.mark.parametrize(
    "pattern", ["decoded*/*/index.json", "embeddings/*.sqlite", "weights/*.safetensors"]
)
def test_a_truncated_cache_file_is_named_and_rebuilt(fedshift, shapes, empty_cache, pattern):
    def run():
        catalog._fetched.cache_clear()  # as in a new process
        words = "run --method linear-probe --encoder untrained-clip --budget smoke --force --json"
        return fedshift(words, "--dataset", shapes)

    whole = run().json
    damaged = truncate(next(empty_cache.glob(pattern)))
    outcome = run()
    assert str(damaged.parent) in outcome.err and "damaged" in outcome.err
    assert timeless(outcome.json) == timeless(whole)
    assert "damaged" not in run().err


def test_a_truncated_fingerprint_changes_no_id(empty_cache, tmp_path):
    (weights := tmp_path / "weights").write_bytes(b"0123")
    whole = content_digest(weights)
    truncate(next(empty_cache.glob("fingerprints/*")))
    assert content_digest(weights) == whole


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_checkpoint_a_dataset_an_encoder_and_a_table_run_no_code(fedshift, tmp_path, shapes):
    trap = MakesAFolder(tmp_path / "ran")
    torch.save({"federation": trap}, "trap.pt")
    assert load_checkpoint(Path("trap.pt"), torch.device("cpu")) is None

    Path("data").mkdir()
    for split in ("train", "test"):
        np.savez(f"data/{split}", images=np.array([trap]), labels=[0])
    assert "never unpickled" in fedshift("run --method fedavg --dataset ./data").err

    words = "run --method fedavg --budget smoke --encoder test_resnet:trap.pt --dataset"
    assert "trap.pt does not hold" in fedshift(words, shapes).err

    Path("t.yaml").write_text(f"dataset: !!python/object/apply:os.mkdir ['{trap.path}']")
    assert fedshift("table t.yaml").code == 2
    assert not trap.path.exists()
    torch.load("trap.pt", weights_only=False)  # the trap does work
    assert trap.path.exists()
