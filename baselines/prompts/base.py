"""What the methods on CLIP's two towers share."""

import torch
from torch import Tensor, nn

from benchmark.backbones.frozen import FrozenNetwork, TextHead
from benchmark.federation import Batch, Client, Network
from benchmark.federation.context import S

TEMPLATE = "a photo of a {}"


def class_texts(frozen: FrozenNetwork, template: str) -> list[str]:
    return [template.replace("{}", name.replace("_", " ")) for name in frozen.classes]


def text_head(frozen: FrozenNetwork, template: str = TEMPLATE) -> TextHead:
    return TextHead(frozen.embedder.class_vectors(class_texts(frozen, template)))


def random_tokens(*shape: int) -> nn.Parameter:
    return nn.Parameter(0.02 * torch.randn(shape))


class PromptedNetwork(Network):
    """Its head is the zero-shot classifier, which `forward` need not use."""

    def __init__(self, frozen: FrozenNetwork) -> None:
        super().__init__(frozen.encode, frozen.feature_dim, frozen.num_classes, text_head(frozen))
        self.towers = frozen.embedder.towers()
        self.names = class_texts(frozen, "{}.")
        """What follows a learned context."""


class PromptClient(Client[S]):
    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        return self.context.task_loss(self.model(batch.inputs), batch.labels)
