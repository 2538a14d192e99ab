"""What tells of groups, labels and splits is used, or the command stops and names the flag."""

import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from data_modules.catalog import open_dataset
from data_modules.errors import InputError
from data_modules.layouts import listing
from data_modules.problems import check_sense

SCANS = [
    {"d": domain, "c": "ab"[number % 2], "p": f"{domain}{number}", "n": 10 * k + number, "s": shot}
    for (k, domain), number, shot in product(enumerate(("north", "south")), range(10), range(2))
]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, *key, side=8):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(key).integers(256, size=(side, side, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(path)


def write(layout, scans=SCANS):
    for scan in scans:
        save(layout.format(**scan), scan["n"], scan["s"])
    return layout.partition("/")[0]


def table(name, header, row, scans=SCANS):
    lines = (row(scan) if callable(row) else row.format(**scan) for scan in scans)
    Path(name).write_text("\n".join([header, *lines]))
    return name


def load(path, **read):
    (data := open_dataset(str(path), read=read)).setup()
    return data


def sizes(data):
    [domain] = data.domains.values()
    return {split: domain.size(split) for split in domain.splits}


@pytest.fixture
def by_patient():
    """The fingerprint of the split that keeps patients together."""
    write("flat/{n}-{s}.png")
    data = load(table("groups.csv", "path,label,domain,group", "flat/{n}-{s}.png,{c},{d},{p}"))
    assert data.fingerprint != load("groups.csv", group="none").fingerprint
    return data.fingerprint


@pytest.mark.parametrize(
    "header",
    [
        "path,label,domain,patient_id",
        "Image Index,Finding Labels,Hospital,Patient ID",
        "filename,y,site,subject",
        "file,dx,center,lesion_id",
        "where,class,client,StudyInstanceUID",
    ],
)
def test_columns_are_known_by_their_usual_names(by_patient, header):
    assert load(table("m.csv", header, "flat/{n}-{s}.png,{c},{d},{p}")).fingerprint == by_patient


@pytest.mark.parametrize("column", ["mouse", "Fallnummer", "study"])
def test_a_column_that_may_be_a_group_is_asked_about(by_patient, column):
    table("m.csv", f"path,label,domain,age,{column}", "flat/{n}-{s}.png,{c},{d},{n},{p}")
    with pytest.raises(InputError, match=f"--read group={column}"):
        load("m.csv")
    assert load("m.csv", group=column).fingerprint == by_patient
    assert not load("m.csv", group="none").has_groups


def test_groups_may_be_numbered_within_a_domain_or_given_by_two_columns(by_patient):
    table(
        "m.csv",
        "path,label,domain,nr",
        lambda s: "flat/{n}-{s}.png,{c},{d},".format(**s) + s["p"][-1],
    )
    assert load("m.csv", group="domain+nr").fingerprint == by_patient
    table(
        "m.csv",
        "path,label,domain,patient,case_id",
        lambda s: (
            "flat/{n}-{s}.png,{c},{d},".format(**s)
            + (f"{s['p']},NA" if s["n"] < 9 else f",{s['p']}")
        ),
    )
    assert load("m.csv").fingerprint == by_patient


@pytest.mark.parametrize(
    ("layout", "read"),
    [
        ("x/{d}/{c}/patient_{n}/{s}.png", {}),
        ("x/{d}/{c}/sub-{n}/visit {s}/1.png", {}),
        ("x/{d}/{c}/person{n}_scan_{s}.png", {}),
        ("x/{d}/{c}/{p}/{s}.png", {"group": "folder"}),
        ("x/export/{d}/{c}/images/{n}/{s}.png", {"group": "folder"}),
        ("x/{d}/{p}/{c}/{s}.png", {"folders": "domain/group/class"}),
        ("x/patient{n}/{d}/{c}/{s}.png", {"folders": "group/domain/class"}),
    ],
)
def test_a_folder_level_that_may_be_a_group_is_one_or_is_asked_about(by_patient, layout, read):
    write(layout)
    if read:
        with pytest.raises(InputError, match=f"--read {next(iter(read))}="):
            load("x")
    assert load("x", **read).fingerprint == by_patient


@pytest.mark.parametrize(
    ("layout", "levels"),
    [("x/{c}/{p}/{s}.png", "class/group"), ("x/{p}/{c}/{s}.png", "group/class")],
)
def test_patients_are_not_taken_for_classes_or_domains(layout, levels):
    with pytest.raises(InputError, match=f"--read folders={levels}"):
        load(write(layout))
    data = load("x", folders=levels)
    assert data.classes == ["a", "b"] and len(set(data.whole("x").groups)) == 20


def test_patients_with_masks_are_groups_too():
    write("x/patient{n}/images/{s}.png")
    for scan in SCANS:
        (path := Path("x/patient{n}/masks/{s}.png".format(**scan))).parent.mkdir(exist_ok=True)
        Image.fromarray(np.eye(8, dtype=bool)).save(path)
    with pytest.raises(InputError, match="--read folders="):
        load("x")
    data = load("x", folders="group")
    assert data.dense and len(set(data.whole("x").groups)) == 20


def test_folders_in_a_manifests_paths_are_asked_about_too(by_patient):
    write("x/{p}/{s}.png")
    table("m.csv", "path,label,domain", "x/{p}/{s}.png,{c},{d}")
    with pytest.raises(InputError, match="--read group=folder"):
        load("m.csv")
    assert load("m.csv", group="folder").fingerprint == by_patient


@pytest.mark.parametrize("on_disk", [False, True])
def test_copies_are_found_at_any_size_and_in_any_format(monkeypatch, on_disk):
    monkeypatch.setattr(listing, "DECODED_BYTES", 5000 if on_disk else 2**30)
    for (k, label), number in product(enumerate("ab"), range(7)):
        save(f"x/south/{label}/{number}.png", k, number, side=12)
        if number < 5:
            save(f"x/north/{label}/{number}.png", k, number, 1)
            save(f"x/south/{label}/copy{number}.bmp", k, number, 1)
    data = load("x")
    north, south = (set(data.whole(domain).groups) for domain in data.domains)
    assert len(north & south) == 10 and bool(data.domains["south"].side) == on_disk


@pytest.mark.parametrize(
    "mask", ["{c}/{n} ({s})_mask.png", "{c}/mask_{n} ({s}).png", "{c}/masks/{n} ({s}).png"]
)
def test_masks_among_the_images_are_left_out_or_are_the_labels(mask):
    plain = load(write("x/{c}/{n} ({s}).png")).fingerprint
    for scan in SCANS:
        (path := Path("x", mask.format(**scan))).parent.mkdir(exist_ok=True)
        Image.fromarray(np.eye(8, dtype=bool)).save(path)
    assert load("x").fingerprint == plain and "40 masks" in check_sense(load("x"))[0]
    assert not load("x").problems()
    assert load("x", masks="labels", group="none").dense
    assert sum(sizes(load("x", masks="images")).values()) == 80
    shutil.rmtree("x/b")
    assert load("x/a").dense


BIRDS = [
    {"n": n, "s": 0, "k": n // 6, "y": n // 12, "t": (0, 0, 1, 2, 2, 2)[n % 6]} for n in range(24)
]


def test_metadata_beside_the_images_gives_labels_and_splits():
    write("x/00{k}.Bird/bird_{n}.jpg", BIRDS)
    row = "{n},00{k}.Bird/bird_{n}.jpg,{y},{t},{s}"
    table("x/metadata.csv", "img_id,img_filename,y,split,place", row, BIRDS)
    assert (load("x").classes, sizes(load("x"))) == (["0", "1"], {"train": 8, "val": 4, "test": 12})
    assert len(load("x", table="none").classes) == 4
    assert sizes(load("x", split="none", group="none")) == {"train": 20, "test": 4}

    table("x/metadata.csv", "image_id,species,fold", "bird_{n},{y},{t}", BIRDS)
    for read, asked in (({}, "--read test=VALUE"), ({"test": "1"}, "--read label=COLUMN")):
        with pytest.raises(InputError, match=asked):
            load("x", **read)
    assert sizes(load("x", test="1", label="species")) == {"train": 20, "test": 4}


def test_a_table_per_split_labels_a_flat_folder():
    write("x/images/{n}.png", BIRDS)
    table("x/train.csv", "id,label", "{n},{y}", BIRDS[::2])
    with pytest.raises(InputError, match=r"12 of the 24 images.*--read table=FILE"):
        load("x")
    assert sum(sizes(load("x", table="train.csv")).values()) == 12
    table("x/test.csv", "id,label", "{n},{y}", BIRDS[1::2])
    assert sizes(load("x")) == {"train": 12, "test": 12}


def test_a_table_in_each_splits_folder_makes_no_domains():
    for split, birds in (("train", BIRDS[::2]), ("test", BIRDS[1::2])):
        write(f"x/{split}/{{n}}.png", birds)
        table(f"x/{split}/metadata.csv", "file_name,label", "{n}.png,{y}", birds)
    assert sizes(load("x")) == {"train": 12, "test": 12}


def test_a_table_of_patients_adds_to_what_the_folders_say(by_patient):
    write("x/{d}/{c}/{n}-{s}.png")
    table("x/info.tsv", "file\tPatientID", "{n}-{s}.png\t{p}")
    assert load("x").fingerprint == by_patient


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("test.txt", "a/0-0.png\nb/1-0.png"),
        ("meta/train.txt", "a/0-0\nb/1-0"),
        ("what.json", json.dumps({"held": ["0-0.png", "1-0.png", "2-0.png"]})),
        ("labels.xlsx", ""),
        ("patients.csv", "patient,label\n1,a"),
    ],
)
def test_a_file_beside_the_images_that_cannot_be_used_is_asked_about(name, content):
    plain = load(write("x/{c}/{n}-{s}.png")).fingerprint
    Path("x", name).parent.mkdir(exist_ok=True)
    Path("x", name).write_text(content)
    Path("x/README.txt").write_text("0-0.png 1-0.png 2-0.png")
    with pytest.raises(InputError, match=f"{Path(name).name} may hold.*--read table=none"):
        load("x")
    assert load("x", table="none").fingerprint == plain


@pytest.mark.parametrize(
    ("folders", "name", "content"),
    [
        (("n01", "n02"), "classnames.txt", "n01 tench\nn02 springer spaniel\nn03 church"),
        (("n01", "n02"), "words.txt", "n02\tspringer spaniel\r\nn01\ttench, Tinca tinca"),
        (("0", "1"), "classes.txt", "tench\nspringer spaniel\n"),
        (("1", "2"), "label_map.json", '{"tench": 1, "springer spaniel": 2}'),
        (("c0", "c1"), "class_names.csv", "id,name\nc0,tench\nc1,springer spaniel"),
    ],
)
def test_a_file_names_the_classes(folders, name, content):
    write("x/{f}/{n}.png", [bird | {"f": folders[bird["y"]]} for bird in BIRDS[:20]])
    assert load("x").coded_classes == list(folders)
    Path("x", name).write_text(content)
    data = load("x")
    counts = dict(zip(data.classes, np.bincount(data.whole("x").labels), strict=True))
    assert counts == {"tench": 12, "springer spaniel": 8} and not data.coded_classes
    Path("x", name).write_text("{}" if ".json" in name else "n07 fox")
    with pytest.raises(InputError, match="no name for the class"):
        load("x")


def test_a_prompt_is_not_given_codes(fedshift):
    write("x/n0{y}/{n}.png", BIRDS)
    words = "table fedpte-1 --add zero-shot --methods zero-shot --encoder untrained-clip --dry-run"
    words += " --budget smoke --dataset x"
    assert "classnames.txt" in fedshift(words).err
    assert fedshift(words, "--read", "classes=none").code == 0
    Path("x/classnames.txt").write_text("n00 crane\nn01 crane")
    assert fedshift(words).code == 0 and load("x").classes == ["crane (n00)", "crane (n01)"]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["Effusion", "Nodule", "Effusion|Nodule"], "'Effusion\\|Nodule' gives an image several"),
        (["a;b", "b;c"], "several labels"),
        (["haze", "road", "haze road"], "several labels"),
        (["\"['x', 'y']\"", "['z']"], "several labels"),
        (["0 1 0", "1 1 0"], "several labels"),
        (["a", "b", "NaN"], "in the place of a label"),
        ([f"{k}.5" for k in range(12)], "measurements"),
        (list(map(str, range(30))), "30 different labels"),
    ],
)
def test_labels_that_are_not_one_class_each_are_refused(labels, cause):
    write("x/{n}-{s}.png")
    scans = [scan | {"c": labels[k % len(labels)]} for k, scan in enumerate(SCANS)]
    table("m.csv", "path,label", "x/{n}-{s}.png,{c}", scans)
    with pytest.raises(InputError, match=f"{cause}.*--read labels=classes"):
        load("m.csv")
    assert open_dataset("m.csv", read={"labels": "classes"}).domain_names == ("m",)


