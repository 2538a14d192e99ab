"""What the protocols that score each client on its own test split have in common."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmark.config import RunConfig
from benchmark.protocols.groups import REMEDY, set_aside
from benchmark.protocols.partition import Partition, Target, Validation
from benchmark.protocols.reserve import reserved
from benchmark.randomness import keyed_rng
from data_modules.base import DomainDataModule
from data_modules.corruptions import CORRUPTIONS, corrupt
from data_modules.errors import InputError
from data_modules.samples import Array, Samples

Splits = dict[str, tuple[Samples, Samples]]
SEVERITIES = 5
CORRUPTED = (
    "The first half of the clients are corrupted. Frost is a generated texture, "
    "a substitute for the original photographs."
)


def client_splits(
    splits: Splits,
    data: DomainDataModule,
    config: RunConfig,
    notes: Sequence[str] = (),
) -> Partition:
    """From each client's training and test samples."""
    clients, targets, new = {}, {}, _held_out(splits, config)
    if new:
        notes = [*notes, f"{len(new):,} of {len(splits):,} clients are held out of training."]
    trains = {name: train for name, (train, _) in splits.items() if name not in new}
    for name, (order, wanted) in _orders(trains, data.has_groups, config).items():
        train, test = splits[name]
        clients[name], validation, origin = _train_and_validation(train, order, wanted, config)
        if data.has_groups and config.hold_out_validation and not wanted:  # no group to spare
            validation, origin = validation[:0], "held-out"
        if config.fixed_validation:
            validation = validation[reserved(validation, config)]
        if len(test):
            targets[name] = Target(test, validation, origin, [name], data.name)
    if not any(len(target.validation) for target in targets.values()):
        raise InputError(
            f"No client has a group to spare for validation. Ask for fewer --clients. {REMEDY}"
        )
    if unscored := len(clients) - len(targets):
        notes = [
            *notes,
            f"{unscored:,} clients have no test sample: they train but are not scored.",
        ]
    return Partition(clients, targets, list(notes), new_clients=new)


def _held_out(splits: Splits, config: RunConfig) -> Splits:
    if not config.new_clients:
        return {}
    scored = [name for name, (_, test) in splits.items() if len(test)]
    count = round(config.new_clients * len(splits))
    if not 0 < count < len(scored):
        raise InputError(
            f"new_clients = {config.new_clients:g} holds out {count} of the {len(scored):,} "
            "clients that can be scored. At least one must be held out, and one must train."
        )
    chosen = set(keyed_rng(config.seed, "new clients").permutation(scored)[:count].tolist())
    return {name: splits[name] for name in scored if name in chosen}


def _orders(
    trains: dict[str, Samples], has_groups: bool, config: RunConfig
) -> dict[str, tuple[Array, int]]:
    """Each client's rows in random order, and how many of the last are for validation."""
    orders = {}
    for name, samples in trains.items():
        order = keyed_rng(config.seed, "validation", name).permutation(len(samples))
        orders[name] = order[np.argsort(reserved(samples, config)[order], kind="stable")]
    wanted = [round(config.validation_share * len(order)) for order in orders.values()]
    if not has_groups:
        return dict(zip(orders, zip(orders.values(), wanted, strict=True), strict=True))
    shuffled = [trains[name][order] for name, order in orders.items()]
    masks = set_aside(shuffled, [max(1, count) for count in wanted])
    if any(mask.all() for mask in masks):
        raise InputError(f"A client has too few groups to both train and validate on. {REMEDY}")
    return {
        name: (order[np.argsort(mask, kind="stable")], int(mask.sum()))
        for (name, order), mask in zip(orders.items(), masks, strict=True)
    }


def _train_and_validation(
    samples: Samples, order: Array, wanted: int, config: RunConfig
) -> tuple[Samples, Samples, Validation]:
    """A smaller `train_fraction` keeps a part of what a larger one keeps."""
    held_out = config.hold_out_validation and 0 < wanted < len(samples)
    available = order[:-wanted] if held_out else order
    kept = available[: max(1, int((config.train_fraction or 1) * len(available)))]
    validation = order[-max(1, wanted) :]
    spare: Validation = "spare" if len(kept) + len(validation) <= len(order) else "in-training"
    return samples[kept], samples[validation], "held-out" if held_out else spare


def corruption_of(client: int, config: RunConfig) -> tuple[int, int]:
    """Its number and severity. With 'ten', the severity is tied to the number, which gives ten
    pairs. With 'fifty', each corruption's severity rises from client to client."""
    cycle = client if config.corruptions == "ten" else client // len(CORRUPTIONS)
    return client % len(CORRUPTIONS), cycle % SEVERITIES + 1


def with_corruptions(partition: Partition, config: RunConfig) -> Partition:
    """Corrupts all the images of each client in the first half, if the run asks for that."""
    if not config.corruptions:
        return partition
    clients, targets = dict(partition.clients), dict(partition.targets)

    def corrupted(samples: Samples, client: int, split: str) -> Samples:
        rng = keyed_rng(config.seed, "corruption", client, split)
        return replace(
            samples, images=corrupt(np.asarray(samples.images), *corruption_of(client, config), rng)
        )

    for number, name in enumerate(list(clients)[: len(clients) // 2]):
        clients[name] = corrupted(clients[name], number, "train")
        if target := targets.get(name):
            test = corrupted(target.test, number, "test")
            validation = corrupted(target.validation, number, "validation")
            targets[name] = replace(target, test=test, validation=validation)
    new = dict(partition.new_clients)
    for number, name in enumerate(list(new)[: len(new) // 2], len(clients) // 2):
        new[name] = (
            corrupted(new[name][0], number, "train"),
            corrupted(new[name][1], number, "test"),
        )
    notes = [*partition.notes, CORRUPTED]
    return replace(partition, clients=clients, targets=targets, notes=notes, new_clients=new)
