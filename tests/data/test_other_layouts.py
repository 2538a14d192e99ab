"""The layouts of other projects give what the plain one does, or are refused."""

import pickle
import shutil
from itertools import product

import numpy as np
import pytest
from PIL import Image

from data_modules import femnist
from data_modules.catalog import open_dataset
from data_modules.errors import InputError
from data_modules.layouts import listing
from data_modules.problems import check_sense

DOMAINS, CLASSES = ("north", "south", "west"), ("cat", "dog")
IMAGES = list(product(DOMAINS, CLASSES, range(5)))


def split_of(number):
    return "train" if number < 3 else "test"


def write(top, path_of, images=IMAGES):
    """The same pixels for a domain, class and number, wherever `path_of` puts them."""
    for d, c, n in images:
        (path := top / path_of(d, c, n)).parent.mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng([DOMAINS.index(d), CLASSES.index(c), n])
        Image.fromarray(rng.integers(256, size=(8, 8, 3), dtype=np.uint8)).save(path)
    return top


def load(name, root=None):
    data = open_dataset(str(name), root, offline=True)
    data.setup()
    return data


def sizes(data):
    return {d: {s: len(own[s]) for s in own.splits} for d, own in data.domains.items()}


@pytest.fixture
def plain(tmp_path):
    return load(write(tmp_path / "plain", lambda d, c, n: f"{d}/{split_of(n)}/{c}/{n}.png"))


@pytest.mark.parametrize(
    "layout",
    [
        "{split}/{d}/{c}/{n}.png",
        "export/{Split}ing/{d}/{c}/{n}.png",
        "{d}/{SPLIT}_SET/{c}/{n}.png",
        "{d}/seg_{split}/images/{c}/{n}.png",
        "{d}/{c}/{split}/{n}.png",
        "{d}/{split}_images/{i:06}_{c}.png",
        "{d}/{split}/{c}.{n}.png",
    ],
)
def test_splits_and_labels_are_found_wherever_they_stand(tmp_path, plain, layout):
    def path_of(d, c, n):
        split, i = split_of(n), 2 * n + CLASSES.index(c)
        return layout.format(
            d=d, c=c, n=n, i=i, split=split, Split=split.title(), SPLIT=split.upper()
        )

    assert load(write(tmp_path / "other", path_of)).fingerprint == plain.fingerprint


def test_dassls_digits_have_ten_classes_also_as_the_published_dataset(tmp_path):
    for split, number in product(("train", "test"), range(20)):
        (folder := tmp_path / "digit/mnist" / f"{split}_images").mkdir(parents=True, exist_ok=True)
        Image.effect_noise((8, 8), 50).save(folder / f"{number:06}_{number % 10}.jpg")
    (tmp_path / "digit/Digit-Five").mkdir()
    for data in (load(tmp_path / "digit"), load("digit", tmp_path)):
        assert data.classes == list("0123456789")
        assert list(sizes(data).values()) == [{"train": 20, "test": 20}]
        assert "Labels are taken from the files' names." in check_sense(data)


@pytest.mark.parametrize(
    ("image", "name", "line"),
    [
        ("{d}/{c}/{n}.png", "{d}_{split}.txt", "{image} {k}"),
        ("{d}/{c}/{n}.png", "splits/{d}_{split}.txt", "{image}"),
        ("images/{d}/{c}/{n}.png", "splits/{d}_{split}_kfold.txt", "{d}/{c}/{n}.png {k}"),
        ("{d}/{c}/a {n}.png", "{split}_list.txt", "C:\\data\\{d}\\{c}\\a {n}.png {k}\r"),
        ("{d}/{k}{n}.png", "{split}.txt", "{image}\t{c}"),
        ("{d}/images/{k}{n}.png", "{d}/{split}.txt", "{k}{n}.png,{c}"),
    ],
)
def test_lists_give_the_splits_and_labels(tmp_path, plain, image, name, line):
    def fill(text, d, c, n):
        own = {"d": d, "c": c, "n": n, "k": CLASSES.index(c), "split": split_of(n)}
        return text.format(image=image.format(**own), **own)

    top = write(tmp_path / "other", lambda *key: fill(image, *key))
    for key in IMAGES:
        (path := top / fill(name, *key)).parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            print(fill(line, *key), file=file)
    assert load(top).fingerprint == plain.fingerprint
    (top / fill(image, *IMAGES[1])).unlink()
    with pytest.raises(InputError, match=r"lists .*1\.png, which does not exist"):
        load(top)


