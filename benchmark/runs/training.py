"""One run: its rounds, evaluations and checkpoints, ending in a record."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from statistics import fmean
from typing import Any

import torch
from safetensors.torch import save

from benchmark.federation.checkpoint import load_checkpoint, save_checkpoint
from benchmark.federation.context import DivergedError
from benchmark.federation.examples import Examples
from benchmark.federation.simulation import Federation
from benchmark.federation.weights import weights_sha256
from benchmark.protocols.own_splits import with_corruptions
from benchmark.protocols.scoring import Predictions, domain_distance, predict
from benchmark.randomness import keyed
from benchmark.runs.job import Job
from benchmark.runs.records import Evaluation, Record, RecordStore, Scores, Status
from data_modules.augmentation import Augment
from data_modules.files import write_bytes
from data_modules.samples import Samples

CHECKPOINT_SECONDS = 10.0


class Run:
    def __init__(self, job: Job, store: RecordStore) -> None:
        self.job, self.config, self.store = job, job.config, store
        self.started = time.monotonic()
        self.history: list[Evaluation] = []
        self.logs: list[dict[str, Any]] = []

        self.partition = with_corruptions(job.partition(), self.config)
        targets, preprocess = self.partition.targets, job.backbone.preprocess(self.config)
        self.clients = self._examples(self.partition.clients)
        self.tests = self._examples({name: target.test for name, target in targets.items()})
        self.validations = self._examples({name: t.validation for name, t in targets.items()})
        own = {
            c: examples
            for name, examples in self.validations.items()
            for c in targets[name].clients
        }
        method = self.method = job.method()
        public = self.partition.public if "public-data" in method.needs else None
        augment = Augment(preprocess, job.data.mirrored) if self.config.augment else None
        with keyed(self.config.seed, "weights"):
            network = job.backbone.build(self.config, job.data.classes)
        self.federation = Federation(
            method,
            self.config,
            network,
            [replace(examples, augment=augment) for examples in self.clients.values()],
            validation=[own.get(name, examples) for name, examples in self.clients.items()],
            public=self._examples({"public": public})["public"] if public else None,
            preprocess=preprocess,
        )

    def train(self, on_round: Callable[[int], None]) -> Record:
        self._resume()
        checkpointed = time.monotonic()
        try:
            while True:
                self.logs.append(self.federation.run_round())
                on_round(self.federation.round)
                if self.federation.round == self.config.rounds:
                    return self._record("done", **self._results(self._evaluate()))
                if self.federation.round % self.config.eval_every == 0:
                    self._evaluate()
                if time.monotonic() - checkpointed >= CHECKPOINT_SECONDS:
                    self._checkpoint()
                    checkpointed = time.monotonic()
        except DivergedError as reason:
            return self._record("diverged", reason=str(reason))

    def _examples(self, sets: dict[str, Samples]) -> dict[str, Examples]:
        sets = {name: samples for name, samples in sets.items() if len(samples)}
        device, images = self.job.device, [samples.images for samples in sets.values()]
        inputs = self.job.backbone.inputs(self.config, images, device)
        return {
            name: Examples(stored, torch.tensor(samples.labels, device=device), prepare)
            for (name, samples), (stored, prepare) in zip(sets.items(), inputs, strict=True)
        }

    def _evaluate(self) -> dict[str, Predictions]:
        numbers = {name: number for number, name in enumerate(self.partition.clients)}
        validation: dict[str, Predictions] = {}
        test: dict[str, Predictions] = {}
        for name, target in self.partition.targets.items():
            clients = [numbers[client] for client in target.clients]
            wanted = [
                (into, sets[name])
                for into, sets in ((validation, self.validations), (test, self.tests))
                if name in sets
            ]
            predicted = predict(self.federation, clients, [examples for _, examples in wanted])
            for (into, _), predictions in zip(wanted, predicted, strict=True):
                into[name] = predictions
        self.history.append(
            Evaluation(
                **_scores(Predictions.accuracy, test, validation).model_dump(),
                round=self.federation.round,
                validation_scores={name: own.accuracy() for name, own in validation.items()},
                balanced=_scores(Predictions.balanced_accuracy, test, validation),
                loss=fmean(predictions.loss() for predictions in test.values()),
            )
        )
        return test

    def _source_distance(self) -> float | None:
        sources = [
            target for name, target in self.partition.targets.items() if name not in self.tests
        ]
        numbers = {name: number for number, name in enumerate(self.clients)}
        if len(sources) < 2:
            return None
        features = self.federation.features
        return domain_distance(
            [
                torch.cat([features(numbers[c], self.clients[c]) for c in source.clients])
                for source in sources
            ]
        )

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

    def _results(self, test: dict[str, Predictions]) -> dict[str, Any]:
        weights, path = self.federation.weights(), self.store.weights_path(self.job.id)
        write_bytes(path, save({name: t.cpu().contiguous().clone() for name, t in weights.items()}))
        artifacts = {"weights": path}
        if not self.federation.scores_its_weights:
            artifacts["state"] = self.store.state_path(self.job.id)
            save_checkpoint(artifacts["state"], self.federation.state_dict())
        by_domain = defaultdict(list)
        for name, predictions in test.items():
            by_domain[self.partition.targets[name].domain].append(predictions)
        domains = {name: Predictions.joined(parts) for name, parts in by_domain.items()}
        return {
            "scores": self.history[-1].scores,
            "mean": self.history[-1].mean,
            "selected_rounds": {
                "last": self.history[-1].round,
                "validation": max(self.history, key=lambda entry: entry.validation_mean).round,
                "oracle": max(self.history, key=lambda entry: entry.mean).round,
            },
            "calibration_error": {name: d.calibration_error() for name, d in domains.items()},
            "confusion": {name: d.confusion() for name, d in domains.items()},
            "domain_distance": self._source_distance(),
            "artifacts": {
                k: p.relative_to(self.store.folder).as_posix() for k, p in artifacts.items()
            },
            "weights_sha256": weights_sha256(weights),
        }

    def _record(self, status: Status, **results: Any) -> Record:
        targets, rounds = self.partition.targets, range(1, self.federation.round + 1)
        sampled = {client for number in rounds for client in self.federation.sampled(number)}
        sizes = {
            "train": {name: len(samples) for name, samples in self.partition.clients.items()},
            "validation": {name: len(examples) for name, examples in self.validations.items()},
            "validation_from": {name: targets[name].validation_from for name in self.validations},
            "test": {name: len(examples) for name, examples in self.tests.items()},
            "never_sampled": [c for k, c in enumerate(self.partition.clients) if k not in sampled],
            "notes": self.partition.notes,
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


def _scores(
    metric: Callable[[Predictions], float],
    test: dict[str, Predictions],
    validation: dict[str, Predictions],
) -> Scores:
    scores = {name: metric(predictions) for name, predictions in test.items()}
    return Scores(
        scores=scores,
        mean=fmean(scores.values()),
        validation_mean=fmean(map(metric, validation.values())),
    )
