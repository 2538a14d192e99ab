"""One run: its rounds, evaluations and checkpoints, ending in a record."""

import time
from collections.abc import Callable
from statistics import fmean
from typing import Any

import torch
from safetensors.torch import save_file

from benchmark.federation.checkpoint import load_checkpoint, save_checkpoint
from benchmark.federation.context import DivergedError
from benchmark.federation.examples import Examples
from benchmark.federation.simulation import Federation
from benchmark.federation.weights import weights_sha256
from benchmark.protocols import PROTOCOLS
from benchmark.protocols.scoring import Score, score
from benchmark.randomness import keyed
from benchmark.runs.discovery import find_method
from benchmark.runs.job import Job
from benchmark.runs.records import Evaluation, Record, RecordStore, Status
from data_modules.files import atomic
from data_modules.samples import Samples

CHECKPOINT_SECONDS = 10.0


class Run:
    def __init__(self, job: Job, store: RecordStore) -> None:
        self.job, self.config, self.store = job, job.config, store
        self.started = time.monotonic()
        self.history: list[Evaluation] = []
        self.logs: list[dict[str, Any]] = []

        self.partition = PROTOCOLS[self.config.protocol](job.data, self.config)
        targets = self.partition.targets
        clients = self._examples(self.partition.clients)
        self.tests = self._examples({name: target.test for name, target in targets.items()})
        self.validations = self._examples({name: t.validation for name, t in targets.items()})
        with keyed(self.config.seed, "weights"):
            network = job.backbone.build(self.config, job.data.classes)
        method = find_method(job.method_reference).method
        self.federation = Federation(method, self.config, network, list(clients.values()))

    def train(self, on_round: Callable[[int], None]) -> Record:
        self._resume()
        checkpointed = time.monotonic()
        try:
            while self.federation.round < self.config.rounds - 1:
                self.logs.append(self.federation.run_round())
                if self.federation.round % self.config.eval_every == 0:
                    self._evaluate()
                if time.monotonic() - checkpointed >= CHECKPOINT_SECONDS:
                    self._checkpoint()
                    checkpointed = time.monotonic()
                on_round(self.federation.round)
            self.logs.append(self.federation.run_round())
            return self._record("done", **self._results(self._evaluate()))
        except DivergedError as reason:
            return self._record("diverged", reason=str(reason))

    def _examples(self, sets: dict[str, Samples]) -> dict[str, Examples]:
        device, images = self.job.device, [samples.images for samples in sets.values()]
        inputs = self.job.backbone.inputs(self.config, images, device)
        return {
            name: Examples(stored, torch.tensor(samples.labels, device=device), prepare)
            for (name, samples), (stored, prepare) in zip(sets.items(), inputs, strict=True)
        }

    def _evaluate(self) -> dict[str, Score]:
        test, validation = self._score(self.tests), self._score(self.validations)
        self.history.append(
            Evaluation(
                round=self.federation.round,
                scores={name: result.accuracy for name, result in test.items()},
                mean=fmean(result.accuracy for result in test.values()),
                validation_scores={name: result.accuracy for name, result in validation.items()},
                validation_mean=fmean(result.accuracy for result in validation.values()),
            )
        )
        return test

    def _score(self, sets: dict[str, Examples]) -> dict[str, Score]:
        numbers = {name: number for number, name in enumerate(self.partition.clients)}
        return {
            name: score(self.federation, [numbers[client] for client in target.clients], sets[name])
            for name, target in self.partition.targets.items()
        }

    def _checkpoint(self) -> None:
        state = {
            "federation": self.federation.state_dict(),
            "history": [evaluation.model_dump() for evaluation in self.history],
            "logs": self.logs,
            "seconds": time.monotonic() - self.started,
        }
        save_checkpoint(self.store.work_path(self.job.id, "checkpoint"), state)

    def _resume(self) -> None:
        path = self.store.work_path(self.job.id, "checkpoint")
        if state := load_checkpoint(path, self.job.device):
            self.federation.load_state_dict(state["federation"])
            self.history = [Evaluation(**evaluation) for evaluation in state["history"]]
            self.logs = state["logs"]
            self.started -= state["seconds"]

    def _results(self, test: dict[str, Score]) -> dict[str, Any]:
        weights, path = self.federation.weights(), self.store.weights_path(self.job.id)
        with atomic(path) as draft:
            save_file({name: t.cpu().contiguous().clone() for name, t in weights.items()}, draft)
        return {
            "scores": self.history[-1].scores,
            "mean": self.history[-1].mean,
            "selected_rounds": {
                "last": self.history[-1].round,
                "validation": max(self.history, key=lambda entry: entry.validation_mean).round,
                "oracle": max(self.history, key=lambda entry: entry.mean).round,
            },
            "calibration_error": {name: result.calibration_error for name, result in test.items()},
            "confusion": {name: result.confusion for name, result in test.items()},
            "artifacts": {"weights": path.relative_to(self.store.folder).as_posix()},
            "weights_sha256": weights_sha256(weights),
        }

    def _record(self, status: Status, **results: Any) -> Record:
        targets = self.partition.targets
        sizes = {
            "train": {name: len(samples) for name, samples in self.partition.clients.items()},
            "validation": {name: len(target.validation) for name, target in targets.items()},
            "validation_from": {name: target.validation_from for name, target in targets.items()},
            "test": {name: len(target.test) for name, target in targets.items()},
        }
        names = sorted({name for entries in self.logs for name in entries})
        return self.job.record(
            status,
            sizes,
            history=self.history,
            diagnostics={name: [entries.get(name) for entries in self.logs] for name in names},
            seconds=round(time.monotonic() - self.started, 2),
            **vars(self.federation.traffic),
            **results,
        )
