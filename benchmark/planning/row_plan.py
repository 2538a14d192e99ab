"""A table's row, resolved: its method, its model and every setting."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from benchmark.backbones.backbone import Backbone
from benchmark.backbones.catalog import FROZEN, find_backbone, from_scratch, is_own
from benchmark.backbones.pretrained.catalog import WEIGHT_SUFFIXES, find_pretrained
from benchmark.backbones.pretrained.encoder import Access
from benchmark.config import RunConfig, Settings, validated
from benchmark.federation import Method
from benchmark.federation.hooks import refuse_unused_hooks
from benchmark.planning.model_choice import choose_backbone, choose_encoder
from benchmark.planning.request import Request
from benchmark.planning.settings import Layers, Values, config_of, dotted, file_layers, usual_rate
from benchmark.protocols import PROTOCOLS, Protocol, find_protocol
from benchmark.records.record import EDITED
from benchmark.registry.methods import MethodEntry, find_method
from benchmark.registry.own_models import find_model
from benchmark.registry.partition_source import partition_source
from benchmark.registry.source_files import code_digest
from benchmark.tables.budgets import Budget
from benchmark.tables.spec import Column, Family, Row, Table
from data_modules.errors import InputError
from data_modules.support.files import content_digest
from data_modules.support.plugins import plugins, source_version

CENTRALIZED = "Centralized: the data is pooled"


@dataclass(frozen=True)
class RowPlan:
    row: Row
    entry: MethodEntry
    family: Family | None
    backbone: Backbone
    budget: Budget
    config: RunConfig
    origins: dict[str, str]
    """The layer that set each value."""
    fingerprints: list[str]
    """Of the other files and pretrained models that it reads."""
    unavailable: str | None
    """Why it cannot be run."""
    substitutes: dict[str, str]
    """The table's pretrained models that it does not get, and what it gets instead."""
    models: dict[str, str]
    """Its backbone and encoder, as they were asked for."""
    reported_model: str
    table_lr: float
    """Before a budget raises it."""
    fixed: frozenset[str]
    """The keys that --set, a grid, the row or the method decides, and no search does."""
    tuned_keys: list[str] | None = None
    """Empty if no search had values for it. Unset if none are due."""
    search: str = ""
    """Where its tuned values come from."""

    @property
    def method(self) -> Method:
        return self.entry.method

    @property
    def label(self) -> str:
        return self.row.label or self.method.title or self.method.name

    @property
    def title(self) -> str:
        return f"{self.label} on {self.backbone.title}"

    @property
    def model(self) -> str:
        """As a search knows it."""
        return self.config.encoder or self.config.backbone

    @property
    def optimizer(self) -> str:
        return self.config.optimizer or "sgd"

    @property
    def point(self) -> tuple[str, str] | None:
        return self.row.point

    @property
    def heading(self) -> str | None:
        if self.method.centralized and not (self.family and "centralized" in self.family.takes):
            return CENTRALIZED
        return self.family.title if self.family else None

    @property
    def caveat(self) -> str | None:
        own = self.method.caveat(self.method.settings(**self.config.hyperparameters))
        return ", ".join(filter(None, [own, EDITED * self.entry.is_edited])) or None

    def with_layer(self, name: str, values: Values) -> Self:
        before = dict(self.config) | dotted(self.method, self.config.hyperparameters)
        config = config_of(self.method, before | values, name)
        return replace(self, config=config, origins=self.origins | dict.fromkeys(values, name))


