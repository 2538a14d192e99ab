"""Every model is a body, which makes features, and a head, which makes logits of them."""

from torch import Tensor, nn

BatchNorm = nn.modules.batchnorm._BatchNorm
"""The base of every kind, SyncBatchNorm included."""


class Network(nn.Module):
    """A body, which makes features, and a head, which makes logits of them."""

    pretrained = False

    def __init__(
        self, body: nn.Module, feature_dim: int, num_classes: int, head: nn.Module | None = None
    ) -> None:
        super().__init__()
        self.body = body
        self.head = nn.Linear(feature_dim, num_classes) if head is None else head
        self.feature_dim = feature_dim
        self.num_classes = num_classes

    def features(self, inputs: Tensor) -> Tensor:
        features: Tensor = self.body(inputs)
        return features

    def forward(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(inputs))
        return logits
