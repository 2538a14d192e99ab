"""A host whose certificate is not trusted, as behind a company's proxy."""

import ssl
import subprocess
import time

import gdown
import huggingface_hub
import pytest

from benchmark.backbones.pretrained.hub import hub_file
from data_modules.download import Downloader, RemoteFile
from data_modules.errors import UnavailableError
from data_modules.photographs.base import on_drive
from loopback import serving

CURE = r"not trusted \(.+\)\. .* set REQUESTS_CA_BUNDLE and SSL_CERT_FILE"
MAKE = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out own.pem -subj /CN=own"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = [*MAKE.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "own.pem"


@pytest.fixture
def host(certificate, empty_cache, monkeypatch):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, certificate.with_name("key.pem"))
    with serving(tls) as httpd:
        httpd.files["/a.bin"], download = b"content", gdown.download
        monkeypatch.setattr(time, "sleep", lambda seconds: seconds and pytest.fail("it waited"))
        monkeypatch.setattr(gdown, "download", lambda id, **how: download(httpd.url, **how))
        monkeypatch.setenv("HF_ENDPOINT", httpd.url)
        monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda *_, **__: httpd.url)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        yield httpd


@pytest.mark.parametrize("way", ["http", "hub", "drive"])
def test_a_download_fails_at_once_with_the_cure(host, way):
    hub = "https://huggingface.co/datasets/a/b/resolve/main"
    mirror = {"http": host.url, "hub": hub, "drive": on_drive("a")[0]}[way]
    downloader = Downloader()
    for name in ("a.bin", "b.bin"):
        with pytest.raises(UnavailableError, match=CURE):
            downloader.fetch(RemoteFile(name, None, (mirror,)))


def test_so_do_pretrained_weights(host):
    with pytest.raises(UnavailableError, match=CURE):
        hub_file("a/b", "c", offline=False)


def test_the_cure_works(host, certificate, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    assert Downloader().fetch(RemoteFile("a.bin", None, (host.url,))).read_bytes() == b"content"
