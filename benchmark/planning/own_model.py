"""A row on a user's model, once the data says how many classes the model has."""

from dataclasses import replace

from benchmark.backbones.own.backbone import OwnModel
from benchmark.planning.module_rule import on_rule
from benchmark.planning.row_plan import RowPlan, why_unfit
from benchmark.protocols import PROTOCOLS
from data_modules.base import DomainDataModule
from data_modules.errors import InputError

LEAST_SIZE, MOST_SIZE = 16, 1024


def on_own_model(row: RowPlan, data: DomainDataModule, strict: bool) -> RowPlan:
    """Unless `strict`, a method that the model cannot serve is not run, not refused."""
    if not isinstance(row.backbone, OwnModel) or not data.domains:
        return row
    usual = data.as_given or row.backbone.usual
    size = usual.size if data.as_given and "image_size" not in row.fixed else row.config.image_size
    size = min(max(size or usual.size, LEAST_SIZE), MOST_SIZE)
    model = row.backbone.fitted(len(data.classes), replace(usual, size=size))
    if model.usual.size != row.config.image_size:
        row = row.with_layer("backbone", {"image_size": model.usual.size})
    unfit = why_unfit(row.method, model, PROTOCOLS[row.config.protocol])
    row = replace(row, backbone=model, unavailable=unfit or row.unavailable)
    row = on_rule(row, model, len(data.classes))
    if strict and row.unavailable:
        raise InputError(f"{row.unavailable}.")
    return row
