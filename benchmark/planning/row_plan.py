"""A table's row, resolved: its method, its model and every setting."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from benchmark.backbones.backbone import Backbone
from benchmark.backbones.catalog import FROZEN, find_backbone
from benchmark.backbones.pretrained.catalog import WEIGHT_SUFFIXES, find_pretrained
from benchmark.backbones.pretrained.encoder import Access
from benchmark.config import RunConfig, Settings, validated
from benchmark.federation import Method
from benchmark.federation.hooks import refuse_unused_hooks
from benchmark.planning.request import Request
from benchmark.planning.rows import Point
from benchmark.planning.settings import Layer, Origins, file_layers, last_value, layers_of, merged
from benchmark.protocols import PROTOCOLS, Protocol, find_protocol
from benchmark.records.record import EDITED
from benchmark.registry.methods import MethodEntry, find_method
from benchmark.registry.partition_source import partition_source
from benchmark.registry.source_files import code_digest
from benchmark.tables.budgets import Budget
from benchmark.tables.spec import Column, Family, Row, Table, merged_keys
from data_modules.errors import InputError
from data_modules.support.files import content_digest
from data_modules.support.plugins import plugins, source_version

CENTRALIZED = "Centralized: the data is pooled"


@dataclass(frozen=True)
class RowPlan:
    row: Row
    point: Point | None
    entry: MethodEntry
    family: Family | None
    backbone: Backbone
    budget: Budget
    config: RunConfig
    origins: Origins
    fingerprints: list[str]
    """Of the other files and pretrained models that it reads."""
    unavailable: str | None
    """Why it cannot be run."""
    substitutes: dict[str, str]
    """The table's pretrained models that it does not get, and what it gets instead."""
    reported_model: str
    models: tuple[str, str | None]
    """Its backbone and encoder, as they were asked for."""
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
    def heading(self) -> str | None:
        if self.method.centralized and not (self.family and "centralized" in self.family.takes):
            return CENTRALIZED
        return self.family.title if self.family else None

    @property
    def caveat(self) -> str | None:
        own = self.method.caveat(self.method.settings(**self.config.hyperparameters))
        return ", ".join(filter(None, [own, EDITED * self.entry.is_edited])) or None

    def with_layer(self, name: str, values: dict[str, Any]) -> Self:
        """`values` are by a setting's name, or by METHOD.KEY."""
        dotted = {key.rpartition(".")[2]: value for key, value in values.items() if "." in key}
        checked = validated(self.method.settings, self.config.hyperparameters | dotted, name)
        config = self.config.model_dump() | {k: v for k, v in values.items() if "." not in k}
        config["hyperparameters"] = checked.model_dump(mode="json")
        origins = self.origins | dict.fromkeys(values, name)
        return replace(self, config=validated(RunConfig, config, name), origins=origins)


def plan_row(
    table: Table,
    column: Column | None,
    row: Row,
    point: Point | None,
    budget_name: str,
    request: Request,
    strict: bool,
) -> RowPlan:
    """Unless `strict`, a method that the user's encoder cannot serve is not run, not refused."""
    entry, protocol = find_method(row.method), find_protocol(table.protocol)
    method = entry.method
    refuse_unused_hooks(method.client, method.name)
    family = table.family_of(row, [*method.needs, *["centralized"] * method.centralized])
    budgets = merged_keys(table.budgets, merged_keys(family.budgets if family else {}, row.budgets))
    budget = table.model_copy(update={"budgets": budgets}).budget(budget_name)
    if request.papers_values:
        budget = budget.with_the_tables_optimizer()

    files = file_layers(table, column, family, row, method)
    layers, substitutes = layers_of(table, files, row, method, budget, request)
    asked, _ = merged(layers)
    access = (
        Access.LOOK if request.dry_run else Access.OFFLINE if request.offline else Access.DOWNLOAD
    )
    backbone = find_backbone(asked.backbone, asked.encoder, access, "pixels" in method.needs)
    unfit = _unfit(method, backbone, protocol)
    if unfit and (strict or not (request.encoder and asked.backbone == FROZEN)):
        raise InputError(f"{unfit}. `fedshift list backbones` shows the others.")
    settings, origins = merged([*layers, Layer("backbone", backbone.resolve)])

    hyperparameters, set_by, swapped = _hyperparameters(method, row, budget, request)
    others = [find_pretrained(name, access) for name in method.encoders(hyperparameters)]
    fingerprints = [other.fingerprint or "" for other in others]
    if asked.backbone in plugins("backbones"):
        fingerprints.append(source_version("backbones", asked.backbone))
    if isinstance(asked.partition, Path) and not asked.partition.is_file():
        raise InputError(f"The partition file {asked.partition} does not exist.")
    fingerprints += [
        content_digest(v) for _, v in (*asked, *hyperparameters) if isinstance(v, Path)
    ]
    if source := partition_source(asked.partition):
        fingerprints.append(code_digest(source))
    reasons = [unfit, backbone.unavailable, *(other.unavailable for other in others)]
    rates = [*files[0], *files[1], Layer("budget", budget.settings)]
    rates += [layer for layer in layers if layer.name == "optimizer"]
    return RowPlan(
        row=row,
        point=point,
        entry=entry,
        family=family,
        backbone=backbone,
        budget=budget,
        config=RunConfig(
            **settings.model_dump(),
            method=method.name,
            dataset=table.dataset,
            protocol=protocol.name,
            budget=budget_name,
            hyperparameters=hyperparameters.model_dump(mode="json"),
        ),
        origins=origins | set_by,
        fingerprints=fingerprints,
        unavailable=next(filter(None, reasons), None),
        substitutes={name: _without_folders(m) for name, m in substitutes.items()} | swapped,
        reported_model=(None if substitutes or not family else family.reported) or backbone.title,
        models=(asked.backbone, asked.encoder),
        table_lr=float(last_value("lr", rates)),
        fixed=frozenset([*request.run_settings, *row.fixed, *method.requires, *set_by]),
    )


def _hyperparameters(
    method: Method, row: Row, budget: Budget, request: Request
) -> tuple[Settings, Origins, dict[str, str]]:
    """With their origins, and the pretrained models among them that the budget replaces."""
    asked = request.hyperparameters(method.name)
    given = validated(method.settings, row.hyperparameters | asked, f"{method.name} hyperparameter")
    swapped = {
        name: budget.substitutes[name]
        for name in method.encoders(given)
        if name in budget.substitutes and name not in asked.values()
    }
    swaps = {key: swapped[value] for key, value in given if value in list(swapped)}
    layers = {"row": row.hyperparameters, "--set": asked, "budget": swaps}
    origins = {f"{method.name}.{key}": name for name, keys in layers.items() for key in keys}
    return given.model_copy(update=swaps), origins, swapped


def _unfit(method: Method, backbone: Backbone, protocol: Protocol) -> str | None:
    lacking = set(method.needs) - backbone.offers - protocol.offers
    if others := [other for other in PROTOCOLS.values() if lacking & other.offers]:
        needs = " and ".join(sorted(lacking & others[0].offers))
        names = " or ".join(other.name for other in others)
        raise InputError(f"{method.name} needs {needs}, and so the protocol {names}.")
    if needs := " and ".join(sorted(lacking)):
        return f"{method.name} needs a backbone with {needs}, which {backbone.title} lacks"
    return None


def _without_folders(model: str) -> str:
    return Path(model).name if model.lower().endswith(WEIGHT_SUFFIXES) else model
