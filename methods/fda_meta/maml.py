"""MAML: tasks from a client's data, the inner loop, and the gradient through it."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.autograd import grad

from benchmark.federation import Weights
from benchmark.federation.second_order import twice_differentiable

Objective = Callable[[Weights], Tensor]


def sample_task(labels: Tensor, support: int, query: int) -> tuple[Tensor, Tensor]:
    """The rows of a support set and of a query set. A class with too few samples is divided in
    the same ratio, and a lone sample goes to the support set."""
    supports, queries, labels = [], [], labels.cpu()
    for label in labels.unique():
        rows = (labels == label).nonzero()[:, 0]
        rows = rows[torch.randperm(len(rows))[: support + query]]
        cut = max(1, len(rows) * support // (support + query))
        supports.append(rows[:cut])
        queries.append(rows[cut:])
    return torch.cat(supports), torch.cat(queries)


def adapt(
    phi: Weights, support_loss: Objective, lr: float, steps: int, second_order: bool = False
) -> Weights:
    """Eq 19. At first order the steps' gradients count as constants."""
    for _ in range(steps):
        slope = _gradient(support_loss(phi), phi, create_graph=second_order)
        phi = {name: phi[name] - lr * slope[name] for name in phi}
    return phi


def meta_gradient(
    phi: Weights,
    support_loss: Objective,
    query_loss: Objective,
    lr: float,
    steps: int,
    second_order: bool,
) -> Weights:
    """Eq 8: the gradient in φ of the query loss at the adapted φ."""
    with twice_differentiable():
        adapted = adapt(phi, support_loss, lr, steps, second_order)
    return _gradient(query_loss(adapted), phi)


def _gradient(loss: Tensor, phi: Weights, create_graph: bool = False) -> Weights:
    slopes = grad(loss, list(phi.values()), create_graph=create_graph, materialize_grads=True)
    return dict(zip(phi, slopes, strict=True))
