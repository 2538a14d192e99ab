"""FINCH, from "Efficient Parameter-free Clustering Using First Neighbor Relations"."""

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor
from torch.nn.functional import normalize

ROWS_AT_ONCE = 2048  # bounds the memory of the distance matrix


def finch(points: Tensor) -> list[Tensor]:
    """Each point's cluster at every level, finest first. Only the first can be a single cluster."""
    levels = [_first_neighbour_clusters(points)]
    while (coarser := _first_neighbour_clusters(cluster_means(points, levels[-1]))).max() > 0:
        levels.append(coarser[levels[-1]])
    return levels


def finch_centres(points: Tensor) -> Tensor:
    """The means of the coarsest level's clusters."""
    rows = points.cpu()  # a GPU would be waited for at every cluster
    return cluster_means(rows, finch(rows)[-1]).to(points.device)


def cluster_means(points: Tensor, clusters: Tensor) -> Tensor:
    """One row for each cluster that has members, in the order of their numbers."""
    return torch.stack([points[clusters == cluster].mean(0) for cluster in clusters.unique()])


def _first_neighbour_clusters(points: Tensor) -> Tensor:
    """The connected components when each point is linked to its nearest other, by cosine."""
    unit, neighbours = normalize(points.float(), dim=1), []
    for start in range(0, len(unit), ROWS_AT_ONCE):
        distances = 1 - unit[start : start + ROWS_AT_ONCE] @ unit.T
        distances.diagonal(start).fill_(torch.inf)
        neighbours.append(distances.argmin(1))
    count = len(unit)
    links = (np.arange(count), torch.cat(neighbours).cpu().numpy())
    _, clusters = connected_components(coo_array((np.ones(count), links), (count, count)), False)
    return torch.from_numpy(clusters).long().to(points.device)