def test_fedbns_lists_are_used_in_a_folder_and_named_as_unused_in_the_published_dataset(tmp_path):
    names = {"north": "amazon", "south": "dslr", "cat": "bike", "dog": "mug"}
    images = [key for key in IMAGES if key[0] != "west"]
    top = write(
        tmp_path / "office_caltech_10", lambda d, c, n: f"{names[d]}/{names[c]}/{n}.png", images
    )
    for domain, split in product(("north", "south"), ("train", "test")):
        own = [(names[c], n) for d, c, n in images if (d, split_of(n)) == (domain, split) and n]
        paths = [f"office_caltech_10/{names[domain]}/{c}/{n}.png" for c, n in own]
        content = pickle.dumps((np.array(paths), [c for c, _ in own]))
        (top / f"{names[domain]}_{split}.pkl").write_bytes(content)
    assert sizes(load(top)) == {name: {"train": 4, "test": 4} for name in ("amazon", "dslr")}
    assert "4 images are in no list, and are left out." in check_sense(load(top))
    [note] = check_sense(load("office-caltech", tmp_path))
    assert "not used: amazon_test.pkl" in note and "--dataset" in note


@pytest.mark.parametrize("domains", [1, 3])
def test_train_with_val_alone_is_scored_on_val(tmp_path, domains):
    def path_of(d, c, n):
        return f"{'train' if n < 3 else 'Validation'}/{d if domains > 1 else ''}/{c}/{n}.png"

    data = load(write(tmp_path, path_of, IMAGES[: 10 * domains]))
    assert list(sizes(data).values()) == [{"train": 6, "test": 4}] * domains
    assert "The validation folder is the test split." in check_sense(data)


def test_subfolders_of_classes_are_not_taken_for_classes(tmp_path):
    data = load(write(tmp_path, lambda d, c, n: f"{split_of(n)}/{c}/patient {c}{n}/{d}.png"))
    assert (data.classes, len(data.domains)) == (list(CLASSES), 1)


def test_tiny_imagenet_is_scored_on_its_annotated_val(tmp_path):
    places = ["train/{c}/images/{c}_{d}.png", "val/images/val_{c}{d}.png", "test/images/{c}{d}.png"]
    write(tmp_path, lambda d, c, n: places[n].format(c=c, d=d), product(DOMAINS, CLASSES, range(3)))
    lines = [f"val_{c}{d}.png\t{c}\t0\t0\t7\t7\n" for d, c in product(DOMAINS[:2], CLASSES)]
    (tmp_path / "val/val_annotations.txt").write_text("".join(lines))
    data = load(tmp_path)
    assert data.classes == list(CLASSES)
    assert data.samples(tmp_path.name, "test").labels.tolist() == [0, 0, 1, 1]
    assert "The test folder has no labels, and is left out." in check_sense(data)


def test_images_without_labels_are_refused(tmp_path):
    write(tmp_path, lambda d, c, n: f"{d}/{split_of(n)}_images/{CLASSES.index(c)}{n}.png")
    with pytest.raises(InputError, match="no data with labels"):
        load(tmp_path)


