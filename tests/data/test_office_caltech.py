"""A whole copy takes FedBN's split, from lists beside it or from their download."""

import hashlib
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from data_modules.catalog import open_dataset
from data_modules.download import RemoteFile
from data_modules.photographs import office_caltech
from data_modules.photographs.base import Published
from data_modules.photographs.office_caltech import OfficeCaltech

SPELLINGS, EACH = {"backpack": "back_pack", "mug": "mug"}, 10
LISTED = {"train": range(3, EACH), "test": range(3)}


@pytest.fixture
def root(tmp_path, monkeypatch, server):
    """An image's brightness is its file's number. The lists are on the server."""
    lists, domains = {}, OfficeCaltech.domain_names
    monkeypatch.setattr(OfficeCaltech, "published", dict.fromkeys(domains, Published(2 * EACH)))
    monkeypatch.setattr(OfficeCaltech, "least_side", 16)
    for place, domain in enumerate(map(str.lower, domains)):
        for kind, name in enumerate(SPELLINGS):
            (folder := tmp_path / "root/office-caltech" / domain / name).mkdir(parents=True)
            for n in range(EACH):
                Image.new("RGB", (16, 16), (n, kind, place)).save(folder / f"{n}.png")
        for split, numbers in LISTED.items():
            pairs = [(c, n) for c in SPELLINGS.values() for n in numbers]
            paths = np.array([f"office_caltech_10/{domain}/{c}/{n}.png" for c, n in pairs])
            content = pickle.dumps((paths, np.array([c for c, _ in pairs])))
            server.files[f"/{domain}_{split}.pkl"] = content
            checksum = f"sha256:{hashlib.sha256(content).hexdigest()}"
            lists[f"{domain}_{split}"] = RemoteFile(
                f"{domain}_{split}.pkl", checksum, (server.url,)
            )
    monkeypatch.setattr(office_caltech, "LISTS", lists)
    return tmp_path / "root"


def opened(root, offline):
    data = open_dataset("office-caltech", root, offline)
    data.setup()
    return data


def scored_numbers(data):
    return {n for d in data.domains for n in data.samples(d, "test").images[:, 0, 0, 0].tolist()}


def beside_the_images(root, server):
    for name, content in server.files.items():
        (root / "office-caltech" / name[1:]).write_bytes(content)


def test_the_lists_are_fetched_once_and_decide_the_split(root, server):
    data = opened(root, offline=False)
    assert (data.split, scored_numbers(data), data.notes()) == ("FedBN's", {0, 1, 2}, [])
    assert opened(root, offline=True).fingerprint == data.fingerprint
    assert len(server.requests) == 8


def test_lists_beside_the_images_need_no_download(root, server):
    beside_the_images(root, server)
    data = opened(root, offline=False)
    assert (scored_numbers(data), data.notes(), server.requests) == ({0, 1, 2}, [], [])


def test_a_downloaded_copy_takes_them_too(root, server, monkeypatch):
    archive = shutil.make_archive(root.parent / "all", "zip", root)
    server.files["/all.zip"] = (root.parent / archive).read_bytes()
    monkeypatch.setattr(
        OfficeCaltech, "downloads", ((RemoteFile("all.zip", None, (server.url,)),),)
    )
    assert opened(None, offline=False).fingerprint == opened(root, offline=True).fingerprint
    assert scored_numbers(opened(None, offline=True)) == {0, 1, 2}


def test_without_them_the_split_is_ours_and_its_stored_runs_find_their_data_later(root):
    ours = opened(root, offline=True)
    assert ours.split == "ours" and "the test split is ours: downloads are off" in ours.notes()[0]
    later = opened(root, offline=False)
    assert later.fingerprint != ours.fingerprint == later.earlier_readings()[0].fingerprint


def test_a_copy_with_other_file_names_keeps_our_split_and_says_why(root):
    (file := root / "office-caltech/webcam/mug/0.png").rename(file.with_stem("first"))
    data = opened(root, offline=False)
    assert data.split == "ours" and "mug/0.png, which Webcam lacks" in data.notes()[0]
    assert {len(data.samples(domain, "test")) for domain in data.domains} == {4}


def test_a_reduced_copy_asks_for_no_list(root, server, monkeypatch):
    monkeypatch.setattr(OfficeCaltech, "least_side", 17)
    assert opened(root, offline=False).split == "ours" and not server.requests


def test_the_record_and_the_caption_name_the_split(fedshift, root, server):
    words = "table fedpte-2 --budget smoke --methods fedavg --jobs 1 --data-root"
    assert "The test split is ours." in fedshift(words, root).out
    beside_the_images(root, server)
    assert "The test split is FedBN's." in fedshift(words, root).out
    assert fedshift(words, root, "--json").json["runs"][0]["data"]["split"] == "FedBN's"


@pytest.mark.parametrize("released", [False, True])
def test_a_search_on_one_split_gives_no_values_to_the_other(fedshift, root, server, released):
    words = "fedpte-2 --budget smoke --methods fedavg --jobs 1 --data-root"
    assert "(untuned)" in fedshift(f"table {words}", root).out
    fedshift(f"tune {words}", root, "--trials", 2)
    [ours] = Path("runs/tuned").iterdir()
    if released:
        before, after = ours.read_text().split('"protocol": "in-domain",\n   "split": "ours",')
        ours.write_text(before + after)
    assert "best of 2 trials" in fedshift(f"table {words}", root, "--tuned", ours).out
    beside_the_images(root, server)
    assert "best of 8 trials" in fedshift(f"table {words}", root).out
    assert "another test split" in fedshift(f"table {words}", root, "--tuned", ours).err
