"""Every method that needs no pretrained weights is trained afresh, and held to a floor.

A floor is about fifteen points under the measured mean: another CPU rounds differently, and over a
whole run that moves a score by a few points.
"""

from pathlib import Path

import pytest
import yaml

from benchmark.runs.discovery import installed_methods

HERE = Path(__file__).parent
FLOORS = yaml.safe_load((HERE / "floors.yaml").read_text())
TABLES = {
    "in-domain": HERE / "domains.yaml",
    "dirichlet": HERE / "skewed.yaml",
    "lodo": HERE / "held-out.yaml",
}
PRETRAINED = {"frozen-encoder", "text-tower", "vit"}


def test_every_method_that_needs_no_pretrained_weights_has_a_floor():
    methods = installed_methods().values()
    assert set().union(*FLOORS.values()) == {
        m.name for m in methods if not PRETRAINED & set(m.needs)
    }


@pytest.mark.gate
@pytest.mark.parametrize("protocol", TABLES)
def test_no_method_is_under_its_floor(fedshift, protocol):
    floors = FLOORS[protocol]
    runs = fedshift(f"table --json --methods {','.join(floors)}", TABLES[protocol]).json["runs"]
    means = {run["config"]["method"]: run["mean"] for run in runs if run["status"] == "done"}
    under = {
        name: (means.get(name), low) for name, low in floors.items() if means.get(name, 0) < low
    }
    assert not under, f"(measured, floor) by method: {under}"
