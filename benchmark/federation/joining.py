"""One client, or one aggregator, with the hooks of two. None is lost, whatever its code does."""

from collections.abc import Callable
from typing import Any

from benchmark.federation.hooks import overridden
from benchmark.federation.parts import CHAINS, EVENTS, TERMS
from data_modules.errors import HookError

Hook = Callable[..., Any]


def joined(back: type, front: type, **declarations: Any) -> Any:
    """A class between the two meets each super() of the front one. It ends a term or an event
    there, since the back one's is called apart, and it sees that a chain goes on."""
    if issubclass(back, front) or issubclass(front, back):
        bases: tuple[type, ...] = (back if issubclass(back, front) else front,)
        return type(bases[0].__name__, bases, declarations)
    common, between, hooks = overridden(back) & overridden(front), {}, {}
    setters: dict[str, type] = {}
    for name in common & (TERMS | EVENTS):
        between[name], hooks[name] = _nothing, _both(name, (back, front), setters)
    for name in common & CHAINS:
        between[name], hooks[name] = _chained(name, back, front, setters)
    bases = (front, type("Between", (), between), back)
    return type(f"{back.__name__}+{front.__name__}", bases, hooks | declarations)


def _nothing(*arguments: Any, **keywords: Any) -> float:
    return 0.0


def _both(name: str, kinds: tuple[type, type], setters: dict[str, type]) -> Hook:
    def term(self: Any, *arguments: Any) -> Any:
        return sum(getattr(kind, name)(self, *arguments) for kind in kinds)

    def event(self: Any, *arguments: Any, **keywords: Any) -> None:
        for kind in kinds:
            before = _attributes(self)
            getattr(kind, name)(self, *arguments, **keywords)
            _claim(self, before, kind, setters, name)

    return term if name in TERMS else event


def _chained(name: str, back: type, front: type, setters: dict[str, type]) -> tuple[Hook, Hook]:
    reached = False
    before: dict[str, Any] | None = None  # unset outside `checked`, which an alias passes by

    def passed_on(self: Any, *arguments: Any, **keywords: Any) -> Any:
        nonlocal reached, before
        reached, before = True, before and _claim(self, before, front, setters, name)
        result = getattr(back, name)(self, *arguments, **keywords)
        before = before and _claim(self, before, back, setters, name)
        return result

    def checked(self: Any, *arguments: Any, **keywords: Any) -> Any:
        nonlocal reached, before
        reached, before = False, _attributes(self)
        try:
            result = getattr(front, name)(self, *arguments, **keywords)
            _claim(self, before, front, setters, name)
        finally:
            before = None
        if not reached:
            raise HookError(
                f"{front.__name__}.{name} must call super().{name}, or {back.__name__}'s is lost",
                name,
            )
        return result

    return passed_on, checked


def _claim(
    owner: Any, before: dict[str, Any], kind: type, setters: dict[str, type], hook: str
) -> dict[str, Any]:
    """What was set since `before` is that class's alone. Returns the present attributes."""
    for key, value in (now := _attributes(owner)).items():
        is_set = key not in before or before[key] is not value
        if is_set and key != "global_weights" and setters.setdefault(key, kind) is not kind:
            raise HookError(f"Both methods set self.{key}. Rename one's", hook)
    return now


def _attributes(owner: Any) -> dict[str, Any]:
    return {**vars(owner), **getattr(owner, "_modules", {})}