def plan_row(
    table: Table, column: Column | None, row: Row, budget_name: str, request: Request, strict: bool
) -> RowPlan:
    """Unless `strict`, a method that the user's model cannot serve is not run, not refused."""
    entry, protocol = find_method(row.method), find_protocol(table.protocol)
    method = entry.method
    refuse_unused_hooks(method.client, method.name)
    family = table.family_of(row, [*method.needs, *["centralized"] * method.centralized])
    budget = table.budget(budget_name, *filter(None, [family]), row)
    if request.papers_values:
        budget = budget.with_the_tables_optimizer()

    shared, own = file_layers(table, column, family, row, method)
    flags = request.run_settings | dotted(method, request.hyperparameters(method.name))
    asked = Layers({"--set": flags, "fixed": row.fixed})
    models = {
        "backbone": (network := choose_backbone(shared, own, asked, method, budget)),
        "encoder": choose_encoder(Layers(shared | own), asked, request.encoder, budget),
    }
    names = {key: choice.name for key, choice in models.items()}
    if frozen := network.name == FROZEN:  # a table's image size is its own network's
        shared = Layers({name: _without("image_size", layer) for name, layer in shared.items()})
    swaps, swapped = _smaller_encoders(method, row, budget, request)

    defaults = dotted(method, row.defaults_at(budget))
    layers = Layers({"paper_defaults": defaults} | shared | own)
    table_lr = budget.settings.get("lr", layers.settings().lr)
    pretrained = not (is_own(network.name) or network.name in from_scratch())
    layers.resolve("budget", partial(budget.shrink, pretrained=pretrained, usual=protocol.options))
    layers["budget"] |= swaps
    layers["optimizer"] = usual_rate(layers.settings(), asked.merged())
    layers |= asked | {"method": dict(method.requires)}
    layers.resolve("protocol", protocol.resolve)

    access = (
        Access.LOOK if request.dry_run else Access.OFFLINE if request.offline else Access.DOWNLOAD
    )
    backbone = (
        find_model(network.name)
        if is_own(network.name)
        else find_backbone(network.name, names["encoder"], access, method.needs)
    )
    unfit = why_unfit(method, backbone, protocol)
    skips = request.skips_unfit or is_own(network.name)  # which is judged once it has its data
    if unfit and not skips and (strict or not (request.encoder and frozen)):
        raise InputError(f"{unfit}. `fedshift list backbones` shows the others.")
    layers.resolve("backbone", lambda before: backbone.resolve(before.model_copy(update=names)))

    run = {"method": method.name, "dataset": table.dataset, "protocol": protocol.name}
    config = config_of(method, layers.merged() | run | {"budget": budget_name}, "setting")
    if "lora" in method.needs and not (unfit or config.lora):
        raise InputError(f"{method.name} combines LoRA's factors. Give --set lora=8.")
    chosen = {k: choice.origin for k, choice in models.items() if getattr(config, k) == choice.name}
    hyperparameters = method.settings(**config.hyperparameters)
    others = [find_pretrained(name, access) for name in method.encoders(hyperparameters)]
    reasons = [unfit, backbone.unavailable, *(other.unavailable for other in others)]
    replaced = models.values() if frozen else [network]
    substitutes = {c.intended: _without_folders(c.name) for c in replaced if c.name != c.intended}
    given = (key for key in Layers(shared | own).merged() if "." in key)
    return RowPlan(
        row=row,
        entry=entry,
        family=family,
        backbone=backbone,
        budget=budget,
        config=config,
        origins=layers.origins() | chosen,
        fingerprints=[other.fingerprint or "" for other in others]
        + _file_digests(network.name, config, hyperparameters),
        unavailable=next(filter(None, reasons), None),
        substitutes=substitutes | swapped,
        models=names,
        reported_model=(family.reported if family and not substitutes else None) or backbone.title,
        table_lr=float(layers["optimizer"].get("lr") or table_lr),
        fixed=frozenset([*asked.merged(), *method.requires, *given]),
    )


def _without(key: str, layer: Values) -> Values:
    return {other: value for other, value in layer.items() if other != key}


def _smaller_encoders(
    method: Method, row: Row, budget: Budget, request: Request
) -> tuple[Values, dict[str, str]]:
    """The budget's substitutes for the pretrained models that hyperparameters name: by key, and
    by the model that each replaces."""
    asked = request.hyperparameters(method.name)
    given = validated(method.settings, row.hyperparameters | asked, f"{method.name} hyperparameter")
    swapped = {
        name: budget.substitutes[name]
        for name in method.encoders(given)
        if name in budget.substitutes and name not in asked.values()
    }
    return dotted(method, {key: swapped[v] for key, v in given if v in list(swapped)}), swapped


def _file_digests(backbone: str, config: RunConfig, hyperparameters: Settings) -> list[str]:
    """Of the user's code and files that the row names, other than its method's."""
    if isinstance(config.partition, Path) and not config.partition.is_file():
        raise InputError(f"The partition file {config.partition} does not exist.")
    digests = [source_version("backbones", backbone)] if backbone in plugins("backbones") else []
    digests += [content_digest(v) for _, v in (*config, *hyperparameters) if isinstance(v, Path)]
    if source := partition_source(config.partition):
        digests.append(code_digest(source))
    return digests


def why_unfit(method: Method, backbone: Backbone, protocol: Protocol) -> str | None:
    lacking = set(method.needs) - backbone.offers - protocol.offers
    lacking -= {"image-labels"} if "features" in backbone.offers else set()
    if others := [other for other in PROTOCOLS.values() if lacking & other.offers]:
        needs = " and ".join(sorted(lacking & others[0].offers))
        names = " or ".join(other.name for other in others)
        raise InputError(f"{method.name} needs {needs}, and so the protocol {names}.")
    needs = " and ".join(sorted(lacking))
    why = "".join(
        dict.fromkeys(f": {backbone.lacks[n]}" for n in sorted(lacking) if n in backbone.lacks)
    )
    reason = f"{method.name} needs a backbone with {needs}, which {backbone.title} lacks{why}"
    return reason if lacking else None


def _without_folders(model: str) -> str:
    return Path(model).name if model.lower().endswith(WEIGHT_SUFFIXES) else model
