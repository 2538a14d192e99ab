"""Two built-in methods on a toy, beside each of them alone on the same toy."""

from dataclasses import replace
from functools import cache
from itertools import permutations

import torch

from benchmark.backbones.trained import OFFERS
from benchmark.federation.combining import combined
from benchmark.registry.methods import installed_methods
from data_modules.errors import InputError
from image_toys import backbone_for, picture_examples, pictures
from toys import logits, trained

# Unequal clients and a skew of labels, or some methods would rightly be FedAvg.
SIZES, ROUNDS = (7, 17, 5, 11), 2
PAIRS = list(permutations(installed_methods(), 2))


def check_pair(first, second):
    """Why the pair is refused, or None once it has run and is unlike each of its halves."""
    halves = [installed_methods()[name] for name in (first, second)]
    try:
        pair = combined(*halves)
        toy = frozenset(pair.needs), pair.backbone
        if lacking := toy[0] - offers(pair):
            return f"no backbone has {min(lacking)} as well"
        federation = on_the_toy(pair)
    except InputError as refusal:
        if "needs a body that is one nn.Sequential" in str(refusal):
            return "no backbone has both feature maps and attention"
        assert "cannot be combined: both want " in str(refusal)
        return str(refusal).partition(": ")[2].partition(". ")[0]
    together = scores(federation, pair)
    for name, other in ((first, second), (second, first)):
        # FedAvg fills no part, so it leaves the other half as it is.
        is_alone = torch.equal(together, alone(name, *toy))
        assert is_alone == (other == "fedavg"), f"{pair.name} beside {name}"
    return None


def on_the_toy(method):
    # In so few steps, GA's gap in accuracy is often zero, and FedFA may never augment.
    surely = {"ga_gap": "loss", "p": 1.0}
    given = {key: value for key, value in surely.items() if key in method.settings.model_fields}
    return pictures(method, SIZES, **given)


def offers(method):
    return backbone_for(method).offers | OFFERS | {"public-data"}


@cache
def alone(name, needs, backbone):
    method = replace(installed_methods()[name], needs=needs, backbone=backbone)
    return scores(on_the_toy(method), method)


def scores(federation, method):
    # FedEx-LoRA's residual reaches a personal model only in the third round.
    trained(federation, ROUNDS + ("lora" in method.needs))
    probe = picture_examples(method, SIZES)[0]
    return torch.cat([logits(federation, client, probe) for client in (0, 1)])
