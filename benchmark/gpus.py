"""NVIDIA GPUs and their free memory. NVML tells it, since CUDA would first open a context on each
GPU, which takes hundreds of megabytes and can fail on one that is in use."""

from contextlib import suppress

import pynvml
import torch


def gpus_of(device: torch.device) -> list[torch.device]:
    """Plain 'cuda' stands for every GPU that is visible."""
    if device.type == "cuda" and device.index is None:
        return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    return [device] * (device.type == "cuda")


def free_bytes(gpu: torch.device) -> int:
    """All of its memory, where NVML will not say."""
    properties = torch.cuda.get_device_properties(gpu)
    for kind in ("GPU", "MIG"):  # by UUID, since CUDA and NVML number the GPUs differently
        with suppress(pynvml.NVMLError):
            pynvml.nvmlInit()
            handle = pynvml.nvmlDeviceGetHandleByUUID(f"{kind}-{properties.uuid}")
            return int(pynvml.nvmlDeviceGetMemoryInfo(handle).free)
    return int(properties.total_memory)


def prefer_the_freest(device: torch.device) -> None:
    """For this process's own work on plain 'cuda', unless it has begun on another."""
    if len(gpus := gpus_of(device)) > 1 and not torch.cuda.is_initialized():
        torch.cuda.set_device(max(gpus, key=free_bytes))
