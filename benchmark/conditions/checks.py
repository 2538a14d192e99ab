"""Refuses settings that contradict each other, or that would have no effect."""

from benchmark.config import RunConfig
from data_modules.errors import InputError

NEEDS = {
    "privacy": "epsilon",
    "epsilon": "privacy",
    "delta": "privacy",
    "clip_norm": "privacy",
    "label_flip": "label_noise",
    "noisy_clients": "label_noise",
    "attack": "attackers",
    "attackers": "attack",
    "attack_strength": "attack",
    "tent_lr": "test_time_adaptation",
    "lora_alpha": "lora",
    "lora_layers": "lora",
}
KEYS = {*NEEDS, *NEEDS.values(), "quantize_bits", "top_k", "error_feedback", "client_models"}


def has_conditions(config: RunConfig) -> bool:
    return any(getattr(config, key) is not None for key in KEYS)


def refuse_contradictions(config: RunConfig, clients: int, dense: bool) -> None:
    for key, other in NEEDS.items():
        if getattr(config, key) is not None and getattr(config, other) is None:
            raise InputError(f"'{key}' needs '{other}' too.")
    wrong_labels = config.label_noise or config.attack == "label-flip"
    faults = {
        "'error_feedback' needs 'quantize_bits' or 'top_k'": config.error_feedback
        and not (config.quantize_bits or config.top_k),
        "The attack label-flip has no 'attack_strength'": config.attack == "label-flip"
        and config.attack_strength,
        "Labels cannot be changed on data that is labelled by masks": dense and wrong_labels,
        "privacy=sample takes its gradients in 32 bits. Leave 'precision' out": config.precision
        and config.private == "sample",
        "privacy=client samples every round alike. Leave 'full_last_round' out": (
            config.full_last_round and config.private == "client"
        ),
        **{
            f"{key} = {share} is none of {clients} clients": share and not round(share * clients)
            for key, share in config
            if key in ("attackers", "noisy_clients")
        },
    }
    for fault in (fault for fault, holds in faults.items() if holds):
        raise InputError(f"{fault}.")
