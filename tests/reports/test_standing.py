"""Which tables are ranked, what they cost, and where they are published."""

import re
from pathlib import Path

import pytest

from benchmark.records import published
from benchmark.records.store import RecordStore
from benchmark.reports import costs
from benchmark.reports.consistency import stale_pages
from benchmark.reports.leaderboard.standing import BENCHMARK, CONTROL, PREVIEW, standings
from benchmark.reports.places import MARKER
from benchmark.reports.summary import all_tables, summarise
from made_up import MemoryStore, made_up_table

MEANS = {"fedavg": [60, 61, 62], "mine": [70, 71, 72]}
TUNED = {"budget": "cpu", "reduced": True, "searches": ["the best of 8 trials"]}


def table(means=MEANS, **keys):
    layout = made_up_table(store := MemoryStore(), means, **keys)
    return layout, summarise(layout, store)


def standing(means=MEANS, **keys):
    [found] = standings([table(means, **keys)]).values()
    return found


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"means": {"fedavg": [20, 21, 22], "mine": [30, 31, 32]}},  # a hard task, at full size
        TUNED | {"kind": "sample"},
        TUNED | {"kind": "custom", "users_file": True, "variant": ["--tuned mine.json"]},
        {"budget": "cpu", "reduced": True, "papers_values": True, "variant": ["--tuned none"]},
    ],
)
def test_a_table_that_meets_the_rule_is_ranked(keys):
    found = standing(**keys)
    assert found.kind == BENCHMARK and len(found.rankings[0].lines) == 2


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"kind": "stand-in"}, "stand-in data"),
        ({"configs": {name: {"encoder": "tiny-clip"} for name in MEANS}}, "stand-in weights"),
        ({"budget": "cpu", "reduced": True}, "neither the paper's values nor equal tuning"),
        (TUNED | {"variant": ["--set lr=1"]}, "neither the paper's values nor equal tuning"),
        ({"means": {"fedavg": [60, 61], "mine": [70, 71]}}, "fewer than 3 seeds"),
        ({"means": {"a": [60, 61, 62], "b": [70, 71, 72]}}, "no plain row to compare with"),
        (TUNED | {"means": MEANS | {"fedavg": [48, 49, 50]}}, "fedavg learned too little"),
        ({"means": MEANS | {"fedavg": [1, 60, 60]}}, "fedavg learned too little"),
        ({"means": {"fedavg": [60, 61, 62]}}, "no two methods to compare"),
    ],
)
def test_any_other_is_a_preview_that_says_why(keys, reason):
    found = standing(**keys)
    assert (found.kind, found.rankings, found.reasons) == (PREVIEW, [], [reason])


def test_a_row_that_falls_short_has_no_place():
    layout, lines = table({"once": [90], "untuned": [80] * 3, "old": [80] * 3} | MEANS)
    lines[1].row.untuned = lines[2].row.outdated = True
    [ranking] = standings([(layout, lines)])["table"].rankings
    assert [line.label for line in ranking.lines] == list(MEANS)


def test_a_benchmark_is_ranked_once_and_a_control_never():
    small, large = table(id="small", table="t", **TUNED), table(id="large", table="t")
    part = large[0].model_copy(update={"id": "part", "table": "other"}), large[1]
    found = standings([small, large, part, table(id="t-controls")])
    assert [one.kind for one in found.values()] == [PREVIEW, BENCHMARK, PREVIEW, CONTROL]
    assert found["small"].reasons == found["part"].reasons == ["large is ranked in its place"]


def test_costs_are_of_a_whole_run_and_an_uncounted_one_has_no_computation(monkeypatch):
    configs = {"fedavg": {"rounds": 10}, "mine": {"rounds": 5}}
    _, (plain, mine, other) = table(MEANS | {"other": [50] * 3}, configs=configs)
    counts = {"table0s0": [10, 10], "table1s0": [10, 35]}
    monkeypatch.setattr(costs, "flops_by_round", lambda: counts)
    for record in mine.records:
        record.bytes_up += 3 * 2**20
    assert costs.cost_of(mine, plain, 2) == costs.Cost(6, 2, (10 + 4 * 35) / 100)
    assert costs.cost_of(other, plain, 2) == costs.Cost(3, 1, None)


def test_publishing_puts_each_table_with_its_paper_or_among_the_studies(fedshift):
    runs, results = RecordStore(Path("runs")), Path("results")
    made_up_table(runs, MEANS, id="mnist-privacy", title="Privacy. At several budgets")
    made_up_table(runs, {"NIW": [74, 75, 76], "Random": [70] * 3}, id="named", table="fedpte-9")
    results.mkdir()
    (results / MARKER).touch()
    pages = fedshift("publish mnist-privacy named").out.split()
    assert pages == ["results/studies/mnist-privacy.md", "results/fedpte/named.md"]
    assert {path.name for path in results.glob("*.md")} == {"README.md", "audit.md"}
    assert not stale_pages(RecordStore(results))
    readme, paper = ((results / f).read_text("utf-8") for f in ("README.md", "fedpte/README.md"))
    assert re.findall(r"## \[(.*)\]", readme) == ["Privacy: Digit, 2 clients"]
    assert "(main claim)" in re.search("### .*", paper)[0] and "**Supported.**" in paper
    assert "A preview: no plain row" in paper.partition("## Previews")[2]


def test_the_published_digit_benchmark_is_ranked_once_with_personal_models_apart():
    found = standings(all_tables(published.STORE))
    for covered in ("fedpte-1-overnight", "fedpte-1"):
        assert found[covered].reasons == ["domain-shift is ranked in its place"]
    shared, personal = ({x.row.method for x in r.lines} for r in found["domain-shift"].rankings)
    assert {"fedavg", "feddap"} < shared and {"local", "fedtgp"} < personal - shared
