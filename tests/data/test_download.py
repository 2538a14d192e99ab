import hashlib
import io
import socket
import time
import zipfile

import gdown
import huggingface_hub
import pytest
from PIL import Image

from data_modules import transfers
from data_modules.catalog import open_dataset
from data_modules.download import Downloader, RemoteFile
from data_modules.errors import UnavailableError
from data_modules.photographs.base import on_drive, on_hub
from data_modules.photographs.pacs import Pacs
from data_modules.transfers import CHUNK_BYTES

CONTENT = b"".join(number.to_bytes(4) for number in range(2 * CHUNK_BYTES))  # eight chunks


def remote(*mirrors):
    return RemoteFile("data.bin", f"sha256:{hashlib.sha256(CONTENT).hexdigest()}", mirrors)


@pytest.fixture
def file(server):
    server.files["/data.bin"] = CONTENT
    return remote(server.url)


def leave_partial(file, content):
    file.cached_path.parent.mkdir(parents=True)
    file.cached_path.with_name("data.bin.part").write_bytes(content)


def test_a_file_is_downloaded_once_and_again_if_damaged(server, file):
    assert Downloader().fetch(file).read_bytes() == CONTENT
    Downloader().fetch(file).write_bytes(CONTENT[:-1])
    assert len(server.requests) == 1
    assert Downloader().fetch(file).read_bytes() == CONTENT


def test_a_dropped_connection_is_resumed(server, file):
    server.drop_after = 3 * CHUNK_BYTES
    assert Downloader().fetch(file).read_bytes() == CONTENT
    starts = [wanted for _, wanted in server.requests]
    assert starts == [None, f"bytes={3 * CHUNK_BYTES}-", f"bytes={6 * CHUNK_BYTES}-"]


def test_a_download_goes_on_while_it_gains_and_ends_when_it_does_not(server, file):
    server.drop_after, server.ranges = CHUNK_BYTES, False
    with pytest.raises(UnavailableError, match="keeps dropping"):
        Downloader().fetch(file)
    assert not file.cached_path.exists() and len(server.requests) == 4
    server.ranges = True
    assert Downloader().fetch(file).read_bytes() == CONTENT
    assert len(server.requests) == 4 + 7


@pytest.mark.parametrize("partial", [CONTENT[:99], CONTENT, b"rubbish", CONTENT + b"x"], ids=len)
@pytest.mark.parametrize("ranges", [True, False])
def test_whatever_was_left_half_done(server, file, partial, ranges):
    server.ranges = ranges
    leave_partial(file, partial)
    assert Downloader().fetch(file).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("served", "cause"),
    [(b"other", "wrong checksum"), (b"<html>Quota exceeded", "a web page"), (None, "answered 404")],
)
def test_a_bad_answer_is_named_and_the_next_mirror_tried(server, file, served, cause):
    server.files["/bad/data.bin"] = served
    with pytest.raises(UnavailableError, match=cause):
        Downloader().fetch(remote(f"{server.url}/bad"))
    assert not file.cached_path.exists()
    assert Downloader().fetch(remote(f"{server.url}/bad", server.url)).read_bytes() == CONTENT


@pytest.mark.parametrize(("served", "cause"), [(b"other", "checksum"), (None, "answered 404")])
def test_domains_that_share_a_file_ask_for_it_once(server, served, cause):
    server.files |= {"/data.bin": served, "/other.bin": CONTENT}
    downloader = Downloader()
    for _ in range(2):
        with pytest.raises(UnavailableError, match=cause):
            downloader.fetch(remote(server.url))
    assert len(server.requests) == 1
    assert downloader.fetch(RemoteFile("other.bin", None, (server.url,))).read_bytes() == CONTENT


def test_a_dead_first_mirror(server, file):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        dead = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(UnavailableError, match="cannot be reached"):
            Downloader().fetch(remote(dead))
        assert Downloader().fetch(remote(dead, server.url)).read_bytes() == CONTENT


def test_offline_asks_nobody(server, file):
    with pytest.raises(UnavailableError, match="offline"):
        Downloader(offline=True).fetch(file)
    assert not server.requests


