"""Pretrained weights from the Hugging Face hub or its local cache."""

import logging
import re
from pathlib import Path

from data_modules.errors import UnavailableError
from data_modules.support.files import cache_directory, file_digest, signature, write_text
from data_modules.transfers import untrusted

log = logging.getLogger("fedshift")
PROBE_SECONDS = 10


def hub_file(repository: str, filename: str, offline: bool) -> Path:
    import huggingface_hub as hub

    if isinstance(path := hub.try_to_load_from_cache(repository, filename), str):
        return Path(path)
    if offline or hub.constants.HF_HUB_OFFLINE:
        raise UnavailableError(f"{repository} is not in the hub's cache, and downloads are off")
    try:
        # One request first, since a download retries for half a minute where there is no network.
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, filename), timeout=PROBE_SECONDS)
        log.info("Downloading %s", repository)
        return Path(hub.hf_hub_download(repository, filename))
    except Exception as fault:  # the hub's HTTP library, and so its errors, differ by version
        status = getattr(getattr(fault, "response", None), "status_code", None)
        cause = f"answered {status}" if status else untrusted(fault) or "cannot be reached"
        raise UnavailableError(f"{repository} is not in the cache, and the hub {cause}") from fault


def weights_fingerprint(path: Path) -> str:
    """A digest of the file's content, computed once for each version of the file."""
    memo = cache_directory() / "fingerprints" / signature([path])
    if memo.exists() and not re.fullmatch(rb"[0-9a-f]{16}", memo.read_bytes()):
        log.warning("%s is damaged and will be rebuilt.", memo)
        memo.unlink(missing_ok=True)
    if not memo.exists():
        write_text(memo, file_digest(path)[:16])
    return memo.read_text()