@pytest.mark.parametrize("method", ["fedavg", "fedbn"])
@pytest.mark.parametrize("protocol", ["in-domain", "lodo --target south"])
def test_a_site_with_test_images_only_trains_nothing(fedshift, plain, method, protocol):
    shutil.rmtree(plain.path / "west/train")
    rows = (f"{p},{p.parent.name},{p.parts[-4]},{p.parts[-3]}\n" for p in plain.path.rglob("*.png"))
    (manifest := plain.path.parent / "sites.csv").write_text(
        "path,label,domain,split\n" + "".join(rows)
    )
    assert load(manifest).fingerprint == load(plain.path).fingerprint
    words = f"run --method {method} --protocol {protocol} --budget smoke --backbone resnet10"
    record = fedshift(f"{words} --json --dataset", manifest).json
    assert "west" not in record["data"]["train"]
    assert list(record["scores"]) == (list(DOMAINS) if protocol == "in-domain" else ["south"])
    assert (
        "would train on west"
        in fedshift("run --method fedavg --protocol dirichlet --dataset", manifest).err
    )


def test_pfllibs_clients_are_a_given_partition(fedshift, tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(2, 11, 9, 1, 16, 16))
    for (split, share), client in product({"train": 2, "test": 1}.items(), (0, 2, 10)):
        (tmp_path / "dealt" / split).mkdir(parents=True, exist_ok=True)
        count = share * (2 + client // 4)
        own = {
            "x": (pixels[share - 1, client, :count] / 127.5 - 1).astype(np.float32),
            "y": np.full(count, client),
        }
        np.savez_compressed(tmp_path / "dealt" / split / str(client), data=own)
    images = load(tmp_path / "dealt").samples("client 10", "train").images
    assert sorted(images.reshape(8, -1).tolist()) == sorted(
        pixels[1, 10, :8].reshape(8, -1).tolist()
    )
    for protocol in ("in-domain", "natural"):
        words = f"run --method local --budget smoke --dataset dealt --protocol {protocol} --json"
        assert fedshift(words).json["data"]["test"] == {
            "client 0": 2,
            "client 2": 2,
            "client 10": 4,
        }

    np.savez(tmp_path / "dealt/train/0", data={"x": print, "y": 0})
    assert "asks for builtins.print" in fedshift("data check dealt").err


def test_files_with_equal_ends_are_not_duplicates(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "DECODED_BYTES", 0)
    for label, number in product(CLASSES, range(5)):
        pixels = np.zeros((96, 96, 3), np.uint8)
        pixels[40:50] = 1 + number + 5 * CLASSES.index(label)
        (tmp_path / label).mkdir(exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / label / f"{number}.bmp")
    shutil.copy(tmp_path / "cat/0.bmp", tmp_path / "cat/copy.bmp")
    whole = load(tmp_path).whole(tmp_path.name)
    assert (len(whole), len(set(whole.groups.tolist()))) == (11, 10)


@pytest.mark.parametrize(("images", "full"), [(817_851, True), (814_277, True), (800_000, False)])
def test_both_whole_copies_of_femnist_are_full(images, full):
    def split(count):
        blank = np.broadcast_to(np.uint8(0), (count, 28, 28, 1))
        return femnist.Samples(blank, np.zeros(count, np.uint8))

    data = femnist.Femnist()
    data.domains["FEMNIST"] = {"train": split(images - 80_000), "test": split(80_000)}
    assert (data.kind == "full") == full


@pytest.mark.parametrize(
    ("layout", "on_disk", "fingerprint"),
    [
        ("{d}/{c}/{n}.png", False, "77c676b523b438d8"),
        ("{d}/{split}/{c}/{n}.png", False, "39042045f5368f50"),
        ("{d}/{val}/{c}/{n}.png", False, "96782f1aacfadc6e"),
        ("{d}/{odd}/{n}.png", False, "79952814e58c19df"),
        # The release knew these by their names and sizes, and not by their content.
        ("{d}/{c}/{n}.bmp", True, "b2c0ca431a44041c"),
    ],
)
def test_fingerprints_are_those_of_the_first_release(
    tmp_path, monkeypatch, layout, on_disk, fingerprint
):
    def path_of(d, c, n):
        odd = {"cat": "a1_2", "dog": "a11"}[c]
        return layout.format(d=d, c=c, n=n, odd=odd, split=split_of(n), val="train" if n else "val")

    monkeypatch.setattr(listing, "DECODED_BYTES", 0 if on_disk else 2**30)
    assert load(write(tmp_path, path_of)).fingerprint == fingerprint
