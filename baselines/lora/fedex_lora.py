"""FedEx-LoRA: the product of the mean factors is not the mean of the products. The server adds the
difference to the frozen weight, which therefore travels down too."""

from benchmark.backbones.lora import factors
from benchmark.federation import Aggregator, Message, Method, Weights
from data_modules.errors import InputError


class FedExAggregator(Aggregator):
    def initialize(self) -> None:
        needed = {f"{name}.{factor}.weight" for name in factors(self.model) for factor in "ab"}
        if not needed <= self.shared_parameters().keys():
            raise InputError(
                f"The halves of {self.config.method} cannot be combined: both want LoRA's factors. "
                "FedEx-LoRA averages all of them."
            )

    def updates(self, weights: Weights) -> Weights:
        """sBA of each layer."""
        return {
            name: layer.scale * weights[f"{name}.b.weight"] @ weights[f"{name}.a.weight"]
            for name, layer in factors(self.model).items()
        }

    def accept(self, upload: Message) -> Message:
        """The products are averaged beside the factors."""
        weights = super().accept(upload)["weights"]
        return upload | {"weights": weights | self.updates(weights)}

    def aggregate(self, mean: Weights, uploads: list[Message]) -> None:
        of_means = self.updates(mean)
        for name, layer in factors(self.model).items():
            layer.base.add_(mean.pop(name) - of_means[name])
        super().aggregate(mean, uploads)


FEDEX_LORA = Method(
    name="fedex-lora",
    title="FedEx-LoRA",
    source="FedEx-LoRA: Exact Aggregation for Federated and Efficient Fine-Tuning of Foundation "
    "Models",
    aggregator=FedExAggregator,
    needs={"lora"},
    cost=1.0,
)
