"""Scores the clients that were held out of training, after a few examples of each class."""

from dataclasses import replace

from torch.nn.functional import one_hot

from benchmark.federation.examples import Examples
from benchmark.federation.simulation import Federation
from benchmark.protocols.scoring import predictions_of

SHOTS = (0, 1, 5, 10)


def few_shot_scores(
    federation: Federation, train: dict[str, Examples], test: dict[str, Examples]
) -> dict[int, dict[str, float]]:
    scores: dict[int, dict[str, float]] = {}
    for number, (name, examples) in enumerate(test.items()):
        sets = [first_of_each_class(train[name], shots) for shots in SHOTS]
        answers = federation.predict_as_new(number, sets, examples)
        for shots, logits in zip(SHOTS, answers, strict=True):
            scores.setdefault(shots, {})[name] = predictions_of([logits], examples).score()
    return scores


def first_of_each_class(examples: Examples, shots: int) -> Examples:
    """A client's samples are in random order. It may have fewer of a class, or none."""
    members = one_hot(examples.labels)
    rows = ((members.cumsum(0) * members).sum(1) <= shots).nonzero()[:, 0]
    inputs = examples.inputs[rows.to(examples.inputs.device)]
    return replace(examples, inputs=inputs, labels=examples.labels[rows])
