"""FedNova: divides each update by its client's local work, so that more steps give no more say.

BatchNorm's statistics are not sums of gradients, so they are averaged as in FedAvg."""

from fedshift import Aggregator, Client, Message, Method, Weights, zeros_like


def local_work(steps: int, rho: float) -> float:
    """‖a‖₁, the total weight of the gradients in that many steps of SGD with momentum ρ."""
    return (steps - rho * (1 - rho**steps) / (1 - rho)) / (1 - rho)


class FedNovaClient(Client):
    def upload(self) -> Message:
        # Adam's momentum is a mean of gradients, so each of its steps counts once.
        rho = self.config.momentum if self.config.optimizer in (None, "sgd") else 0.0
        before = self.earlier_steps  # their momentum still moves the weights
        work = local_work(before + self.global_step, rho) - local_work(before, rho)
        return super().upload() | {"work": work}


class FedNovaAggregator(Aggregator):
    """w ← w + τ_eff Σ pᵢ Δᵢ/‖aᵢ‖₁, where τ_eff = Σ pᵢ ‖aᵢ‖₁."""

    def initialize(self) -> None:
        self.direction = zeros_like(self.shared_parameters())

    def accept(self, upload: Message) -> Message:
        for name, w in self.shared_parameters().items():
            delta = upload["weights"][name] - w.detach()
            self.direction[name] += self.share(upload) / upload["work"] * delta
        return super().accept(upload)

    def aggregate(self, mean: Weights, uploads: list[Message]) -> None:
        total = sum(self.share(upload) for upload in uploads)
        tau_eff = sum(self.share(upload) * upload["work"] for upload in uploads) / total
        w = self.model.state_dict()
        stepped = {name: w[name] + tau_eff / total * d for name, d in self.direction.items()}
        self.direction = zeros_like(self.direction)
        self.log("effective_steps", tau_eff)
        super().aggregate(mean | stepped, uploads)


FEDNOVA = Method(
    name="fednova",
    title="FedNova",
    source="Tackling the Objective Inconsistency Problem in Heterogeneous Federated Optimization",
    client=FedNovaClient,
    aggregator=FedNovaAggregator,
    cost=1.0,
)
