"""No group and no copy is on both sides of a split, under any protocol."""

from itertools import combinations, product

import numpy as np
import pytest
from PIL import Image

from benchmark.config import RunConfig, RunSettings
from benchmark.protocols import PROTOCOLS
from benchmark.protocols.revisions import revision_of
from data_modules.catalog import open_dataset
from data_modules.errors import InputError

DOMAINS, PATIENTS = ("north", "south", "west"), 90
SETTINGS = {
    "in-domain": [{}, {"clients": 6, "train_samples": 12}, {"mixed_ratio": 0.3}],
    "lodo": [{"target": "north"}, {"target": "south", "clients": 4, "train_samples": 12}],
    "global": [{"clients": 3}],
    "dirichlet": [
        {"clients": 4, "alpha": 100},
        {"clients": 12, "alpha": 0.1, "new_clients": 0.25, "train_fraction": 0.5},
        {"clients": 5, "fixed_validation": True},
        {"clients": 3, "partition": "shards", "train_samples": 40},
    ],
    "natural": [{}, {"new_clients": 0.34}],
}


def made_up(rng):
    """Rows of an image, its label, domain, patient and split; and for each patient, the first of
    those that copies tie them to. An image's red value is its patient, at any size."""
    rows = []
    for patient in range(PATIENTS):
        for _ in range(rng.integers(1, 5)):
            domain = DOMAINS[patient % 3 if rng.random() < 0.9 else rng.integers(3)]
            side = 4 + 2 * DOMAINS.index(domain)
            image = rng.integers(256, size=(side, side, 3), dtype=np.uint8)
            image[..., 0] = patient
            # The given splits mostly respect the patients.
            split = ("train", "train", "train", "val", "test")[
                patient % 5 if rng.random() < 0.9 else rng.integers(5)
            ]
            rows.append((image, patient % 2, domain, patient, split))
    family = list(range(PATIENTS))
    for row in rng.permutation(len(rows))[:8]:
        image, label, _, patient, _ = rows[row]
        _, _, domain, other, split = rows[rng.integers(len(rows))]
        rows.append((image, label, domain, other, split))
        family = [family[patient] if own == family[other] else own for own in family]
    return rows, np.array(family)


def as_manifest(folder, rows, given):
    lines = ["path,label,domain,patient_id" + ",split" * bool(given)]
    for number, (image, label, domain, patient, split) in enumerate(rows):
        Image.fromarray(image).save(name := folder / f"{number}.{('png', 'bmp')[number % 2]}")
        split = split if domain in given else "train"
        lines.append(f"{name.name},{label},{domain},{patient}" + f",{split}" * bool(given))
    (folder / "all.csv").write_text("\n".join(lines))
    return folder / "all.csv"


def as_clients(folder, rows):
    for domain, split in product(DOMAINS, ("train", "test")):
        own = [row for row in rows if row[2] == domain and (row[4] == "test") == (split == "test")]
        images, labels, _, patients, _ = zip(*own, strict=True)
        (folder / split).mkdir(exist_ok=True)
        images = [image[:4, :4] for image in images]
        np.savez(folder / split / domain, x=images, y=labels, patient_id=patients)
    return folder


def config_of(protocol, seed=0, **given):
    settings = PROTOCOLS[protocol].resolve(RunSettings(**given)).model_dump()
    return RunConfig(**settings, method="m", dataset="d", protocol=protocol, seed=seed)


def opened(path):
    (data := open_dataset(str(path))).setup()
    return data


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("given", [(), DOMAINS[:1], DOMAINS, "clients"], ids=str)
def test_no_group_or_copy_is_on_both_sides(tmp_path, seed, given):
    rows, family = made_up(np.random.default_rng(seed))
    dealt = given == "clients"
    data = opened(as_clients(tmp_path, rows) if dealt else as_manifest(tmp_path, rows, given))
    assert SETTINGS.keys() == PROTOCOLS.keys()

    def families(parts):
        return {f for part in parts if part for f in family[np.asarray(part.images)[:, 0, 0, 0]]}

    for protocol in SETTINGS if dealt else SETTINGS.keys() - {"natural"}:
        for settings in SETTINGS[protocol]:
            target = (
                {"target": f"client {settings['target']}"} if dealt and protocol == "lodo" else {}
            )
            config = config_of(protocol, seed, **settings | target)
            made = PROTOCOLS[protocol].partition(data, config)
            targets, new = made.targets.values(), made.new_clients.values()
            trained, validated, tested = sides = (
                families(made.clients.values()),
                families(target.validation for target in targets),
                families([*(target.test for target in targets), *(test for _, test in new)]),
            )
            assert trained and validated and tested, (protocol, settings)
            assert not any(a & b for a, b in combinations(sides, 2)), (protocol, settings)
            assert not families([made.public, *(train for train, _ in new)]) & tested
            assert "groups stay apart" in revision_of(data, config)


def test_with_fixed_validation_no_group_validates_on_one_seed_and_tests_on_another(tmp_path):
    rows, family = made_up(np.random.default_rng(0))
    data, validated, tested = opened(as_manifest(tmp_path, rows, ())), set(), set()
    for seed in range(6):
        config = config_of("dirichlet", seed, clients=3 + 2 * seed, fixed_validation=True)
        for target in PROTOCOLS["dirichlet"].partition(data, config).targets.values():
            validated |= set(family[target.validation.images[:, 0, 0, 0]])
            tested |= set(family[target.test.images[:, 0, 0, 0]])
    assert validated and tested and not validated & tested


def test_a_partition_that_scatters_groups_still_keeps_them_on_one_side(tmp_path):
    rows, family = made_up(np.random.default_rng(0))
    (file := tmp_path / "p.py").write_text(
        "def partition(labels, clients, rng):\n"
        "    return [range(k, len(labels), clients) for k in range(clients)]"
    )
    data = opened(as_manifest(tmp_path, rows, ()))
    made = PROTOCOLS["dirichlet"].partition(data, config_of("dirichlet", clients=4, partition=file))
    trained, tested = (
        {f for part in side for f in family[part.images[:, 0, 0, 0]]}
        for side in (made.clients.values(), [target.test for target in made.targets.values()])
    )
    assert trained and tested and not trained & tested


def test_what_gives_way_is_counted_and_what_cannot_be_kept_apart_is_refused(tmp_path):
    rows, _ = made_up(np.random.default_rng(0))
    data, lodo = opened(as_manifest(tmp_path, rows, ())), config_of("lodo", target="north")
    assert "are not trained on" in PROTOCOLS["lodo"].partition(data, lodo).notes[0]
    with pytest.raises(InputError, match="100 clients of at least 2 groups"):
        PROTOCOLS["dirichlet"].partition(data, config_of("dirichlet"))
    everywhere = [(*row[:3], number % 10, row[4]) for number, row in enumerate(rows[:-8])]
    with pytest.raises(InputError, match=r"nothing to train on.*group=domain\+COLUMN"):
        PROTOCOLS["lodo"].partition(opened(as_manifest(tmp_path, everywhere, ())), lodo)


def test_data_without_groups_keeps_its_run_ids(shapes):
    assert not any(revision_of(opened(shapes), config_of(name)) for name in PROTOCOLS)
