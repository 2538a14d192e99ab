"""The time and the GPU memory that jobs will take, from a few timed steps on this machine."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmark.backbones.backbone import NO_LORA, Backbone
from benchmark.backbones.frozen import FrozenNetwork
from benchmark.config import RunSettings
from benchmark.federation.simulation import scoring_batch
from benchmark.machine import is_here
from benchmark.precision import forward
from benchmark.protocols.partition import Partition
from benchmark.randomness import threads
from benchmark.training.job import Job
from data_modules import lazy
from data_modules.errors import InputError
from data_modules.samples import Images

TIMED_STEPS = 3
CPU_BATCH = 64  # larger batches are no faster per image on a CPU, and slow to time
PRETRAINED_BATCH, TIMED_IMAGES, TIMED_TEXTS, PROMPT_TOKENS = 8, 8, 16, 16
INFERENCE_COST = 0.25  # of a training step
SECONDS_PER_EMBEDDING = 2e-4  # an adapter's step
CUDA_BYTES = 2**30  # what a process takes before its first tensor
NETWORK_KEYS = {"backbone", "encoder", "width", "group_norm", "image_size", *NO_LORA}
NETWORK_KEYS |= {"batch_size", "precision"}


class Step(NamedTuple):
    seconds_per_image: float
    peak_bytes: int = 0


def can_estimate(jobs: list[Job]) -> bool:
    """Not before the data is downloaded, nor for another machine's GPU."""
    present = (job.data.domains and job.config.target not in job.data.missing for job in jobs)
    return all(present) and is_here(jobs[0].device)


def estimate_seconds(jobs: list[Job]) -> dict[str, float]:
    """Of training and scoring, by job id."""
    sizes: dict[object, tuple[int, int, int]] = {}
    seconds = {}
    for job in jobs:
        c, method = job.config, job.method()
        if (key := (job.column, c.train_samples, c.shots, c.test_samples, c.clients)) not in sizes:
            sizes[key] = _sizes(job.partition())
        clients, trained, scored = sizes[key]
        trained = c.local_steps * c.batch_size * clients if c.local_steps else trained
        trained_in_all = trained * c.participation * c.local_epochs * c.rounds
        scored_in_all = INFERENCE_COST * scored * math.ceil(c.rounds / c.eval_every)
        seconds[job.id] = _step_of(job).seconds_per_image * (
            method.cost * trained_in_all + scored_in_all
        )
        texts = method.class_texts
        texts = texts(method.settings(**c.hyperparameters)) if callable(texts) else texts
        if texts and not job.unavailable:
            passes = (trained_in_all + scored_in_all) / (c.batch_size if texts == "per step" else 1)
            seconds[job.id] += passes * len(job.data.classes) * _seconds_per_text(*_network_of(job))
    return seconds


def first_pass_seconds(jobs: list[Job]) -> dict[str, float]:
    """Of the images that must first be decoded or embedded. The jobs on one model share them."""
    alike: dict[object, list[Job]] = {}
    for job in jobs:
        in_files = any(domain.side for domain in job.data.domains.values())
        if not job.unavailable and (in_files or not job.backbone.reads_images):
            alike.setdefault((job.backbone, job.config.image_size), []).append(job)
    seconds: dict[str, float] = {}
    for same in alike.values():
        missing: set[Any] = set()
        for job in {(job.column, job.config.seed): job for job in same}.values():
            missing |= job.backbone.uncached(job.config, sets := _sets(job.partition()), job.device)
        if missing:
            few = sets[0][:TIMED_IMAGES]
            with torch.no_grad(), suppress(InputError):  # which its runs will report
                each = _timed(job.backbone.first_pass(job.config, few, job.device), job.device)
                seconds |= {job.id: each / len(few) * len(missing) / len(same) for job in same}
    return seconds


def gpu_bytes(job: Job) -> float:
    """With a wide margin, since only the backbone's own step has been measured."""
    method, config = job.method(), job.config
    if method.class_texts or job.unavailable:
        return math.inf
    steps = max(2 * method.cost, scoring_batch(method, config) / config.batch_size)
    data = sum(min(images.nbytes, lazy.IN_MEMORY_BYTES) for images in _sets(job.partition()))
    return CUDA_BYTES + steps * _step_of(job).peak_bytes + data


def wall_seconds(seconds: list[float], workers: int) -> float:
    """The time until the last one ends, when each worker takes the longest that is left."""
    loads = [0.0] * workers
    for duration in sorted(seconds, reverse=True):
        loads[loads.index(min(loads))] += duration
    return max(loads)


def _sizes(partition: Partition) -> tuple[int, int, int]:
    """Its clients, and the images that are trained on and scored."""
    scored = sum(len(t.test) + len(t.validation) for t in partition.targets.values())
    return len(partition.clients), sum(map(len, partition.clients.values())), scored


def _sets(partition: Partition) -> list[Images]:
    scored = (samples for t in partition.targets.values() for samples in (t.test, t.validation))
    return [samples.images for samples in (*partition.clients.values(), *scored) if len(samples)]


def _network_of(job: Job) -> tuple[Backbone, RunSettings, tuple[str, ...], torch.device]:
    settings = RunSettings(**job.config.model_dump(include=NETWORK_KEYS))
    return job.backbone, settings, tuple(job.data.classes), job.device


def _step_of(job: Job) -> Step:
    if job.unavailable or not job.backbone.reads_images:
        return Step(SECONDS_PER_EMBEDDING)
    return _step(*_network_of(job))


@cache
def _step(
    backbone: Backbone, settings: RunSettings, classes: tuple[str, ...], device: torch.device
) -> Step:
    batch, on_gpu = max(2, settings.batch_size), device.type == "cuda"
    batch = batch if on_gpu else min(batch, PRETRAINED_BATCH if backbone.fingerprint else CPU_BATCH)
    network = backbone.build(settings, list(classes)).to(device)
    [(images, prepare)] = backbone.inputs(settings, [np.zeros((batch, 1, 1, 3), np.uint8)], device)
    frozen = "frozen-encoder" in backbone.offers  # prompts send gradients through it
    if on_gpu:
        torch.cuda.reset_peak_memory_stats(device)

    def step() -> None:
        inputs = prepare(images).requires_grad_(frozen)
        forward(settings.precision, network, inputs).sum().backward()

    seconds = _timed(step, device)
    return Step(seconds / batch, torch.cuda.max_memory_allocated(device) if on_gpu else 0)


@cache
def _seconds_per_text(
    backbone: Backbone, settings: RunSettings, classes: tuple[str, ...], device: torch.device
) -> float:
    network = backbone.build(settings, list(classes))
    assert isinstance(network, FrozenNetwork)
    towers, texts = network.embedder.towers().to(device), ["a class."] * TIMED_TEXTS
    prompts = torch.zeros(1, PROMPT_TOKENS, towers.text_width, device=device, requires_grad=True)
    text = partial(forward, settings.precision, partial(towers.text, texts), prompts)
    return _timed(lambda: text().sum().backward(), device) / TIMED_TEXTS


def _timed(work: Callable[[], object], device: torch.device) -> float:
    """Nothing, if it does not fit on the GPU: its runs will say so."""
    times = []
    with threads(), suppress(torch.OutOfMemoryError):
        for _ in range(TIMED_STEPS):
            start = time.perf_counter()
            work()
            if device.type == "cuda":
                torch.cuda.synchronize(device)
            elif device.type == "mps":
                torch.mps.synchronize()
            times.append(time.perf_counter() - start)
    return min(times, default=0)
