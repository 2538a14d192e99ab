"""A table's figure must be one that its runs can give."""

from benchmark.planning.part import Part, cells
from benchmark.tables.spec import Figure
from data_modules.errors import InputError


def require_drawable(figure: Figure | None, parts: list[Part]) -> None:
    running = cells(parts)
    if not running or parts[0].rows[0].point:  # a grid has a figure of its own
        return
    configs = [row.config for row, _ in running]
    first = [row.config for row, part in running if row is part.rows[0]]
    if figure == "features" and not any(config.snapshots for config in configs):
        lacking = "the setting snapshots, as in --set snapshots=5"
    elif figure == "partition" and not any(c.alpha and c.protocol == "in-domain" for c in first):
        lacking = "the protocol in-domain and an alpha. `fedshift data partition` draws any other"
    elif figure == "grid":
        lacking = "a grid, as in --grid lr=0.01,0.1"
    else:
        return
    raise InputError(f"The figure '{figure}' needs {lacking}.")
