import hashlib
import socket

import pytest

from data_modules.download import CHUNK_BYTES, Downloader, RemoteFile
from data_modules.errors import UnavailableError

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


def test_a_later_command_resumes_what_an_earlier_one_gave_up(server, file):
    server.drop_after = CHUNK_BYTES
    with pytest.raises(UnavailableError, match="keeps dropping"):
        Downloader().fetch(file)
    assert not file.cached_path.exists()
    assert Downloader().fetch(file).read_bytes() == CONTENT
    assert len(server.requests) == 8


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
