"""Checked, resumable downloads into the cache. (pooch checks a download but cannot resume one.)"""

import logging
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock
from rich.console import Console
from rich.prompt import Confirm

from data_modules.errors import UnavailableError
from data_modules.support.files import cache_directory, file_digest, is_set, short_hash
from data_modules.transfers import WEB_PAGE, UnreachableError, transfer_for

log = logging.getLogger("fedshift")
UNASKED_GIGABYTES = 2


@dataclass(frozen=True)
class RemoteFile:
    name: str
    checksum: str | None
    """'sha256:<hex>' or 'md5:<hex>', if any is known."""
    mirrors: tuple[str, ...]
    """URLs of folders that hold the file, or with a query, of the file itself. Best first."""
    confirmed: bool = True
    """Whether the checksum is the publisher's. If it is second-hand, a mismatch is a warning."""

    def matches(self, path: Path) -> bool:
        if self.checksum is None:
            return path.is_file()
        algorithm, expected = self.checksum.split(":")
        return path.is_file() and file_digest(path, algorithm) == expected

    @property
    def identity(self) -> str:
        return self.checksum or short_hash([self.name, self.mirrors])

    @property
    def cached_path(self) -> Path:
        # Under its checksum, since the hub gives every dataset's files the same names.
        return cache_directory() / "downloads" / self.identity[-12:] / self.name


class Downloader:
    """Fetches files into the cache. It does not ask again for a file that failed, which several
    domains may share, nor a host that could not be reached."""

    def __init__(self, offline: bool = False) -> None:
        self.offline = offline
        self._unreachable: dict[str, UnreachableError] = {}
        self._failed: dict[RemoteFile, str] = {}

    def fetch(self, file: RemoteFile) -> Path:
        target = file.cached_path
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if file.matches(target):
                return target
            if self.offline:
                raise UnavailableError("downloads are off (--offline)")
            if file in self._failed:
                raise UnavailableError(self._failed[file])
            faults = []
            for mirror in file.mirrors:
                try:
                    self._download(mirror if "?" in mirror else f"{mirror}/{file.name}", file)
                    return target
                except UnavailableError as fault:
                    faults.append(f"{urlsplit(mirror).netloc} {fault}")
            self._failed[file] = ", ".join(faults)
            raise UnavailableError(self._failed[file])

    def _download(self, url: str, file: RemoteFile) -> None:
        partial, host = file.cached_path.with_name(f"{file.name}.part"), urlsplit(url).netloc
        if host in self._unreachable:
            raise self._unreachable[host]
        resumed = partial.exists()
        try:
            received = transfer_for(url)(url, partial)
        except UnreachableError as fault:
            self._unreachable[host] = fault
            raise
        if _is_web_page(received):
            received.unlink()
            raise UnavailableError(WEB_PAGE)
        if not file.matches(received):
            if resumed and received == partial:  # the earlier part may be at fault
                received.unlink()
                return self._download(url, file)
            if file.confirmed:
                received.unlink()
                raise UnavailableError(f"sent {file.name} with a wrong checksum")
            log.warning("%s does not have the checksum that other projects list for it.", url)
        received.replace(file.cached_path)
        shutil.rmtree(partial.parent / "hub", ignore_errors=True)


def agreed_to_download(name: str, gigabytes: float | None, asked_for: bool) -> bool:
    """It says how much, and asks about a large one unless the user has `asked_for` it."""
    size = f"about {gigabytes:g} GB" if gigabytes else "its size is not known"
    log.info("%s is not on disk, and is a download: %s.", name, size)
    if asked_for or (gigabytes or 0) <= UNASKED_GIGABYTES or is_set("FEDSHIFT_LARGE_DOWNLOADS"):
        return True
    terminal = Console(stderr=True)
    return sys.stdin.isatty() and Confirm.ask("Download it?", console=terminal, default=False)


def _is_web_page(path: Path) -> bool:
    """Whatever type it was sent as: a file without a checksum has no other guard."""
    with path.open("rb") as file:
        return file.read(256).lstrip().lower().startswith((b"<!doctype html", b"<html", b"<?xml"))
