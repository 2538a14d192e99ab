"""A run's first part: the network, and which of its tensors are frozen, personal or shared."""

import torch
from torch import nn

from benchmark.backbones.network import Network
from benchmark.backbones.pretrained.fixed import Fixed
from benchmark.federation.context import Context
from benchmark.federation.messages import copied
from benchmark.federation.method import Method
from benchmark.federation.weights import Weights, batch_norm_keys, first_names
from data_modules.errors import InputError


def assemble(method: Method, network: Network, context: Context, device: torch.device) -> Network:
    """The method's model. It tells `context` the role of each tensor."""
    model = method.network(network, context).to(device)
    for name in method.frozen(model, context.settings):
        model.get_parameter(name).requires_grad_(False)
    for module in model.modules():
        if isinstance(module, Fixed):
            module.refuse_trainable()
    if "batch-norm" in method.needs and not batch_norm_keys(model):
        raise InputError(f"{method.name} needs BatchNorm, which its network lacks.")

    first = first_names(model)
    personal = {first[name] for name in method.personal(model, context.settings)}
    context.personal = frozenset(name for name in first if first[name] in personal)
    context.second_names = frozenset(name for name in first if first[name] != name)
    context.buffers = frozenset(name for name, _ in model.named_buffers())
    context.on_server = frozenset(method.on_server)
    context.frozen = _freeze(model, set(first.values()))
    declared = method.personalized
    context.personalized = bool(context.personal) if declared is None else declared
    return model


def keeps_its_statistics(layer: nn.Module) -> bool:
    return _evaluate in layer._forward_pre_hooks.values()


def _freeze(model: nn.Module, names: set[str]) -> Weights:
    """The first values of what is not trained. A layer whose parameters are all frozen keeps its
    statistics too, so it stays in evaluation mode."""
    frozen = {id(p) for p in model.parameters() if not p.requires_grad}
    for layer in model.modules():
        own, buffers = set(map(id, layer.parameters())), set(map(id, layer.buffers(False)))
        if own and own <= frozen and getattr(layer, "track_running_stats", False):
            layer.register_forward_pre_hook(_evaluate)
            frozen |= buffers
    state = model.state_dict(keep_vars=True)
    return {name: copied(t) for name, t in state.items() if id(t) in frozen and name in names}


def _evaluate(layer: nn.Module, inputs: object) -> None:
    layer.training = False
