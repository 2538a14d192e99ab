"""PyTorch's build, and a training step on each device, through the engine that makes the runs."""

import torch

from benchmark.backbones.cnn import cnn
from benchmark.builds import find_driver
from benchmark.config import RunConfig
from benchmark.doctor.finding import Finding, first_line, gigabytes
from benchmark.federation import Method
from benchmark.federation.examples import Examples
from benchmark.federation.simulation import Federation
from benchmark.gpus import free_bytes, gpus_of
from benchmark.machine import environment, has_fast_bf16, is_here, require, unused_gpu
from data_modules.errors import InputError

SIDE, CLASSES = 32, 2


def devices() -> list[Finding]:
    driver, cuda = find_driver(), torch.version.cuda
    build = f"{torch.__version__}, built " + (f"for CUDA {cuda}" if cuda else "without CUDA")
    kinds = (torch.device("cpu"), *gpus_of(torch.device("cuda")), torch.device("mps"))
    return [
        Finding("driver", f"NVIDIA {driver.version}" if driver else "no NVIDIA driver answers"),
        Finding("PyTorch", build, unused_gpu()),
        *(_tried(device) for device in kinds if is_here(device)),
    ]


def _tried(device: torch.device) -> Finding:
    try:
        require(device)
        described = environment(device)["device"]
        if device.type == "cuda":
            described += f", {gigabytes(free_bytes(device))} free"
        _step(device, None)
    except InputError as fault:
        return Finding(str(device), "cannot be used", str(fault))
    except Exception as fault:
        remedy = "Choose another --device, or install afresh: delete .venv, and run `make install`."
        return Finding(str(device), f"a training step fails: {first_line(fault)}", remedy)
    trained = "TF32" if device.type == "cuda" and has_fast_bf16(device) else "32 bits"
    try:
        _step(device, "bf16-mixed")
    except Exception as fault:  # no fault, since it is no default
        mixed = f"bf16-mixed fails ({first_line(fault)})"
    else:
        mixed = "bf16-mixed works" + (
            "" if has_fast_bf16(device) else ", but is unlikely to be faster"
        )
    return Finding(str(device), f"{described}. Trained a step in {trained}; {mixed}")


def _step(device: torch.device, precision: str | None) -> None:
    config = RunConfig.model_validate(
        {"method": "step", "dataset": "noise", "local_epochs": 1}
        | {"device": device.type, "precision": precision}
    )
    images, labels = torch.rand(CLASSES, 3, SIDE, SIDE), torch.arange(CLASSES)
    examples = Examples(images.to(device), labels.to(device))
    Federation(Method(name="step"), config, cnn(CLASSES, 1.0, SIDE), [examples]).run_round()
