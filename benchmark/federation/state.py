"""Saves and restores named attributes: trees of tensors, modules and optimisers."""

from collections.abc import Iterable
from typing import Any

from benchmark.federation.messages import copied


def capture(owner: object, names: Iterable[str]) -> dict[str, Any]:
    state = {}
    for name in names:
        if not hasattr(owner, name):
            raise AttributeError(f"{type(owner).__name__}.initialize must set '{name}'")
        value = getattr(owner, name)
        try:
            state[name] = copied(value.state_dict() if hasattr(value, "state_dict") else value)
        except TypeError as fault:
            raise TypeError(f"{type(owner).__name__}.{name}: {fault}") from None
    return state


def restore(owner: object, state: dict[str, Any]) -> None:
    for name, saved in copied(state).items():
        current = getattr(owner, name, None)
        if current is not None and hasattr(current, "load_state_dict"):
            current.load_state_dict(saved)
        else:
            setattr(owner, name, saved)
