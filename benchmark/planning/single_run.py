"""A single run takes the settings of one of the suite's tables, so that both share the run."""

from benchmark.backbones.catalog import FROZEN, backbone_name
from benchmark.planning.plan import Plan, plan_table
from benchmark.planning.request import Request
from benchmark.protocols import find_protocol
from benchmark.tables.files import builtin_tables
from benchmark.tables.spec import Row, Table
from data_modules.catalog import DATASETS, dataset_class
from data_modules.errors import InputError
from data_modules.support.names import canonical

ALL_OF_THE_DATA = {"train_samples": None, "hold_out_validation": True, "corruptions": None}


def plan_run(method: str | None, dataset: str, protocol: str | None, request: Request) -> Plan:
    """Without a method, the run of the table's first row."""
    table = _table_for(dataset, protocol, method)
    method = table.rows[0].method if method is None else method
    asked = request.run_settings
    backbone = asked.get("backbone") or (FROZEN if request.encoder or "encoder" in asked else None)
    if request.encoder and backbone_name(str(backbone)) != FROZEN:
        raise InputError(f"--encoder is for the backbone '{FROZEN}', not '{backbone}'.")
    row = _row_for(table, method, backbone and backbone_name(backbone))
    table = table.model_copy(
        update={"dataset": dataset, "rows": [row], "grid": {}, "against": None}
    )
    return plan_table(table, request.model_copy(update={"seed": request.seed or 0}), True)


def _table_for(dataset: str, protocol: str | None, method: str | None) -> Table:
    """The first column on this dataset and protocol, or else the first on the protocol. A table
    that has the method comes first."""
    known = dataset_class(dataset)
    protocol = find_protocol(protocol or (known.protocol if known else "in-domain")).name
    parts = (
        part
        for table in builtin_tables().values()
        for _, part in table.parts()
        # Neither a control nor a few-shot table sets defaults.
        if table.reported or (part.protocol == table.protocol and "shots" not in part.settings)
    )
    candidates = [part for part in parts if part.protocol == protocol]
    candidates.sort(
        key=lambda part: (
            not part.reported or (method is not None and canonical(method) not in _methods_of(part))
        )
    )
    for part in candidates:
        if known and known.name in (part.dataset, DATASETS[part.dataset].stand_in):
            return part
    settings = candidates[0].settings | ALL_OF_THE_DATA
    if protocol == "natural":  # every owner, on a network that keeps their images' colour
        settings |= {"clients": None, "backbone": "cnn", "image_size": None}
    return candidates[0].model_copy(update={"settings": settings})


def _methods_of(table: Table) -> set[str]:
    return {canonical(row.method) for row in table.rows}


def _row_for(table: Table, method: str, backbone: str | None) -> Row:
    rows = [row for row in table.rows if canonical(row.method) == canonical(method)]
    for row in rows:
        if row.settings.get("backbone") == backbone:
            return row
    row = next(
        (row for row in rows if "backbone" not in row.settings),
        rows[0].model_copy(update={"settings": {}}) if rows else Row(method=method),
    )
    return row.model_copy(
        update={"settings": row.settings | ({"backbone": backbone} if backbone else {})}
    )
