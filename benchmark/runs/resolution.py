"""A row's settings. Later layers win: table, column, row, budget, --set, the method's own needs."""

from dataclasses import dataclass
from typing import Any

from benchmark.backbones.backbone import Backbone
from benchmark.backbones.catalog import FROZEN, backbone_name, find_backbone
from benchmark.config import RunSettings, validated
from benchmark.protocols import find_protocol
from benchmark.runs.discovery import Found, find_method
from benchmark.runs.request import Request
from benchmark.tables.spec import Row, Table
from data_modules.errors import InputError


@dataclass(frozen=True)
class Resolved:
    label: str
    found: Found
    backbone: Backbone
    settings: dict[str, Any]


def resolve(table: Table, row: Row, budget: str, request: Request) -> Resolved:
    found, protocol = find_method(row.method), find_protocol(table.protocol)
    method, asked = found.method, request.settings()
    own_backbone = row.settings.get("backbone") or method.backbone
    name = own_backbone or asked.get("backbone") or table.settings.get("backbone")
    name = backbone_name(name or RunSettings().backbone)
    # A table's image size is its own network's, and not an encoder's.
    shared = table.settings | ({"image_size": None} if name == FROZEN else {})
    settings = protocol.resolve(validated(RunSettings, shared | row.settings, "setting"))
    settings = table.budget(budget).shrink(settings, name == FROZEN)
    last = asked | dict(method.requires) | {"backbone": name}
    settings = protocol.resolve(validated(RunSettings, settings.model_dump() | last, "setting"))

    offline = request.offline or request.dry_run
    backbone = find_backbone(name, request.encoder or settings.encoder, offline)
    if lacking := sorted(set(method.needs) - backbone.offers):
        raise InputError(
            f"{method.name} needs a backbone with {' and '.join(lacking)}, which {name} lacks. "
            "`fedshift list backbones` shows the others."
        )
    given = row.hyperparameters | request.hyperparameters(method.name)
    hyperparameters = validated(method.settings, given, f"{method.name} hyperparameter")
    resolved = backbone.resolve(settings).model_dump()
    resolved |= {"method": method.name, "hyperparameters": hyperparameters.model_dump(mode="json")}
    resolved |= {"protocol": protocol.name, "budget": budget}
    return Resolved(row.label or method.title or method.name, found, backbone, resolved)
