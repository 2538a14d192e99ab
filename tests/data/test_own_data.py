"""Folders and manifests as people really have them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmark.planning.request import Request
from benchmark.planning.single_run import plan_run
from data_modules.catalog import open_dataset
from data_modules.errors import InputError

DOMAINS, CLASSES, COUNT = ("north", "south é"), ("back pack", "mug"), 10


def grey(domain, label, number):
    return np.random.default_rng([DOMAINS.index(domain), CLASSES.index(label), number]).integers(
        256, size=(12, 12), dtype=np.uint8
    )


def every_image():
    return [(domain, label, n) for domain in DOMAINS for label in CLASSES for n in range(COUNT)]


@pytest.fixture
def clean(tmp_path):
    for domain, label, number in every_image():
        (folder := tmp_path / "clean" / domain / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(grey(domain, label, number)).convert("RGB").save(folder / f"{number}.png")
    return tmp_path / "clean"


def contents(path):
    data = open_dataset(str(path))
    data.setup()
    splits = (data.samples(domain, split) for domain in data.domains for split in ("train", "test"))
    return list(data.domains), [(s.images.tolist(), s.labels.tolist()) for s in splits]


def save_oddly(pixels, number, stem):
    image, rotated = Image.fromarray(pixels), Image.Exif()
    rotated[0x0112] = 6
    ways = [
        (image, ".PNG", {}),
        (image.convert("P"), ".gif", {}),
        (image.convert("CMYK"), ".TIF", {}),
        (image.convert("RGBA"), ".png", {}),
        (Image.fromarray(pixels.astype(np.uint16) * 257), ".png", {}),
        (image.transpose(Image.Transpose.ROTATE_90), ".png", {"exif": rotated}),
    ]
    odd, suffix, options = ways[number % len(ways)]
    odd.save(path := stem.with_name(stem.name + suffix), **options)
    return path


def test_a_messy_folder_gives_what_a_clean_one_does(clean, tmp_path):
    top = tmp_path / "messy" / "export 2"
    for domain, label, number in every_image():
        spelt = label if domain == "north" else label.title().replace(" ", "_")
        folder = (
            top
            / domain
            / ("images" if domain == "north" else "")
            / spelt
            / ("more" if number > 7 else "")
        )
        folder.mkdir(parents=True, exist_ok=True)
        path = save_oddly(grey(domain, label, number), number, folder / f"ü {COUNT - number}")
        if number == 3:
            path.symlink_to(path.rename(tmp_path / f"{domain}{label}.png"))
        for litter in (".DS_Store", "Thumbs.db", f"._{path.name}"):
            (folder / litter).write_text("litter")
    (top.parent / "__MACOSX" / "export 2").mkdir(parents=True)
    (folder / "loop").symlink_to(folder.parent)
    assert contents(top.parent) == contents(clean)
    assert contents(top / "south é")[1] == contents(clean)[1][2:]  # classes alone are one domain


def test_what_is_transparent_is_white(tmp_path):
    for split in ("train", "test"):
        (folder := tmp_path / "d" / split / "c").mkdir(parents=True)
        Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(folder / "1.png")
    assert np.min(contents(tmp_path)[1][0][0]) == 255


ROWS = [(f"{domain}/{label}/{n}.png", label, domain) for domain, label, n in every_image()]


def manifest(clean, header="path,label,domain", rows=ROWS, end="\n", encoding="utf-8"):
    delimiter = next(d for d in ";\t," if d in header)
    (clean / "list.csv").write_bytes(
        end.join([header, *map(delimiter.join, rows), ""]).encode(encoding)
    )
    return clean / "list.csv"


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"encoding": "utf-8-sig", "end": "\r\n", "header": "Path;LABEL; Domain"},
        {"encoding": "utf-16", "header": "path\tlabel\tdomain"},
        {"encoding": "cp1252", "end": "\r\n"},
        {"encoding": "mac_roman", "end": "\r"},  # Excel's "CSV (Macintosh)"
        {
            "header": "My images, by site;;\n;;\npath;label;domain",
            "rows": [("", "", ""), *ROWS[::-1], ()],
        },
        {"header": "sep=;\npath;label;domain;notes;", "rows": [(*row, "a, b", "") for row in ROWS]},
        {
            "header": "domain,label,path",
            "rows": [(d, f'"{c}"', ".\\" + p.replace("/", "\\")) for p, c, d in ROWS],
        },
    ],
)
def test_a_manifest_loads_the_same_however_it_was_saved(clean, saved):
    expected = contents(clean)
    assert contents(manifest(clean, **saved)) == expected


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ({"header": "path,lable,domain"}, "Did you mean 'label'"),
        ({"header": "path,label,domain,gruop"}, "Did you mean 'group'"),
        ({"header": "path,kind,domain"}, "no column 'label'.*--read label=COLUMN"),
        ({"header": "path,label,domain,Label"}, "two columns"),
        ({"rows": []}, "no rows"),
        ({"rows": [*ROWS, ("gone.png", "mug", "north")]}, r"line 42: .*gone\.png does not exist"),
        ({"rows": [(ROWS[0][0], "", "north")]}, "line 2: the label is empty"),
        ({"rows": [(*ROWS[0], "x")]}, "more cells"),
        (
            {"header": "path,label,domain,split", "rows": [(*ROWS[0], "tset")]},
            "Did you mean 'test'",
        ),
    ],
)
def test_a_bad_manifest_is_refused_with_the_cause(clean, saved, message):
    with pytest.raises(InputError, match=message):
        contents(manifest(clean, **saved))


@pytest.mark.parametrize("seed", range(3))
def test_a_patient_and_a_duplicate_stay_on_one_side_in_every_domain(clean, seed):
    shutil.copy(clean / "north/mug/0.png", clean / "north/mug/1.png")  # joins patients 0 and 1
    rows = [(*row, f"patient {Path(row[0]).stem}") for row in ROWS]
    request = Request(budget="cpu", seed=seed, device="cpu")
    path = manifest(clean, "path,label,domain,group", rows)
    partition = plan_run("fedavg", str(path), None, request).jobs[0].partition()
    patient_of = {grey(*image).tobytes(): max(1, image[2]) for image in every_image()}
    targets = partition.targets.values()
    sides = [partition.clients.values(), [t.validation for t in targets], [t.test for t in targets]]
    patients = [
        {patient_of[image[..., 0].tobytes()] for s in side for image in s.images} for side in sides
    ]
    assert all(patients) and sum(map(len, patients)) == 9 and not partition.notes
    assert sum(len(samples) for side in sides for samples in side) == len(ROWS)
    assert all(np.ptp(np.bincount(target.test.labels)) == 0 for target in targets)


def test_a_given_split_is_kept_and_a_leak_in_it_is_named(fedshift, clean):
    rows = [(*row, "Test" if row[0].endswith("9.png") else "TRAIN", row[1]) for row in ROWS]
    path = manifest(clean, "path,label,domain,split,group", rows)
    checked = fedshift("data check --json", path).json
    assert [split["by_class"] for split in checked["domains"]["north"].values()] == [[9, 9], [1, 1]]
    assert "share 2 groups" in checked["problems"][0]


def test_data_check_names_every_problem(fedshift, clean):
    shutil.rmtree(clean / "south é/mug")
    shutil.copy(clean / "north/mug/0.png", clean / "north/back pack/twin.png")
    (clean / "south é/back pack").rename(clean / "south é/Back_Pack")
    (clean / "north/mug/new.heic").write_bytes(b"x")
    outcome = fedshift("data check", clean)
    expected = (
        "twin.png and",
        "different labels",
        "new.heic is left out",
        "south é has no image of the class 'mug'",
        "taken as one class",
    )
    assert outcome.code == 0 and all(text in outcome.out for text in expected)
    assert "by class: 8 0" in outcome.out

    (clean / "north/mug/a.jpg").write_text("not an image")
    (clean / "south é/Back_Pack/b.png").write_bytes((clean / "north/mug/0.png").read_bytes()[:99])
    (clean / "north/mug/c.png").symlink_to("nowhere")
    for words in ("data check", "run --method fedavg --dataset"):
        outcome = fedshift(words, clean)
        assert outcome.code == 2 and all(
            f"{name} is not a readable" in outcome.err for name in ("a.jpg", "b.png", "c.png")
        )
