"""`fedshift.load` and `fedshift.export`."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmark.federation import Weights
from benchmark.models.card import Card, Sources
from benchmark.models.export import scored_models, write_models
from benchmark.models.model import Model
from benchmark.runs.records import RecordStore
from data_modules.errors import InputError
from data_modules.files import offline_by_default

Name = str | Path


def load(
    run: Name,
    out: Name = "runs",
    client: str | None = None,
    method: Name | None = None,
    encoder: Name | None = None,
    dataset: Name | None = None,
    data_root: Name | None = None,
) -> Model:
    """An exported file, or a run by its id. The last four give what the run was made from, where
    that was the user's own."""
    sources = _sources(method, encoder, offline_by_default())
    if Path(run).suffix == ".safetensors":
        return Model.read(Path(run), sources)
    clients = []
    for card, tensors in _models(run, out, sources, dataset, data_root)[1]:
        if card.client in (None, str(client)):
            return Model(card, tensors, sources)
        clients.append(card.client)
    raise InputError(f"This run has a model for each client. Give `client`, one of {clients}.")


def export(
    run: Name,
    out: Name = "runs",
    to: Name | None = None,
    method: Name | None = None,
    encoder: Name | None = None,
    dataset: Name | None = None,
    data_root: Name | None = None,
    offline: bool = False,
) -> list[Path]:
    """Writes a run's model, or each client's, and returns the files."""
    sources = _sources(method, encoder, offline or offline_by_default())
    store, models = _models(run, out, sources, dataset, data_root)
    return write_models(models, Path(to) if to else store.folder / "models")


def _sources(method: Name | None, encoder: Name | None, offline: bool) -> Sources:
    return Sources(str(method) if method else None, str(encoder) if encoder else None, offline)


def _models(
    run: Name, out: Name, sources: Sources, dataset: Name | None, data_root: Name | None
) -> tuple[RecordStore, Iterator[tuple[Card, Weights]]]:
    is_file, root = Path(run).suffix == ".json", data_root or os.environ.get("FEDSHIFT_DATA")
    store = RecordStore(Path(run).absolute().parents[1] if is_file else Path(out))
    record = store.find(Path(run).stem)
    return store, scored_models(
        record, store, sources, str(dataset) if dataset else None, Path(root) if root else None
    )
