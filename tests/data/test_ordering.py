"""A whole copy of a published dataset gives the same runs in every layout and order."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from data_modules import cifar, published
from data_modules.catalog import open_dataset
from data_modules.photographs.base import Published
from data_modules.photographs.pacs import Pacs
from toys import markdown_rows, striped_images

CLASSES = ["airplane", "automobile", "bird"]
SIZES = {"train": 150, "test": 30}
LABELS = np.arange(180) % 3
IMAGES = np.resize(striped_images(LABELS, np.random.default_rng(0)), (180, 32, 32, 3))
IMAGES[1] = IMAGES[0]  # one image under two labels
TABLE = "table fda-meta-3b --budget paper --methods majority,local --jobs 1"
SMALL = "--set clients=3 --set rounds=1 --set participation=1"


@pytest.fixture(autouse=True)
def small_cifar(monkeypatch):
    monkeypatch.setattr(cifar, "SIZES", SIZES)


def shuffled(seed):
    rng = np.random.default_rng(seed)
    return {"train": rng.permutation(150), "test": 150 + rng.permutation(30)}


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)


def as_folders(root):
    for split, rows in shuffled(1).items():
        for number, row in enumerate(rows):
            save(root / "cifar10" / split / CLASSES[LABELS[row]] / f"{number}.png", IMAGES[row])
    return root


def as_torchvisions(root):
    (folder := root / "cifar-10-batches-py").mkdir(parents=True)
    (folder / "batches.meta").write_bytes(pickle.dumps({"label_names": CLASSES}, 2))
    for split, rows in shuffled(2).items():
        names = cifar.Cifar10.members[split]
        for name, part in zip(names, np.split(rows, len(names)), strict=True):
            planes = IMAGES[part].transpose(0, 3, 1, 2).reshape(len(part), -1)
            batch = {"data": planes, "labels": LABELS[part].tolist()}
            (folder / name).write_bytes(pickle.dumps(batch, 4))
    return root


def as_arrays(root, images=IMAGES):
    (root / "cifar10").mkdir(parents=True)
    for split, rows in shuffled(3).items():
        arrays = {"images": images[rows], "labels": LABELS[rows], "class_names": CLASSES}
        np.savez(root / "cifar10" / split, **arrays)
    return root


def opened(name, root):
    data = open_dataset(name, root, offline=True)
    data.setup()
    return data


def test_every_layout_of_cifar_has_one_fingerprint_and_keeps_its_labels(tmp_path):
    layouts = (as_folders, as_torchvisions, as_arrays)
    copies = [opened("cifar10", write(tmp_path / write.__name__)) for write in layouts]
    assert len({data.fingerprint for data in copies}) == 1
    assert len({data.earlier_readings()[0].fingerprint for data in copies}) == 3
    train = copies[0].samples("CIFAR-10", "train")
    assert sorted(zip(map(bytes, train.images), train.labels, strict=True)) == sorted(
        zip(map(bytes, IMAGES[:150]), LABELS[:150], strict=True)
    )


def test_a_whole_copy_remembers_the_order_that_it_was_stored_in(tmp_path):
    data = opened("cifar10", as_torchvisions(tmp_path))
    whole, stored = data.whole("CIFAR-10"), np.concatenate(list(shuffled(2).values()))
    assert np.array_equal(whole.images, IMAGES[stored[data.stored_places[whole.numbers]]])


def test_one_other_pixel_is_other_data(tmp_path):
    (changed := IMAGES.copy())[7, 0, 0, 0] ^= 1
    roots = as_arrays(tmp_path / "same"), as_arrays(tmp_path / "changed", changed)
    assert len({opened("cifar10", root).fingerprint for root in roots}) == 2


def test_pacs_does_not_depend_on_the_names_of_its_files_or_class_folders(tmp_path, monkeypatch):
    monkeypatch.setattr(Pacs, "published", dict.fromkeys(Pacs.published, Published(30)))
    monkeypatch.setattr(Pacs, "least_side", 32)
    for row in range(120):
        domain, label = Pacs.domain_names[row // 30], LABELS[row]
        save(tmp_path / f"a/pacs/{domain}/{Pacs.published_classes[label]}/{row}.png", IMAGES[row])
        save(tmp_path / f"b/kfold/{domain.lower()}/{label}/{999 - row}.bmp", IMAGES[row])
    first, second = (opened("pacs", tmp_path / name) for name in "ab")
    assert first.kind == "full" and first.fingerprint == second.fingerprint


def test_another_layout_takes_the_published_runs_though_other_datasets_are_absent(fedshift):
    made = fedshift(f"{TABLE} {SMALL} --data-root", as_folders(Path("ours")))
    assert fedshift("publish fda-meta-3b").code == made.code == 0
    taken = fedshift(f"{TABLE} {SMALL} --out again --data-root", as_torchvisions(Path("theirs")))
    assert "Runs reused from results/: 4" in taken.err and "Nothing to train" in taken.err
    [_, local] = markdown_rows(taken.out)
    assert local == markdown_rows(made.out)[1] and local["CIFAR100 Dir(0.1)"].startswith("not run")


def test_a_run_that_was_stored_on_unsorted_data_is_still_exported(fedshift, monkeypatch):
    root = as_arrays(Path("data"))
    with monkeypatch.context() as unsorted:
        unsorted.setattr(published, "in_content_order", lambda domain, *_: domain)
        words = f"run --method fedavg-ft --dataset cifar10 --budget smoke {SMALL} --json"
        record = fedshift(f"{words} --data-root", root).json
    assert record["data"]["fingerprint"] != opened("cifar10", root).fingerprint
    assert len(fedshift("export --json --data-root", root, record["id"]).json["files"]) == 3