def test_a_quota_page_is_refused_even_without_a_checksum_or_its_type(server):
    server.files["/data.bin"] = b"\n<!DOCTYPE html><title>Quota exceeded</title>"
    file = RemoteFile("data.bin", None, (server.url,))
    with pytest.raises(UnavailableError, match="a web page"):
        Downloader().fetch(file)
    assert not [path for path in file.cached_path.parent.iterdir() if path.suffix != ".lock"]


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", (asked := []).append)
    monkeypatch.setattr(transfers, "READ_SECONDS", 1)
    return asked


def pacs_archive():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for number in range(4 * 7 * 5):
            Image.effect_noise((24, 24), 60).save(image := io.BytesIO(), "bmp")
            domain, label = Pacs.domain_names[number % 4], Pacs.published_classes[number % 7]
            archive.writestr(f"{domain}/{label}/{number}.bmp", image.getvalue())
    return content.getvalue()


def test_a_host_that_limits_resets_stalls_and_has_a_bad_mirror_yields_the_dataset(
    server, monkeypatch, pauses, empty_cache
):
    whole = pacs_archive()
    server.files |= {"/bad/a.zip": whole[:-99], "/wrong/a.zip": whole[1:], "/good/a.zip": whole}
    checksum = f"sha256:{hashlib.sha256(whole).hexdigest()}"
    unchecked = RemoteFile("a.zip", None, (f"{server.url}/bad",))
    checked = RemoteFile("a.zip", checksum, (f"{server.url}/wrong", f"{server.url}/good"))
    monkeypatch.setattr(Pacs, "downloads", ((unchecked,), (checked,)))
    server.drop_after = CHUNK_BYTES
    server.faults = [429, "reset", None, 503, "stall", None, None, None, "reset", 429, "stall"]
    (data := open_dataset("pacs")).setup()
    assert [len(data.whole(domain)) for domain in Pacs.domain_names] == [35] * 4
    assert not server.faults and pauses.count(7) == 3
    assert not list(empty_cache.rglob("*.zip")) and len(list(empty_cache.rglob("*.bmp"))) == 140

    asked = len(server.requests)
    for index in empty_cache.rglob("index.json"):  # decoding again needs no download
        index.unlink()
    (again := open_dataset("pacs")).setup()
    assert again.fingerprint == data.fingerprint and len(server.requests) == asked


def test_the_hubs_files_follow_its_endpoint_and_token(server, monkeypatch, pauses):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_TOKEN", "made-up")
    file = remote(*on_hub("someone/something", "data"))
    with pytest.raises(UnavailableError, match="answered 404"):
        Downloader().fetch(file)
    server.files["/datasets/someone/something/resolve/main/data/data.bin"] = CONTENT
    server.faults = [429, 429, None, 503]
    assert Downloader().fetch(file).read_bytes() == CONTENT
    assert set(server.tokens) == {"Bearer made-up"} and not server.faults
    assert sorted(p.name for p in file.cached_path.parent.iterdir()) == [
        "data.bin",
        "data.bin.lock",
    ]


def test_drives_files_go_through_gdown(server, file, monkeypatch):
    download = gdown.download
    monkeypatch.setattr(gdown, "download", lambda id, **how: download(f"{server.url}/{id}", **how))
    assert Downloader().fetch(remote(*on_drive("data.bin"))).read_bytes() == CONTENT
    with pytest.raises(UnavailableError):
        Downloader().fetch(RemoteFile("other.bin", "md5:0", on_drive("data.bin")))


@pytest.mark.parametrize("answer", ["no terminal", "n", "y", "variable", "data fetch"])
def test_a_large_download_needs_consent(fedshift, server, monkeypatch, answer):
    server.files["/a.zip"] = pacs_archive()
    monkeypatch.setattr(Pacs, "downloads", ((RemoteFile("a.zip", None, (server.url,)),),))
    monkeypatch.setattr(Pacs, "gigabytes", 2.5)
    monkeypatch.delenv("FEDSHIFT_OFFLINE")
    monkeypatch.setenv("FEDSHIFT_LARGE_DOWNLOADS", str(int(answer == "variable")))
    monkeypatch.setattr("sys.stdin", terminal := io.StringIO(f"{answer}\n"))
    terminal.isatty = lambda: answer in ("n", "y")
    outcome = fedshift("data fetch pacs" if answer == "data fetch" else "data partition pacs")
    assert outcome.err.count("about 2.5 GB") == 1
    refused = answer in ("no terminal", "n")
    assert ("fedshift data fetch pacs" in outcome.err, len(server.requests)) == (
        refused,
        not refused,
    )
