"""FedPGP: a client's prompt is the global one plus a low-rank term of its own. A contrast draws the
global prompt's texts to CLIP's own, and away from the personal prompt's."""

from torch import Tensor
from torch.nn.functional import cosine_similarity, softplus

from baselines.prompts.base import PromptedNetwork, random_tokens
from benchmark.backbones.frozen import FrozenNetwork
from benchmark.config import Count, tunable
from benchmark.federation import Batch, Client, Context, Method, Settings


class FedPgpSettings(Settings):
    tokens: Count = 16
    rank: Count = 8
    mu: float = tunable(1.0, search=(0.1, 10), loss_weight=True, ge=0)
    """The weight of the contrast."""
    tau: float = tunable(0.5, search=(0.1, 1), gt=0)


class FedPgpNetwork(PromptedNetwork):
    anchors: Tensor

    def __init__(self, frozen: FrozenNetwork, context: Context[FedPgpSettings]) -> None:
        super().__init__(frozen)
        tokens, rank = context.settings.tokens, context.settings.rank
        width = self.towers.text_width
        self.global_prompt = random_tokens(tokens, width)
        self.u, self.v = random_tokens(tokens, rank), random_tokens(rank, width)
        # The authors' handcrafted prompt is the placeholder that the learned tokens replace.
        plain = frozen.embedder.class_vectors(["X " * tokens + name for name in self.names])
        self.register_buffer("anchors", plain, persistent=False)

    def texts(self, prompt: Tensor) -> Tensor:
        return self.towers.text(self.names, prompt[None])

    def personal_texts(self) -> Tensor:
        return self.texts(self.global_prompt + self.u @ self.v)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.towers.logits(self.features(inputs), self.personal_texts())


class FedPgpClient(Client[FedPgpSettings]):
    model: FedPgpNetwork

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        model = self.model
        personal, shared = model.personal_texts(), model.texts(model.global_prompt)
        logits = model.towers.logits(model.features(batch.inputs), personal)
        task = self.context.task_loss(logits, batch.labels)
        # Cross-entropy over one positive and one negative.
        gap = cosine_similarity(shared, personal) - cosine_similarity(shared, model.anchors)
        contrast = softplus(gap / self.settings.tau).mean()
        self.log_dict({"task_loss": task, "contrastive_loss": contrast})
        return task + self.settings.mu * contrast


FEDPGP = Method(
    name="fedpgp",
    title="FedPGP",
    source="Harmonizing Generalization and Personalization in Federated Prompt Learning",
    client=FedPgpClient,
    settings=FedPgpSettings,
    network=FedPgpNetwork,
    personal=lambda network, settings: {"u", "v"},
    needs={"text-tower"},
    backbone="encoder",
    class_texts="per step",
    cost=4,
)
