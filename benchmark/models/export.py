"""The models that a run was scored with."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from benchmark.backbones.backbone import NO_LORA
from benchmark.backbones.lora import merge_lora
from benchmark.config import RunConfig
from benchmark.federation import Network, Weights
from benchmark.federation.checkpoint import load_checkpoint
from benchmark.federation.hooks import SCORING, overridden
from benchmark.federation.parts import changes_network
from benchmark.federation.weights import load_weights
from benchmark.models.card import Card, Sources, all_tensors, source_of
from benchmark.models.same_run import require_same_clients, require_same_code
from benchmark.randomness import threads
from benchmark.records.record import Record
from benchmark.records.store import RecordStore
from benchmark.registry.methods import find_method
from benchmark.training.job import Job
from benchmark.training.run import Run
from data_modules.base import DomainDataModule
from data_modules.catalog import open_dataset
from data_modules.errors import InputError
from data_modules.support.files import write_bytes

CPU = torch.device("cpu")


def scored_models(
    record: Record,
    store: RecordStore,
    sources: Sources,
    dataset: str | None,
    data_root: Path | None,
) -> Iterator[tuple[Card, Weights]]:
    """One, or one for each client. A client makes its own with its training data, as for a
    score."""
    if record.status != "done":
        raise InputError(f"The run {record.id} has no model: {record.status}: {record.reason}.")
    if record.config.get("client_models"):
        raise InputError(f"The run {record.id} has several architectures, and export takes one.")
    card = Card(
        run=record.id,
        classes=record.data["classes"],
        value_range=record.data.get("value_range"),
        preprocessing=record.environment.get("model_inputs", {}),
        config=RunConfig(**record.config),
        clients=len(record.data["train"]),
        method_file=record.environment.get("method_file"),
        pretrained_fingerprint=record.environment["pretrained_fingerprint"],
    )
    path = (
        store.state_path(record.id)
        if "state" in record.artifacts
        else store.weights_path(record.id)
    )
    if not path.is_file():
        raise InputError(
            f"{path} does not exist, and results/ holds no weights. Make the run again with "
            "--force."
        )
    method = card.method(sources)
    require_same_code(record, reference := sources.method or method.name)
    card.method_source = source_of(entry := find_method(reference))
    if overridden(method.client) & SCORING:
        raise InputError(
            f"{method.name} predicts in its client. To export it, move that into its network's "
            "forward."
        )
    card.needs_pixels, card.needs_patches = "pixels" in method.needs, "patches" in method.needs
    card.changes_network = changes_network(method)
    backbone = card.backbone(sources)
    card.preprocessing = asdict(backbone.preprocess(card.config))
    if "state" not in record.artifacts:
        network = card.network(method, backbone, sources)
        try:
            load_weights(
                network,
                {n: t for n, t in load_file(path).items() if not re.match(r"client\d+\.", n)},
            )
        except SafetensorError as fault:
            raise _damaged(path) from fault
        yield _merged(card, network)
        return

    job = Job(
        config=card.config,
        method_reference=entry.reference,
        method_version=entry.version,
        backbone=backbone,
        data=_same_data(record, dataset, data_root, sources.offline),
        device=CPU,
    )
    require_same_clients(record, job)
    with threads():
        federation = Run(job, store).federation
        if not (state := load_checkpoint(path, CPU)):
            raise _damaged(path)
        federation.load_state_dict(state)
        names = list(record.data["train"]) if federation.personalized else [None]
        for number, name in enumerate(names):
            with federation.deployed(number) as client:
                model = _merged(card.model_copy(update={"client": name}), client.model)
            yield model


def _merged(card: Card, network: Network) -> tuple[Card, Weights]:
    """LoRA's factors go into the weights, so that the model is one of its plain architecture."""
    if card.config.lora:
        merge_lora(network := deepcopy(network))
        card = card.model_copy(update={"config": card.config.model_copy(update=NO_LORA)})
    return card, all_tensors(network)


def write_models(models: Iterator[tuple[Card, Weights]], folder: Path) -> list[Path]:
    paths: list[Path] = []
    for card, tensors in models:
        client = re.sub(r"[^\w-]+", "_", card.client or "")[:40]
        paths.append(
            folder
            / card.run
            / (f"client-{len(paths)}-{client}.safetensors" if card.client else "model.safetensors")
        )
        write_bytes(paths[-1], save(tensors, {"fedshift": card.model_dump_json()}))
    return paths


def _same_data(
    record: Record, dataset: str | None, root: Path | None, offline: bool
) -> DomainDataModule:
    remedy = (
        "Each client's model is made with its training data. Give the run's --dataset or "
        "--data-root."
    )
    try:
        name = dataset or record.config["dataset"]
        data = open_dataset(name, root, offline, record.data.get("read"))
        data.setup()
    except InputError as fault:
        raise InputError(f"{fault}\n{remedy}") from fault
    if data.fingerprint == record.data["fingerprint"]:
        return data
    for earlier in data.earlier_readings():
        if earlier.fingerprint == record.data["fingerprint"]:
            return earlier
    raise InputError(f"This {data.name} is not the one that the run had. {remedy}")


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged. Make the run again with --force.")
