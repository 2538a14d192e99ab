"""Arithmetic on named tensors."""

import hashlib

import torch
from torch import Tensor, nn

from benchmark.backbones.network import BatchNorm
from benchmark.precision import in_64_bits

Weights = dict[str, Tensor]


class RunningMean:
    """A weighted mean that holds one model's worth of memory, however many are added."""

    def __init__(self) -> None:
        self._sums: Weights = {}
        self._kinds: dict[str, tuple[torch.dtype, torch.device]] = {}
        self._totals: dict[str, float] = {}

    def add(self, weights: Weights, share: float = 1.0) -> None:
        """A tensor's mean is over those who gave it."""
        for name, given in weights.items():
            tensor = given.to_dense()
            if name not in self._sums:
                self._sums[name] = in_64_bits(torch.zeros_like(tensor))
                self._kinds[name] = tensor.dtype, tensor.device
            self._sums[name].add_(tensor.cpu() if tensor.is_mps else tensor, alpha=share)
            self._totals[name] = self._totals.get(name, 0.0) + share

    def result(self) -> Weights:
        """Integer tensors, such as BatchNorm's batch counter, are rounded."""
        mean = {}
        for name, (dtype, device) in self._kinds.items():
            exact = self._sums[name] / self._totals[name]
            mean[name] = (exact if dtype.is_floating_point else exact.round()).to(dtype).to(device)
        return mean


def load_weights(model: nn.Module, weights: Weights) -> None:
    """Overwrites the named tensors of `model` and leaves its others alone. If a tensor is given
    under two names, the first counts, which is the one that `trainable` has."""
    live = model.state_dict()  # load_state_dict takes several times as long, on every visit
    for name, tensor in weights.items():
        if name not in live or live[name].shape != tensor.shape:
            raise KeyError(f"The model has no tensor named {name} of shape {list(tensor.shape)}.")
    for name in reversed(live):
        if name in weights:
            live[name].copy_(weights[name].detach())


def first_names(model: nn.Module) -> dict[str, str]:
    """From each name in the model's state to the first name of that tensor."""
    first: dict[int, str] = {}
    state = model.state_dict(keep_vars=True)
    return {name: first.setdefault(id(tensor), name) for name, tensor in state.items()}


def trainable(model: nn.Module) -> Weights:
    """The live parameters that training moves. BatchNorm's statistics are not among them."""
    return {name: value for name, value in model.named_parameters() if value.requires_grad}


def zeros_like(weights: Weights) -> Weights:
    return {name: torch.zeros_like(tensor) for name, tensor in weights.items()}


def batch_norm_keys(model: nn.Module) -> set[str]:
    """By module type: a search for 'bn' in the name misses a ResNet's shortcuts."""
    return {
        f"{path}.{key}"
        for path, module in model.named_modules(remove_duplicate=False)
        if isinstance(module, BatchNorm)
        for key in module.state_dict()
    }


def weights_sha256(weights: Weights) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode())
        digest.update(weights[name].cpu().flatten().contiguous().view(torch.uint8).numpy().data)
    return digest.hexdigest()
