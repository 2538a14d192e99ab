"""Majority class: the score that label skew gives away, to a client that looks at no image."""

from torch import Tensor

from baselines.personalized.gaussian import class_priors
from benchmark.federation import Aggregator, Channel, Client, Method


class MajorityClient(Client):
    def predict_step(self, inputs: Tensor, batch_idx: int) -> Tensor:
        priors = class_priors(self.examples.labels, self.context.num_classes)
        return priors.log().float().expand(len(inputs), -1)


class IdleAggregator(Aggregator):
    def run_round(self, clients: Channel) -> None:
        """There is nothing to train."""


MAJORITY = Method(
    name="majority",
    title="Majority class",
    source="No learning: each client predicts the commonest class of its training data",
    client=MajorityClient,
    aggregator=IdleAggregator,
    personalized=True,
    cost=0.0,
)
