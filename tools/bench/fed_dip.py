"""One step of Fed-DIP with DomainNet's 345 classes on ViT-B/16: `make bench-fed-dip`.

The weights are untrained, which changes neither memory nor message sizes.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import open_clip
import torch
from safetensors.torch import save_file
from scale import peak_megabytes

from benchmark.backbones.catalog import find_backbone
from benchmark.config import RunConfig
from benchmark.federation.channel import Traffic
from benchmark.federation.examples import Examples
from benchmark.federation.simulation import Federation
from benchmark.machine import environment
from methods.fed_dip.method import FED_DIP

CLASSES, BATCH, PUBLIC, MOST_MEGABYTES = 345, 8, 128, 12_000
LONGEST_NAME = "The Great Wall of China"  # DomainNet's. Every text is as long as the longest.


def federation_on(weights):
    config = RunConfig(
        method="fed-dip",
        dataset="none",
        rounds=2,
        local_epochs=1,
        batch_size=BATCH,
        optimizer="adamw",
    )
    backbone = find_backbone("encoder", str(weights), needs=["pixels"])
    images = np.random.default_rng(0).integers(256, size=(BATCH, 224, 224, 3), dtype=np.uint8)
    [(inputs, prepare)] = backbone.inputs(config, [images], torch.device("cpu"))
    examples = Examples(inputs, torch.arange(BATCH), prepare)
    network = backbone.build(config, [LONGEST_NAME] * CLASSES)
    return Federation(FED_DIP, config, network, [examples], public=examples)


def main():
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder) / "untrained.safetensors"
        save_file(open_clip.create_model("ViT-B-16-quickgelu").state_dict(), weights)
        federation = federation_on(weights)
    federation.context.round = 2  # so that distillation is on
    download = federation.aggregator.download(0) | {"logits": torch.randn(BATCH, CLASSES)}
    start, traffic = time.perf_counter(), Traffic()
    [upload] = federation.clients.deliver([0], "local_update", lambda _: download)
    traffic.add_upload(upload | {"logits": upload["logits"].repeat(PUBLIC // BATCH, 1)})
    print(f"{environment(torch.device('cpu'))['device']}, {time.perf_counter() - start:.0f} s")
    print(f"Peak memory: {peak_megabytes():,.0f} MB of the {MOST_MEGABYTES:,} allowed")
    for part, size in [*traffic.bytes_up_by_part.items(), ("in all", traffic.bytes_up)]:
        print(f"  {part:<15} {size / 2**20:.4f} MiB up")
    sys.exit(peak_megabytes() > MOST_MEGABYTES)


if __name__ == "__main__":
    main()
