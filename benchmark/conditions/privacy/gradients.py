"""DP-SGD bounds what one sample does to a step. That holds only if the step's gradient is a mean of
gradients that each depend on one sample."""

from typing import Any

import torch
from opacus import GradSampleModule
from torch import Tensor, nn

from benchmark.backbones.network import BatchNorm
from benchmark.conditions.privacy.messages import WITHOUT_BATCH_NORM
from benchmark.federation import Batch, Client
from benchmark.federation.context import Logbook
from benchmark.federation.model import keeps_its_statistics
from benchmark.federation.weights import trainable
from benchmark.randomness import keyed
from data_modules.errors import InputError

PROBED, TOLERANCE = 4, 1e-3


class BySample(GradSampleModule):  # type: ignore[misc]
    """Opacus's gradient of each sample. Its hooks on layers forbid changing an output in place, as
    most networks do, so these are on the outputs."""

    def add_hooks(self, **options: Any) -> None:
        names = {layer: name for name, layer in self._module.named_modules()}
        for layer in self.iterate_submodules(self._module):
            if type(layer) not in self.GRAD_SAMPLERS and list(layer.buffers()):
                raise InputError(
                    f"Opacus cannot split the gradient of {names[layer]} by sample, since that "
                    f"{type(layer).__name__} has buffers. Freeze its own parameters, or replace it"
                )
        super().add_hooks(**options)
        for on_backward in self.autograd_grad_sample_hooks[1::2]:
            on_backward.remove()

    def capture_activations_hook(self, layer: nn.Module, inputs: Any, output: Any) -> Any:
        if not isinstance(output, Tensor):
            raise InputError(
                f"Opacus cannot split the gradient of {type(layer).__name__} by sample"
            )
        if not (output.requires_grad and layer.training and trainable(layer)):
            return None
        # It reads a convolution's input by its memory, which must not be channels-last.
        copies = [x.clone(memory_format=torch.contiguous_format) for x in inputs]
        super().capture_activations_hook(layer, copies, output)
        output.register_hook(lambda g: self.capture_backprops_hook(layer, None, [g], "mean", True))
        return output.clone()


def refuse_coupled_layers(model: nn.Module, method: str) -> None:
    for layer in model.modules():
        if isinstance(layer, BatchNorm) and not keeps_its_statistics(layer):
            raise InputError(
                f"{method}'s BatchNorm mixes the samples of a batch, which privacy=sample does not "
                f"cover. {WITHOUT_BATCH_NORM}"
            )


def refuse_coupled_loss(client: Client, batch: Batch) -> None:
    """The first sample's gradient must not change with the samples beside it, and the samples'
    gradients must add up to the whole."""
    parameters: list[Any] = list(trainable(client.model).values())
    kept, logbook = [(p.grad, p.grad_sample) for p in parameters], client.context.logbook
    rows = torch.arange(min(PROBED, len(batch.labels)), device=batch.labels.device)
    client.context.logbook = Logbook()
    (whole, each), (_, alone) = (_gradients(client, batch, r, parameters) for r in (rows, 0 * rows))
    client.context.logbook = logbook
    for p, (gradient, samples) in zip(parameters, kept, strict=True):
        p.grad, p.grad_sample = gradient, samples
    method, allowed = client.config.method, TOLERANCE * each.norm() + 1e-6
    if (each[0] - alone[0]).norm() > allowed:
        raise InputError(
            f"{method}'s loss mixes the samples of a batch, which privacy=sample does not cover"
        )
    if (each.mean(0) - whole).norm() > allowed:
        raise InputError(
            f"Opacus cannot split {method}'s gradient by sample. A term on the parameters belongs "
            "in parameter_loss"
        )


@torch.enable_grad()
def _gradients(
    client: Client, batch: Batch, rows: Tensor, parameters: list[Any]
) -> tuple[Tensor, Tensor]:
    """Of these rows together, and of each."""
    for p in parameters:
        p.grad = p.grad_sample = None
    with keyed("dropout"):
        output: Any = type(client).training_step(client, Batch(*(t[rows] for t in batch)), 0)
    (output["loss"] if isinstance(output, dict) else output).backward()
    _refuse_unseen_parameters(client.model)
    whole = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
    each = [
        p.new_zeros(len(rows), *p.shape) if p.grad_sample is None else p.grad_sample
        for p in parameters
    ]
    return torch.cat([g.flatten() for g in whole]), torch.cat([g.flatten(1) for g in each], 1)


def _refuse_unseen_parameters(model: nn.Module) -> None:
    """Opacus sees a layer when its forward returns. That of a user's whole model never does, and
    PyTorch's attention reads LoRA's factors without calling them."""
    for path, layer in model.named_modules():
        own: dict[str, Any] = dict(layer.named_parameters(path, recurse=False))
        if names := [n for n, p in own.items() if p.grad is not None and p.grad_sample is None]:
            raise InputError(
                f"Opacus cannot split the gradient of {' and '.join(names)} by sample. Freeze such "
                "tensors, or if they are LoRA's, choose other lora_layers"
            )
