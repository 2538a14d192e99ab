"""The five partitions, saved ones, and a user's function."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchmark.execution.transport import packed
from benchmark.planning.plan import plan_table
from benchmark.planning.request import Request
from benchmark.planning.single_run import plan_run
from benchmark.protocols.partition_files import save
from benchmark.protocols.partitioners import PARTITIONERS
from benchmark.tables.files import find_table
from data_modules.errors import InputError
from toys import dealt_rows, striped_images

LABELS = np.arange(3000) % 10
PROTOCOLS = {"global": {}, "dirichlet": {}, "in-domain": {}, "lodo": {"target": "dim"}}


@pytest.mark.parametrize("kind", PARTITIONERS)
@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    size=st.integers(1, 400) | st.integers(1, 30_000),
    clients=st.integers(1, 40) | st.integers(1, 10_000),
    classes=st.integers(1, 30),
    k=st.integers(1, 4),
    power=st.floats(-6, 6),
    least=st.none() | st.integers(2, 5),
    seed=st.integers(0, 99),
)
@example(size=50_000, clients=10_000, classes=10, k=2, power=-2, least=None, seed=0)
@example(size=10_000, clients=10_000, classes=100, k=1, power=-6, least=None, seed=0)
def test_each_sample_is_dealt_once_or_the_request_is_impossible(
    kind, size, clients, classes, k, power, least, seed
):
    labels = np.random.default_rng(seed).geometric(3 / (classes + 3), size) % classes
    options = {"alpha": 10**power, "classes_per_client": k, "min_client_samples": least}
    present = len(np.unique(labels))
    unfit = {"classes": not k <= present <= k * clients, "shards": k * clients > size}
    if clients * (least or 1) > size or unfit.get(kind):
        with pytest.raises(InputError):
            dealt_rows(kind, labels, clients, seed, **options)
        return
    held, _ = dealt_rows(kind, labels, clients, seed, **options)
    assert len(held) == clients and min(map(len, held)) >= (least or 1)
    assert np.array_equal(np.sort(np.concatenate(held)), np.arange(size))


def counts(kind, clients=20, **options):
    held, _ = dealt_rows(kind, LABELS, clients, **options)
    return np.array([np.bincount(LABELS[rows], minlength=10) for rows in held])


def test_each_partition_has_its_own_kind_of_skew():
    assert set(counts("iid").sum(1)) == {150} and counts("iid").min() > 0
    for k in (1, 3, 10):
        assert set((counts("classes", classes_per_client=k) > 0).sum(1)) == {k}
    shards = counts("shards", classes_per_client=2)
    assert set(shards.sum(1)) == {150} and set((shards > 0).sum(1)) <= {1, 2}
    sizes = counts("quantity", alpha=0.5)
    assert sizes.sum(1).max() > 10 * sizes.sum(1).min() and sizes[sizes.sum(1).argmax()].min() > 0


def job(shapes, protocol, seed=0, **given):
    given = {"clients": 4} | PROTOCOLS.get(protocol, {}) | given
    request = Request.of({"budget": "smoke", "seed": seed, "settings": given, "device": "cpu"})
    return plan_run("fedavg", str(shapes), protocol, request).jobs[0]


def held(job):
    return [samples.numbers.tolist() for samples in job.partition().clients.values()]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_partition_works_under_each_protocol_that_deals(shapes, protocol):
    dealt = job(shapes, protocol, clients=6, partition="classes", classes_per_client=1)
    clients = dealt.partition().clients
    assert len(clients) == 6 and {len(set(s.labels)) for s in clients.values()} == {1}
    assert dealt.config.alpha is None
    assert held(job(shapes, protocol, partition="quantity")) != held(job(shapes, protocol))


def test_global_deals_the_training_split_and_scores_the_whole_test_split(shapes):
    partition = job(shapes, "global", train_samples=None, test_samples=None).partition()
    trained = [n for samples in partition.clients.values() for n in samples.numbers]
    validated = [n for target in partition.targets.values() for n in target.validation.numbers]
    assert sorted(trained + validated) == list(range(120))
    tests = [sorted(target.test.numbers) for target in partition.targets.values()]
    assert tests == [list(range(120, 150)), list(range(150, 180))]


@pytest.mark.parametrize("kind", PARTITIONERS)
def test_every_row_has_the_same_partition_and_every_seed_another(shapes, kind):
    flags = {"budget": "smoke", "dataset": shapes, "seeds": 2, "settings": {"partition": kind}}
    request = Request.of(flags | {"methods": ["fedavg", "fedlc", "median"], "device": "cpu"})
    first, *others = (
        [*map(held, row)] for row in plan_table(find_table("label-skew"), request).parts[0].jobs
    )
    assert others == [first, first] and first[0] != first[1]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_saved_partition_gives_the_same_clients(fedshift, shapes, protocol):
    given = "".join(f" --set {key}={value}" for key, value in PROTOCOLS[protocol].items())
    words = f"--protocol {protocol} --budget smoke --clients 4 --set partition=shards{given}"
    assert fedshift(f"data partition {words} --save p.json", shapes).code == 0
    loaded = job(shapes, protocol, partition="p.json")
    assert held(loaded) == held(job(shapes, protocol, partition="shards"))
    assert not loaded.partition().notes


def test_a_file_of_ones_own_says_what_it_leaves_out_and_its_content_keys_the_run(shapes, tmp_path):
    file, everything = tmp_path / "p.json", {"train_samples": None, "hold_out_validation": False}
    file.write_text(json.dumps({"clients": [[3, 1], [70, 179]]}), "utf-8-sig")
    first = job(shapes, "global", clients=2, partition=file, **everything)
    assert [sorted(first.data.stored_places[own]) for own in held(first)] == [[1, 3], [70]]
    absent, unused = first.partition().notes
    assert absent.startswith("1 samples in p.json") and "117 of 120 samples to no client" in unused
    before = first.id
    file.write_text(json.dumps({"clients": [[3], [70]]}))
    assert job(shapes, "global", clients=2, partition=file, **everything).id != before


def test_a_users_function_deals_the_rows(shapes, tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "def partition(labels, clients, rng):\n"
        "    return [(labels == c).nonzero()[0] for c in range(clients)]"
    )
    clients = job(shapes, "global", clients=3, partition=file).partition().clients
    assert [set(samples.labels) for samples in clients.values()] == [{0}, {1}, {2}]


EVERYTHING = {"train_samples": None, "hold_out_validation": False}


def labels_held(job):
    return [set(samples.labels) for samples in job.partition().clients.values()]


@pytest.mark.parametrize("name", ["p.json", "p.py"])
def test_indices_count_samples_in_the_order_that_they_were_stored(tmp_path, name):
    labels, rng = np.arange(40) % 4, np.random.default_rng(0)
    for split in ("train", "test"):
        np.savez(tmp_path / split, images=striped_images(labels, rng), labels=labels)
    clients = [list(range(label, 40, 4)) for label in range(4)]
    (file := tmp_path / name).write_text(
        RETURNS + str(clients) if name == "p.py" else json.dumps({"clients": clients})
    )
    assert labels_held(job(tmp_path, "global", partition=file, **EVERYTHING)) == [
        {0},
        {1},
        {2},
        {3},
    ]


def test_a_function_imports_what_lies_beside_it_and_that_keys_the_run(shapes, tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "import numpy as np\nfrom cut import CUT\n"
        + RETURNS
        + "np.split(np.random.permutation(len(labels)), [CUT])"
    )
    ids = set()
    for size in (10, 11):
        (tmp_path / "cut.py").write_text(f"CUT = {size}")
        ids.add((mine := job(shapes, "global", clients=2, partition=file)).id)
        assert len(held(mine)[0]) == size and held(mine) == held(mine)
    assert len(ids) == 2 and {"mine.py", "cut.py"} in map(set, packed(mine)[1].values())


@pytest.mark.parametrize("protocol", ["in-domain", "lodo", "global"])
@pytest.mark.parametrize("first_format", [False, True])
def test_a_saved_partition_gives_every_seed_its_clients(fedshift, shapes, protocol, first_format):
    made = job(shapes, protocol, seed=3, partition="shards", train_samples=20)
    if first_format:
        saved = {"fingerprint": made.data.fingerprint, "clients": held(made)}
        Path("p.json").write_text(json.dumps(saved))
    else:
        save(Path("p.json"), made.partition().dealt, made.data, made.config)
    for seed in (0, 1):
        assert held(job(shapes, protocol, seed, partition="p.json", train_samples=20)) == held(made)


RETURNS = "def partition(labels, clients, rng):\n    return "


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.json", '{"clients": [[1, 2], [2]]}', "sample 2 more than once"),
        ("p.json", '{"clients": [[1, -2]]}', "not a partition such as"),
        ("p.json", "[[1], [2]", "not a partition such as"),
        ("p.json", '{"clients": [[1], [2]], "fingerprint": "x"}', "made on other data"),
        ("p.json", json.dumps({"clients": [list(range(120))]}), "1 clients, where the run has 2"),
        ("p.json", '{"clients": [[1], [180]]}', "names the sample 180"),
        ("p.json", '{"clients": [[1], [2]], "order": "x"}', "stored in another order"),
        ("p.py", RETURNS + "[[__import__('time').time_ns() % 10**9], [0]]", "other clients each"),
        ("p.py", "x = 1", "must define partition"),
        ("p.py", RETURNS + "[labels == 0, labels > 0]", "list of row numbers"),
        ("p.py", RETURNS + "[[0], [999]]", "names the row 999"),
        ("p.py", RETURNS + "[[0], []]", "gives a client 0 samples"),
        ("p.py", RETURNS + "1 / 0", "ZeroDivisionError"),
        ("absent.json", None, "does not exist"),
        ("dirichlt", None, "give iid, dirichlet, classes"),
    ],
)
def test_a_bad_partition_is_refused_with_its_cause(shapes, tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        job(shapes, "global", clients=2, partition=tmp_path / name)


def test_a_partition_that_could_do_nothing_is_refused(shapes):
    with pytest.raises(InputError, match="each of the 2 domains has one"):
        job(shapes, "in-domain", clients=2, partition="classes")
    with pytest.raises(InputError, match=r"for the protocol .*, not natural"):
        job(shapes, "natural", partition="iid")
