"""What is measured of a run's model."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import torch

from benchmark.federation.examples import Examples
from benchmark.federation.simulation import Federation
from benchmark.protocols.partition import Target
from benchmark.protocols.scoring import Predictions, domain_distance, predictions_of
from benchmark.protocols.self_training import self_trained_logits
from benchmark.records.record import Evaluation, Scores

SNAPSHOT_POINTS = 500
PERPLEXITY = 30
ByTarget = dict[str, Predictions]


@dataclass
class Evaluator:
    federation: Federation
    targets: dict[str, Target]
    clients: dict[str, Examples]
    tests: dict[str, Examples]
    validations: dict[str, Examples]
    _latest: ByTarget = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._numbers = {name: number for number, name in enumerate(self.clients)}

    def evaluate(self) -> Evaluation:
        validation: ByTarget = {}
        test = self._latest = {}
        sides = (validation, self.validations), (test, self.tests)
        wanted = {n: [(into, sets[n]) for into, sets in sides if n in sets] for n in self.targets}
        requests = [
            (client, [examples for _, examples in wanted[name]])
            for name in self.targets
            for client in self._scored(name)
        ]
        clients: dict[str, ByTarget] = {}
        averages = any(len(self._scored(name)) > 1 for name in self.tests)
        answers = self.federation.predict(requests)
        for name in self.targets:
            by_set = zip(*(next(answers) for _ in self._scored(name)), strict=True)
            for (into, examples), logits in zip(wanted[name], by_set, strict=True):
                into[name] = predictions_of(list(logits), examples)
                if into is test and averages:
                    own = zip(self.targets[name].clients, logits, strict=True)
                    clients[name] = {c: predictions_of([each], examples) for c, each in own}
        return Evaluation(
            **_scores(
                lambda predictions: predictions.score(), test, validation, clients
            ).model_dump(),
            round=self.federation.round,
            validation_scores={
                name: predictions.score() for name, predictions in validation.items()
            },
            balanced=_scores(Predictions.balanced_accuracy, test, validation, clients),
            loss=fmean(predictions.loss() for predictions in test.values()),
            bytes_sent=self.federation.traffic.bytes_up + self.federation.traffic.bytes_down,
        )

    def final_measures(self) -> dict[str, Any]:
        """The record's keys that are measured once, after the last evaluation."""
        by_domain = defaultdict(list)
        for name, predictions in self._latest.items():
            by_domain[self.targets[name].domain].append(predictions)
        domains = {name: Predictions.joined(parts) for name, parts in by_domain.items()}
        share = self.federation.context.config.self_training
        return {
            "calibration_error": {name: d.calibration_error() for name, d in domains.items()},
            "auc": {name: auc for name, d in domains.items() if (auc := d.auc()) is not None},
            "confusion": {name: d.confusion() for name, d in domains.items()},
            "domain_distance": self._source_distance(),
            "self_trained": {n: self._self_trained(n, share) for n in self.tests} if share else {},
        }

    def snapshot(self) -> list[list[float]]:
        """The x, y and class of some test images of each target, by t-SNE of their features."""
        from sklearn.manifold import TSNE

        each, tests = max(1, SNAPSHOT_POINTS // len(self.tests)), list(self.tests.items())
        requests = [(self._scored(name)[0], test) for name, test in tests[:SNAPSHOT_POINTS]]
        labels = [label for _, test in requests for label in test.labels[:each].tolist()]
        tsne = TSNE(perplexity=min(PERPLEXITY, (len(labels) - 1) / 3), random_state=0)
        features = torch.cat(list(self.federation.features(requests, each)))
        places = tsne.fit_transform(features.cpu().numpy()).tolist()
        return [[round(x, 1), round(y, 1), c] for (x, y), c in zip(places, labels, strict=True)]

    def _scored(self, target: str) -> list[int]:
        """The clients whose models are scored on it: one, if they all have the same."""
        names = self.targets[target].clients
        return [self._numbers[n] for n in (names if self.federation.personalized else names[:1])]

    def _self_trained(self, target: str, share: float) -> float:
        logits = []
        for number in self._scored(target):
            with self.federation.deployed(number) as client:
                logits.append(self_trained_logits(client, self.tests[target], share))
        return predictions_of(logits, self.tests[target]).score()

    def _source_distance(self) -> float | None:
        sources = [target for name, target in self.targets.items() if name not in self.tests]
        if len(sources) < 2:
            return None
        features = self.federation.features(
            [(self._numbers[c], self.clients[c]) for source in sources for c in source.clients]
        )
        return domain_distance([torch.cat([next(features) for _ in s.clients]) for s in sources])


def _scores(
    metric: Callable[[Predictions], float],
    test: ByTarget,
    validation: ByTarget,
    clients: dict[str, ByTarget],
) -> Scores:
    scores = {name: metric(predictions) for name, predictions in test.items()}
    return Scores(
        scores=scores,
        mean=fmean(scores.values()),
        validation_mean=fmean(map(metric, validation.values())),
        by_client={name: {c: metric(p) for c, p in own.items()} for name, own in clients.items()},
    )
