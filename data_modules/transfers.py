"""Brings one file from one address into a folder: over HTTP, from the hub, or from Google Drive.
Each way goes on from what an earlier try left there."""

import logging
import os
import re
import ssl
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import requests
from requests.adapters import HTTPAdapter
from rich.console import Console
from rich.progress import DownloadColumn, Progress
from urllib3 import HTTPResponse, Retry
from urllib3.exceptions import ConnectTimeoutError

from data_modules.errors import UnavailableError

log = logging.getLogger("fedshift")
CONNECT_SECONDS, READ_SECONDS = 5, 60
RETRY = Retry(
    total=8,
    connect=1,  # or a machine with no network would wait long for nothing
    other=1,  # nor does waiting mend a certificate, or a proxy's refusal
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=0.5,
    retry_after_max=600,
    raise_on_status=False,
)
FRUITLESS_TRIES = 3
CHUNK_BYTES = 1 << 16
WEB_PAGE = "sent a web page instead of the file (a quota or a sign-in?)"
ON_HUB = re.compile(r"https://huggingface\.co/datasets/(.+?)/resolve/(.+?)/(.+)")


class UnreachableError(UnavailableError):
    def __init__(self, why: str = "cannot be reached") -> None:
        super().__init__(why)


def untrusted(fault: BaseException | None) -> str | None:
    """The cause and the cure, if a certificate was refused. Each library wraps that error in
    others of its own. requests reads the first variable, and the hub's library the second."""
    while fault and not isinstance(fault, ssl.SSLCertVerificationError):
        fault = fault.__context__
    if not fault:
        return None
    return (
        f"has a certificate that is not trusted ({getattr(fault, 'verify_message', fault)}). "
        "Behind a proxy, set REQUESTS_CA_BUNDLE and SSL_CERT_FILE to a PEM file that has your "
        "organisation's certificate"
    )


def _refuse_untrusted(fault: BaseException) -> None:
    if why := untrusted(fault):
        raise UnreachableError(why) from fault


def transfer_for(url: str) -> Callable[[str, Path], Path]:
    if ON_HUB.fullmatch(url):
        return _from_hub
    return _from_drive if urlsplit(url).netloc == "drive.usercontent.google.com" else _over_http


def _over_http(url: str, partial: Path) -> Path:
    """urllib3 retries a request, but does not resume a body that breaks off."""
    furthest, tries = _size(partial), 0
    while tries < FRUITLESS_TRIES:
        try:
            _append(url, partial)
        except requests.RequestException as fault:
            _refuse_untrusted(fault)
            if isinstance(
                getattr(next(iter(fault.args), None), "reason", None), ConnectTimeoutError
            ):
                raise UnreachableError from fault
            tries = 0 if _size(partial) > furthest else tries + 1
            furthest = max(furthest, _size(partial))
        else:
            return partial
    raise UnavailableError("keeps dropping the connection; another try will resume")


def _append(url: str, partial: Path) -> None:
    """Adds the rest of the file at `url` to what `partial` already holds."""
    start, session = _size(partial), requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=RETRY))
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    timeout = (CONNECT_SECONDS, READ_SECONDS)
    with session, session.get(url, headers=headers, stream=True, timeout=timeout) as response:
        if start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is left to send: the checksum decides
        if not response.ok:
            raise UnavailableError(f"answered {response.status_code}")
        if "text/html" in response.headers.get("Content-Type", ""):
            raise UnavailableError(WEB_PAGE)
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            start = 0
        log.info("%s %s", "Resuming" if start else "Downloading", url)
        length = response.headers.get("Content-Length")
        columns = (*Progress.get_default_columns(), DownloadColumn())
        console = Console(stderr=True)
        bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        with bar, partial.open("ab" if start else "wb") as output:
            task = bar.add_task("", total=start + int(length) if length else None, completed=start)
            for chunk in response.iter_content(CHUNK_BYTES):
                bar.advance(task, output.write(chunk))


def _from_hub(url: str, partial: Path) -> Path:
    import huggingface_hub as hub

    repository, revision, name = ON_HUB.findall(url)[0]
    place = {"repo_type": "dataset", "revision": revision, "endpoint": os.getenv("HF_ENDPOINT")}
    try:
        # One request first, since a download retries for half a minute where there is no network.
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, name, **place), timeout=READ_SECONDS)
    except Exception as fault:  # the hub's HTTP library, and so its errors, differ by version
        _refuse_untrusted(fault)
        if type(fault).__name__ in ("ConnectError", "ConnectTimeout", "OfflineModeIsEnabled"):
            raise UnreachableError from fault
    log.info("Downloading %s from %s", name, repository)
    retry, folder = RETRY, partial.parent / "hub"
    while True:  # the hub's library gives up on a 503 from the host of the file itself
        try:
            return Path(hub.hf_hub_download(repository, name, local_dir=folder, **place))
        except Exception as fault:
            _refuse_untrusted(fault)
            responses = (getattr(error, "response", None) for error in (fault, fault.__cause__))
            if (answer := next((r for r in responses if r is not None), None)) is None:
                raise UnavailableError(_failed(fault)) from fault
            if not retry.total or not retry.is_retry("GET", answer.status_code):
                raise UnavailableError(f"answered {answer.status_code}") from fault
            (retry := retry.increment()).sleep(HTTPResponse(headers=dict(answer.headers)))


def _from_drive(url: str, partial: Path) -> Path:
    import gdown

    [file_id], output = parse_qs(urlsplit(url).query)["id"], partial.with_suffix(".drive")
    timeout = (CONNECT_SECONDS, READ_SECONDS)
    try:
        gdown.download(
            id=file_id,
            output=str(output),
            resume=True,
            use_cookies=False,
            timeout=timeout,
            retries=FRUITLESS_TRIES,
        )
    except (gdown.exceptions.DownloadError, requests.RequestException) as fault:
        _refuse_untrusted(fault)
        raise UnavailableError(_failed(fault)) from fault
    return output


def _failed(fault: Exception) -> str:
    return f"failed: {' '.join(str(fault).split())[:160]}"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
