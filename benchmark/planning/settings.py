"""A row's settings are an ordered list of layers, of which the later ones win."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from benchmark.backbones.catalog import FROZEN, backbone_name, from_scratch
from benchmark.config import RunSettings, validated
from benchmark.federation import Method
from benchmark.planning.request import Request
from benchmark.protocols import find_protocol
from benchmark.tables.budgets import Budget
from benchmark.tables.spec import Column, Family, Row, Table, entry_for

USUAL_RATES = {"sgd": 0.01, "adam": 0.001, "adamw": 0.001}
Origins = dict[str, str]
"""The name of the layer that set each value. A value that is not here is the default."""


class Layer(NamedTuple):
    name: str
    values: Mapping[str, Any] | Callable[[RunSettings], RunSettings]
    """A function sees the layers before it, and sets only what it changes."""


def merged(layers: list[Layer]) -> tuple[RunSettings, Origins]:
    values: dict[str, Any] = {}
    origins: Origins = {}
    for name, layer in layers:
        if callable(layer):
            before = validated(RunSettings, values, "setting")
            layer = {key: value for key, value in layer(before) if value != getattr(before, key)}
        values |= layer
        origins |= dict.fromkeys(layer, name)
    return validated(RunSettings, values, "setting"), origins


def file_layers(
    table: Table, column: Column | None, family: Family | None, row: Row, method: Method
) -> tuple[list[Layer], list[Layer]]:
    """What the table's file gives all its rows, and what it gives this one."""
    shared = [
        Layer("dataset_settings", entry_for(table.dataset, table.dataset_settings)),
        Layer("table", table.settings),
        Layer("column", column.settings if column else {}),
    ]
    particular = [
        Layer("method", {"backbone": method.backbone} if method.backbone else {}),
        Layer("family", family.settings if family else {}),
        Layer("method_settings", entry_for(method.name, table.method_settings)),
        Layer("row", row.settings),
    ]
    return shared, particular


def layers_of(
    table: Table,
    files: tuple[list[Layer], list[Layer]],
    row: Row,
    method: Method,
    budget: Budget,
    request: Request,
) -> tuple[list[Layer], dict[str, str]]:
    """All but the backbone's layer and the tuned values, which need the model and the data; and
    for each of the table's pretrained models that the row does not get, its substitute."""
    (shared, particular), protocol = files, find_protocol(table.protocol)
    asked = [Layer("--set", request.run_settings), Layer("fixed", row.fixed)]

    given = _last("backbone", shared + particular) or ("default", RunSettings().backbone)
    intended, chosen = backbone_name(given[1]), _last("backbone", asked)
    if chosen and (not _last("backbone", particular) or backbone_name(chosen[1]) == intended):
        backbone = chosen[0], backbone_name(chosen[1])
    else:  # a row keeps a backbone that it names itself
        backbone = _substituted(given[0], intended, budget)

    layers = [
        *shared,
        # A table's image size is its own network's, and not an encoder's.
        Layer("backbone", {"image_size": None} if backbone[1] == FROZEN else {}),
        *particular,
        Layer("protocol", protocol.resolve),
        Layer("budget", partial(budget.shrink, pretrained=backbone[1] not in from_scratch())),
    ]
    settings, origins = merged(layers)
    usual = settings.encoder or "clip"
    encoder = _last("encoder", [*asked, Layer("--encoder", {"encoder": request.encoder})])
    encoder = encoder or _substituted(origins.get("encoder", "default"), usual, budget)
    layers += [
        Layer("optimizer", _usual_rate(settings, _last("optimizer", asked))),
        *asked,
        Layer("method", method.requires),
        Layer(backbone[0], {"backbone": backbone[1]}),
        Layer(encoder[0], {"encoder": encoder[1]}),
        Layer("protocol", protocol.resolve),
    ]
    models = {intended: backbone[1]} | ({usual: encoder[1]} if backbone[1] == FROZEN else {})
    return layers, {theirs: ours for theirs, ours in models.items() if theirs != ours}


def _usual_rate(settings: RunSettings, asked: tuple[str, Any] | None) -> dict[str, float]:
    """A table's rate is for its own optimiser, and one that suits SGD leaves Adam at chance."""
    own = USUAL_RATES[settings.optimizer or "sgd"]
    usual = USUAL_RATES.get(str(asked[1]), own) if asked else own
    return {} if usual == own else {"lr": usual}


def last_value(key: str, layers: list[Layer]) -> Any:
    return (_last(key, layers) or ("default", getattr(RunSettings(), key)))[1]


def _last(key: str, layers: list[Layer]) -> tuple[str, Any] | None:
    """The last layer that gives the key a value, and that value."""
    given = ((name, v.get(key)) for name, v in reversed(layers) if not callable(v))
    return next(((name, value) for name, value in given if value), None)


def _substituted(origin: str, model: str, budget: Budget) -> tuple[str, str]:
    return ("budget", budget.substitutes[model]) if model in budget.substitutes else (origin, model)
