"""The Hugging Face hub's parquet files, for images that are all of one size."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

from data_modules.errors import InputError
from data_modules.samples import Samples


def read_parquet(
    path: Path, mode: str, image: str, label: str, owner: str | None = None
) -> tuple[Samples, tuple[str, ...]]:
    """The samples in the named columns, in Pillow's `mode`, and the class names if it has any."""
    from pyarrow import ArrowException, parquet

    try:
        table = parquet.read_table(path)
        encoded = (cell["bytes"].as_py() for cell in table[image])
        images = np.stack([np.asarray(Image.open(io.BytesIO(e)).convert(mode)) for e in encoded])
        labels = table[label].to_numpy()
        owners = np.array(table[owner].to_pylist()) if owner else None
    except (ArrowException, OSError, KeyError, ValueError) as fault:
        raise InputError(f"{path} cannot be read: {fault}. Replace or remove it.") from fault
    card = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    names = card.get("info", {}).get("features", {}).get(label, {}).get("names", ())
    return Samples.checked(images, labels, path, owners), tuple(names)
