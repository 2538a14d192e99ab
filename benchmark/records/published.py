"""The runs that ship in results/."""

from benchmark.faults import HOME
from benchmark.records.store import RecordStore

STORE = RecordStore(HOME / "results")
"""A record there has the id of a run only if its settings, data and revisions are the same."""