def test_an_image_that_is_listed_once_per_label_is_refused():
    write("x/{n}-{s}.png")
    with pytest.raises(InputError, match="listed with several labels"):
        load(table("m.csv", "path,label", "x/{n}-0.png,{s}"))


@pytest.mark.parametrize("keys", [("{}_images", "{}_labels"), ("x_{}", "y_{}")])
def test_one_file_of_arrays_holds_all_splits(fedshift, keys):
    arrays, rng = {}, np.random.default_rng(0)
    for split, count in (given := {"train": 40, "val": 10, "test": 20}).items():
        arrays[keys[0].format(split)] = rng.integers(256, size=(count, 8, 8, 3), dtype=np.uint8)
        arrays[keys[1].format(split)] = np.arange(count)[:, None] % 2
    np.savez("blood.npz", **arrays)
    [splits] = fedshift("data check --json blood.npz").json["domains"].values()
    assert {split: facts["images"] for split, facts in splits.items()} == given
    np.savez("chest.npz", **arrays | {keys[1].format("train"): np.ones((40, 14), int)})
    assert "several labels" in fedshift("data check chest.npz").err


def test_a_manifests_rows_are_its_samples_places():
    write("x/{n}-{s}.png")
    data = load(table("m.csv", "path,label,domain", "x/{n}-{s}.png,{c},{d}", SCANS[::-1]))
    for samples in map(data.whole, data.domains):
        for image, place in zip(samples.images, data.stored_places[samples.numbers], strict=True):
            assert np.array_equal(image, Image.open("x/{n}-{s}.png".format(**SCANS[::-1][place])))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("x --read gruop=none", "Did you mean 'group'"),
        ("x --read group", "KEY=VALUE"),
        ("x --read group=patient", "Unknown column of --read group"),
        ("x --read label=y", "has no use"),
        ("x --read folders=class/group", "too few folders"),
        ("x --read table=gone.csv", "neither in"),
        ("cifar10 --read group=none", "for your own folder"),
    ],
)
def test_a_reading_that_cannot_be_followed_is_refused(fedshift, words, message):
    write("x/{c}/{n}-{s}.png")
    assert message in fedshift(f"data check {words}").err


def test_a_run_keeps_its_reading_for_its_export(fedshift):
    write("x/{d}/{c}/{p}/{s}.png")
    words = (
        "run --method local --dataset x --budget smoke --backbone cnn --read group=folder --json"
    )
    assert len(fedshift("export --json", fedshift(words).json["id"]).json["files"]) == 2
