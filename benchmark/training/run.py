"""One run: its rounds, evaluations and checkpoints, ending in a record."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from safetensors.torch import save
from torch.nn.functional import cross_entropy

from benchmark.conditions import architectures
from benchmark.conditions.apply import as_labelled, facts, under_conditions
from benchmark.federation.checkpoint import load_checkpoint, save_checkpoint
from benchmark.federation.context import IDLE, DivergedError
from benchmark.federation.examples import Examples
from benchmark.federation.pickling import Shared
from benchmark.federation.segmentation import dice_loss
from benchmark.federation.simulation import Federation
from benchmark.federation.weights import weights_sha256
from benchmark.protocols.client_splits import with_corruptions
from benchmark.protocols.new_clients import few_shot_scores
from benchmark.protocols.partition import Partition
from benchmark.records.record import Evaluation, Progress, Record, Status
from benchmark.records.store import RecordStore
from benchmark.training.evaluation import Evaluator
from benchmark.training.job import Job
from data_modules.augmentation import Augment
from data_modules.errors import HookError
from data_modules.samples import Samples, resized_masks
from data_modules.support.files import write_bytes

CHECKPOINT_SECONDS = 10.0


class Run:
    def __init__(self, job: Job, store: RecordStore, partition: Partition | None = None) -> None:
        self.job, self.config, self.store = job, job.config, store
        self.started = time.monotonic()
        self.history: list[Evaluation] = []
        self.logs: list[dict[str, Any]] = []

        self.partition = partition or with_corruptions(job.partition(), self.config)
        targets, preprocess = self.partition.targets, job.backbone.preprocess(self.config)
        clients = self._examples(self.partition.clients)
        tests = self._examples({name: target.test for name, target in targets.items()})
        validations = self._examples({name: t.validation for name, t in targets.items()})
        by_client = {
            c: examples for name, examples in validations.items() for c in targets[name].clients
        }
        method = under_conditions(job.method(), self.config)
        public = self.partition.public if "public-data" in method.needs else None
        augment = Augment(preprocess, job.data.mirrored) if self.config.augment else None
        network, *others = architectures.networks(self.config, job.backbone, job.data.classes)
        training = [replace(examples, augment=augment) for examples in clients.values()]
        self.federation = Federation(
            method,
            self.config,
            network,
            as_labelled(training, self.config, len(job.data.classes)),
            dice_loss if job.data.dense else cross_entropy,
            validation=[by_client.get(name, examples) for name, examples in clients.items()],
            public=self._examples({"public": public})["public"] if public else None,
            preprocess=preprocess,
            others=others,
            domains=[self.partition.domain_of.get(name, "") for name in clients],
        )
        self.evaluator = Evaluator(self.federation, targets, clients, tests, validations)

    def train(self, on_round: Callable[[int], None], processes: int = 1) -> Record:
        """With its clients spread over `processes`, this one included."""
        workers = self.federation.clients.workers
        try:
            workers.start(processes, self.shared(), partial(_rebuilt, self.job, self.store))
            return self._record("done", **self._rounds(on_round))
        except DivergedError as reason:
            return self._record("diverged", reason=str(reason))
        finally:
            workers.stop()

    def shared(self) -> Shared:
        scored = self.evaluator.clients, self.evaluator.tests, self.evaluator.validations
        return [self.federation.clients, *(examples for s in scored for examples in s.values())]

    def _rounds(self, on_round: Callable[[int], None]) -> dict[str, Any]:
        checkpointed = time.monotonic()
        while True:
            self.logs.append(self._round())
            done = self.federation.round
            if done == self.config.rounds or done % self.config.eval_every == 0:
                self.history.append(self.evaluator.evaluate())
            on_round(done)
            if done == self.config.rounds:
                self._require_a_step()
                return self._results()
            if time.monotonic() - checkpointed >= CHECKPOINT_SECONDS:
                self._checkpoint()
                checkpointed = time.monotonic()

    def _round(self) -> dict[str, Any]:
        start = time.perf_counter()
        logged = self.federation.run_round()  # it ends by reading the weights, so a GPU is idle
        if self.config.timed:
            logged["round_seconds"] = round(time.perf_counter() - start, 4)
        count, rounds = self.config.snapshots or 0, self.config.rounds
        if self.federation.round in {-(-rounds * k // count) for k in range(1, count + 1)}:
            logged["tsne"] = self.evaluator.snapshot()
        return logged

    def _require_a_step(self) -> None:
        """An untrained model's score would pass for the method's."""
        logged, federation = set().union(*self.logs), self.federation
        trains = self.job.method().uses_lr and federation.scores_its_weights
        unchanged = trains and federation.clients.is_initial(federation.weights())
        if unchanged and "loss" in logged:
            raise HookError(
                "The clients trained, but the global model never changed. Their weights must reach "
                "super().aggregate",
                *("aggregate", "accept", "upload", "collect", "run_round"),
            )
        if unchanged or (IDLE in logged and "loss" not in logged):
            raise HookError(
                "No step was taken in any round. training_step must return the loss",
                *("training_step", "fit", "local_update", "run_round"),
            )

    def _examples(self, sets: dict[str, Samples]) -> dict[str, Examples]:
        sets = {name: samples for name, samples in sets.items() if len(samples)}
        device, images = self.job.device, [samples.images for samples in sets.values()]
        inputs = self.job.backbone.inputs(self.config, images, device)
        side = self.job.backbone.preprocess(self.config).size
        labels = (torch.tensor(resized_masks(s.labels, side), device=device) for s in sets.values())
        return {
            name: Examples(stored, answers, prepare)
            for name, answers, (stored, prepare) in zip(sets, labels, inputs, strict=True)
        }

    def _checkpoint(self) -> None:
        state = {
            "federation": self.federation.state_dict(),
            "history": [evaluation.model_dump() for evaluation in self.history],
            "logs": self.logs,
            "seconds": time.monotonic() - self.started,
        }
        save_checkpoint(self.store.work_path(self.job.id, "checkpoint"), state)

    def resume(self) -> None:
        path = self.store.work_path(self.job.id, "checkpoint")
        if state := load_checkpoint(path, self.job.device):
            self.federation.load_state_dict(state["federation"])
            self.history = [Evaluation(**evaluation) for evaluation in state["history"]]
            self.logs = state["logs"]
            self.started -= state["seconds"]

    def _results(self) -> dict[str, Any]:
        weights, path = self.federation.weights(), self.store.weights_path(self.job.id)
        write_bytes(path, save({name: t.cpu().contiguous().clone() for name, t in weights.items()}))
        artifacts = {"weights": path}
        if not self.federation.scores_its_weights:
            artifacts["state"] = self.store.state_path(self.job.id)
            save_checkpoint(artifacts["state"], self.federation.state_dict())
        new = self.partition.new_clients
        few, tests = (self._examples({n: pair[k] for n, pair in new.items()}) for k in (0, 1))
        return self.evaluator.final_measures() | {
            "new_clients": few_shot_scores(self.federation, few, tests),
            "scores": self.history[-1].scores,
            "mean": self.history[-1].mean,
            "selected_rounds": {
                "last": self.history[-1].round,
                "validation": max(self.history, key=lambda entry: entry.validation_mean).round,
                "oracle": max(self.history, key=lambda entry: entry.mean).round,
            },
            "artifacts": {
                k: p.relative_to(self.store.folder).as_posix() for k, p in artifacts.items()
            },
            "weights_sha256": weights_sha256(weights),
        }

    def _record(self, status: Status, **results: Any) -> Record:
        clients, rounds = self.partition.clients, range(1, self.federation.round + 1)
        visits = Counter(client for number in rounds for client in self.federation.sampled(number))
        validations, tests = self.evaluator.validations, self.evaluator.tests
        sizes: dict[str, Any] = {
            "train": {name: len(samples) for name, samples in clients.items()},
            "validation": {name: len(examples) for name, examples in validations.items()},
            "validation_from": {n: self.partition.targets[n].validation_from for n in validations},
            "test": {name: len(examples) for name, examples in tests.items()},
            "never_sampled": [c for k, c in enumerate(clients) if k not in visits],
            "visits": visits.total(),
            "notes": self.partition.notes,
        } | facts(self.federation, list(clients))
        if self.config.alpha and self.config.protocol == "in-domain" and not self.job.data.dense:
            count = partial(np.bincount, minlength=len(self.job.data.classes))
            sizes["train_by_class"] = {
                name: count(s.labels).tolist() for name, s in clients.items()
            }
        traffic = vars(self.federation.traffic)
        return self.job.record(status, sizes, **self._so_far(), **traffic, **results)

    def progress(self) -> Progress:
        scores = self.history[-1].scores if self.history else {}
        record = self.job.record("not-run", scores=scores, **self._so_far())
        by_client = any(name != target.domain for name, target in self.partition.targets.items())
        known = dict(record) | {"status": "running"}
        return Progress(**known, round=self.federation.round, by_client=by_client)

    def _so_far(self) -> dict[str, Any]:
        names = sorted({name for entries in self.logs for name in entries})
        return {
            "history": self.history,
            "diagnostics": {name: [entries.get(name) for entries in self.logs] for name in names},
            "seconds": round(time.monotonic() - self.started, 2),
        }


def _rebuilt(job: Job, store: RecordStore) -> Shared:
    return Run(job, store).shared()
