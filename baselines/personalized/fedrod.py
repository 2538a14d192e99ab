"""FedRoD: a shared head learns as if classes were balanced, and a personal head corrects it."""

from copy import deepcopy

from torch import Tensor

from benchmark.federation import Batch, Client, Context, Method, Network


class TwoHeads(Network):
    def __init__(self, network: Network, context: Context) -> None:
        super().__init__(network.body, network.feature_dim, network.num_classes, network.head)
        self.personal_head = deepcopy(network.head)

    def forward(self, inputs: Tensor) -> Tensor:
        z = self.features(inputs)
        logits: Tensor = self.head(z) + self.personal_head(z)
        return logits


class FedRoDClient(Client):
    model: TwoHeads

    def initialize(self) -> None:
        # −inf for an absent class, which takes it out of the softmax.
        self.log_counts = self.class_counts().log()

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        z = self.model.features(batch.inputs)
        generic, correction = self.model.head(z), self.model.personal_head(z.detach())
        generic_loss = self.context.task_loss(generic + self.log_counts, batch.labels)
        personal_loss = self.context.task_loss(generic.detach() + correction, batch.labels)
        self.log_dict({"generic_loss": generic_loss, "personal_loss": personal_loss})
        return generic_loss + personal_loss


FEDROD = Method(
    name="fedrod",
    title="FedRoD",
    source="On Bridging Generic and Personalized Federated Learning for Image Classification",
    client=FedRoDClient,
    needs={"features"},
    network=TwoHeads,
    personal=lambda network, settings: [
        name for name in network.state_dict() if name.startswith("personal_head.")
    ],
    cost=1.0,
)
