"""Fed-DIP's client (Eq 8 and 17) and its server, which distils on public images (Section 3.2)."""

from copy import deepcopy
from dataclasses import replace

import torch
from torch import Tensor

from benchmark.backbones.pretrained.towers import cosines
from benchmark.federation import Aggregator, Batch, Client, Context, Message, Method, Weights
from benchmark.federation.optimizers import make_optimizer
from methods.fed_dip.midd import Midd, divergence, regional_logits
from methods.fed_dip.network import CachedNetwork, FedDipNetwork, fuse
from methods.fed_dip.settings import CachedSettings, FedDipSettings

INFERENCE_BATCH = 64


@torch.no_grad()
def public_features(model: FedDipNetwork, context: Context) -> Tensor:
    assert context.public, "Fed-DIP needs public images"
    batches = context.public.in_order(INFERENCE_BATCH)
    return torch.cat([context.forward(lambda x: model.image(x)[0], x) for x, _ in batches])


@torch.no_grad()
def public_logits(model: FedDipNetwork, context: Context) -> Tensor:
    return context.forward(model.classify, public_features(model, context))


class FedDipClient(Client[FedDipSettings]):
    model: FedDipNetwork

    @torch.no_grad()
    def receive(self, download: Message) -> None:
        super().receive(download)
        self.ramp = min(
            1, (self.context.round - 1) / (self.settings.ramp * self.config.rounds)
        )  # λ
        if self.settings.midd and self.ramp:
            self.teacher = deepcopy(self.model).requires_grad_(False)
            self.teacher.specific = None  # the global model has none of this client's
            z = public_features(self.model, self.context)
            # Distillation trains the adapters only, so the towers see these images once a round.
            texts = self.context.forward(self.model.texts, z)
            self.public = download["logits"][:, None], z[:, None, None], texts

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        z, patches, texts = self.model.see(batch.inputs)
        specific = self.model.a_ds(z)
        similarity = cosines(fuse(z, specific, self.model.invariant(z)), texts)
        task = self.context.task_loss(self.model.towers.logit_scale * similarity, batch.labels)
        contrastive = self.context.task_loss(
            similarity / self.settings.temperature, batch.labels
        )  # Eq 16
        self.log("task_loss", task)
        self.log("task_accuracy", batch.accuracy(similarity))
        self.log("specific_size", specific.float().norm() / z.float().norm())
        loss = task + self.settings.contrastive_weight * contrastive
        if self.settings.midd and self.ramp:
            loss = loss + self.ramp * self.distillation(batch.inputs, patches, texts)
        return loss

    def distillation(self, inputs: Tensor, patches: Tensor, texts: Tensor) -> Tensor:
        """From last round's global model on its own images, and from the server on public ones."""
        seen = self.teacher.see(inputs)
        teacher = regional_logits(self.teacher, self.teacher.fused(seen.patches), seen.texts)
        own = Midd(self.model, teacher, patches, texts, self.settings)
        rows = torch.randperm(len(self.public[0]))[: len(inputs)]
        logits, public_z, public_texts = (tensor[rows] for tensor in self.public)
        public = Midd(self.model, logits, public_z, public_texts, self.settings)
        consistency = own.consistency() + public.consistency()
        # No label holds A_ds on public images: Eq 6 would teach it wrong logits for the server.
        complementarity = own.complementarity()
        self.log("gamma", own.gamma.mean())
        self.log("consistency", consistency)
        self.log("complementarity", complementarity)
        return consistency + complementarity

    def upload(self) -> Message:
        logits = {"logits": public_logits(self.model, self.context)} if self.settings.midd else {}
        return super().upload() | logits


class FedDipAggregator(Aggregator[FedDipSettings]):
    model: FedDipNetwork

    def initialize(self) -> None:
        self.logits: Tensor | None = None

    def download(self, client: int) -> Message:
        return super().download(client) | {"logits": self.logits}

    def aggregate(self, mean: Weights, uploads: list[Message]) -> None:
        super().aggregate(mean, uploads)
        if self.settings.midd:
            self.distil(torch.stack([upload["logits"] for upload in uploads]).mean(0))
        if self.model.specific and not (self.settings.midd and self.settings.unseen == "server"):
            self.model.specific.load_state_dict(self.model.invariant.state_dict())
        if self.settings.midd:
            self.logits = public_logits(self.model, self.context)

    def distil(self, teacher: Tensor) -> None:
        """Trains A_di, and the branch that stands in for A_ds on a new domain."""
        z = public_features(self.model, self.context)
        adapters = [
            p for a in (self.model.invariant, self.model.specific) if a for p in a.parameters()
        ]
        optimizer = make_optimizer(adapters, self.config, self.context.round)
        for _ in range(self.settings.server_epochs):
            for rows in torch.randperm(len(z)).split(self.config.batch_size):
                student = self.context.forward(self.model.classify, z[rows])
                loss = divergence(teacher[rows], student).mean()
                optimizer.zero_grad()
                loss.backward(inputs=adapters)
                optimizer.step()
                self.context.logbook.add_step("server_loss", loss)


FED_DIP = Method(
    name="fed-dip",
    title="Fed-DIP",
    source="Fed-DIP: Federated Domain Generalization by Synergizing Implicit Disentanglement and "
    "Context-Aware Prompting",
    client=FedDipClient,
    aggregator=FedDipAggregator,
    settings=FedDipSettings,
    network=FedDipNetwork,
    personal=lambda network, settings: [
        name for name in network.state_dict() if name.startswith("specific.")
    ],
    personalized=False,
    needs={"text-tower", "pixels", "public-data"},
    backbone="encoder",
    class_texts=lambda settings: "per image" if settings.cape else None,
    cost=3.5,
    revision=2,
)
CACHED = replace(
    FED_DIP,
    name="fed-dip-cached",
    title="Fed-DIP on cached features",
    caveat=lambda settings: "no visual prompts, one scale",
    settings=CachedSettings,
    network=CachedNetwork,
    needs={"text-tower", "public-data"},
)
