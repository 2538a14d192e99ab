"""Pretrained weights from the Hugging Face hub or its local cache."""

import logging
from pathlib import Path

from data_modules.errors import UnavailableError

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
        cause = f"answered {status}" if status else "cannot be reached"
        raise UnavailableError(f"{repository} is not in the cache, and the hub {cause}") from fault
