"""FedOTP: each client has a global prompt and one of its own. A class's score is the similarity of
the image's patches to its two texts, weighted by an unbalanced optimal transport."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from baselines.prompts.base import PromptClient, PromptedNetwork, random_tokens
from benchmark.backbones.frozen import FrozenNetwork
from benchmark.config import Count, tunable
from benchmark.federation import Context, Method, Settings
from benchmark.precision import full_precision

MOST_ITERATIONS, TOLERANCE = 100, 1e-3


class FedOtpSettings(Settings):
    tokens: Count = 16
    gamma: float = tunable(0.8, search=(0.5, 1), log=False, gt=0, le=1)
    """The share of the patches' mass that the two prompts take."""
    epsilon: float = tunable(0.1, search=(0.03, 1), ge=0.02)
    """The weight of the plan's entropy."""


@torch.no_grad()
def transport_plan(similarity: Tensor, gamma: float, epsilon: float) -> Tensor:
    """For (..., patches, prompts), by Dykstra's algorithm. A patch gives at most its even share of
    the mass, and the prompts get equal parts of gamma."""
    patches, prompts = similarity.shape[-2:]
    kernel = ((similarity - 1) / epsilon).exp()
    v = torch.ones_like(kernel[..., :1, :])
    for _ in range(MOST_ITERATIONS):
        u = (1 / patches / (kernel * v).sum(-1, keepdim=True)).clamp(max=1)
        before, v = v, gamma / prompts / (kernel * u).sum(-2, keepdim=True)
        if (v - before).abs().mean() < TOLERANCE:
            break
    return u * kernel * v


class FedOtpNetwork(PromptedNetwork):
    def __init__(self, frozen: FrozenNetwork, context: Context[FedOtpSettings]) -> None:
        super().__init__(frozen)
        self.settings, shape = context.settings, (context.settings.tokens, self.towers.text_width)
        self.global_prompt, self.local_prompt = random_tokens(*shape), random_tokens(*shape)

    def features(self, inputs: Tensor) -> Tensor:
        return super().features(inputs).mean(1)

    def forward(self, inputs: Tensor) -> Tensor:
        prompts = torch.stack([self.global_prompt, self.local_prompt])[None, :, None]
        return self.matched(self.body(inputs), self.towers.text(self.names, prompts))

    @full_precision
    def matched(self, patches: Tensor, texts: Tensor) -> Tensor:
        patches, texts = normalize(patches, dim=-1), normalize(texts, dim=-1)
        similarity = torch.einsum("bmd,ncd->bcmn", patches, texts)
        plan = transport_plan(similarity, self.settings.gamma, self.settings.epsilon)
        return self.towers.logit_scale * (plan * similarity).sum((2, 3))


FEDOTP = Method(
    name="fedotp",
    title="FedOTP",
    source="Global and Local Prompts Cooperation via Optimal Transport for Federated Learning",
    client=PromptClient,
    settings=FedOtpSettings,
    network=FedOtpNetwork,
    personal=lambda network, settings: {"local_prompt"},
    needs={"text-tower", "patches"},
    backbone="encoder",
    class_texts="per step",
    cost=4,
)
