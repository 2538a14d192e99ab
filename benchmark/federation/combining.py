"""`A+B`: one method with the parts of two. It is refused if both want the same part."""

from dataclasses import replace
from typing import Any

from benchmark.backbones.network import Network
from benchmark.federation import parts
from benchmark.federation.hooks import overridden
from benchmark.federation.joining import joined
from benchmark.federation.method import Method
from data_modules.errors import InputError


def combined(first: Method, second: Method) -> Method:
    if second.over:
        return second.over(first)
    if wanted := _wanted_by_both(first, second):
        raise _refusal(first, second, f"both want {wanted}")
    both = first, second
    # The one reduction comes before any server optimiser, whichever is named first.
    servers = both[::-1] if parts.reduces(first) else both
    # A client that trains in order to be scored does so by its own rule alone.
    scored = [m.client.scored_as or m.client for m in both if parts.SCORED in parts.replaced(m)]
    private = (*first.client.private, *second.client.private)
    return replace(
        first.mixed_with(settings=second.settings),
        name=f"{first.name}+{second.name}",
        title=f"{first.title or first.name}+{second.title or second.name}",
        network=_network(first, second),
        frozen=_frozen(first, second),
        personal=_personal(first, second),
        on_server={*first.on_server, *second.on_server},
        client=joined(
            first.client, second.client, private=private, scored_as=next(iter(scored), None)
        ),
        transforms=(*first.transforms, *second.transforms),
        aggregator=joined(*(m.aggregator for m in servers), reduces=any(map(parts.reduces, both))),
        needs={*first.needs, *second.needs},
        requires={**first.requires, **second.requires},
        backbone=first.backbone or second.backbone,
        encoders=lambda settings: [name for m in both for name in m.encoders(settings)],
        caveat=lambda settings: ", ".join(filter(None, (m.caveat(settings) for m in both))) or None,
        personalized=second.personalized if first.personalized is None else first.personalized,
        centralized=first.centralized or second.centralized,
        refits=first.refits or second.refits,
        needs_shared_body=first.needs_shared_body or second.needs_shared_body,
        uses_lr=first.uses_lr and second.uses_lr,
        cost=max(first.cost, second.cost),
        class_texts=first.class_texts or second.class_texts,
        over=None,
    )


def _wanted_by_both(first: Method, second: Method) -> str | None:
    one, other = parts.replaced(first), parts.replaced(second)
    built = one & parts.built_on(second) | other & parts.built_on(first)
    joinable = parts.TERMS | parts.EVENTS | parts.CHAINS | parts.DECLARATIONS
    names = {
        *(first.settings.model_fields.keys() & second.settings.model_fields.keys()),
        *(set(first.client.private) & set(second.client.private)),
        *(overridden(first.client) & overridden(second.client) - joinable),
        *(overridden(first.aggregator) & overridden(second.aggregator) - joinable),
    }
    settings = [{"backbone": m.backbone} if m.backbone else {} for m in (first, second)]
    ours, theirs = ({**own, **m.requires} for own, m in zip(settings, (first, second), strict=True))
    wanted = [
        *sorted(one & other),
        *sorted(built),
        *(f"the name '{name}'" for name in sorted(names)),
        *(f"to set {key}" for key, value in ours.items() if theirs.get(key, value) != value),
    ]
    return next(iter(wanted), None)


def _network(first: Method, second: Method) -> Any:
    if not (parts.changes_network(first) or parts.changes_network(second)):
        return Method.network
    return lambda given, context: second.network(first.network(given, context), context)


def _frozen(first: Method, second: Method) -> Any:
    both = first, second
    if not any(parts.changes_network(m) or m.frozen is not Method.frozen for m in both):
        return Method.frozen

    def frozen(model: Network, settings: Any) -> Any:
        names = {name for method in both for name in method.frozen(model, settings)}
        trained = {p for p in model.parameters() if p.requires_grad}
        learns_features = trained - {*map(model.get_parameter, names), *model.head.parameters()}
        for method in both:
            shapes_features = "feature_loss" in overridden(method.client)
            if not learns_features and (shapes_features or method.personal is not Method.personal):
                raise _refusal(first, second, f"both want {parts.NETWORK}, whose body is frozen")
        return names

    return frozen


def _personal(first: Method, second: Method) -> Any:
    owner, other = (second, first) if first.personal is Method.personal else (first, second)
    hooks = overridden(other.aggregator) | overridden(other.client) & {"parameter_loss", "receive"}

    def personal(model: Network, settings: Any) -> Any:
        names = owner.personal(model, settings)
        shared = model.state_dict().keys() - set(names)
        no_body = all(name.startswith("head.") for name in shared)
        if (hooks and not shared) or (other.needs_shared_body and no_body):
            reason = f"both want {parts.PERSONAL}, and {owner.name} keeps what {other.name} acts on"
            raise _refusal(first, second, reason)
        return names

    return owner.personal if owner.personal is Method.personal else personal


def _refusal(first: Method, second: Method, reason: str) -> InputError:
    return InputError(
        f"{first.name} and {second.name} cannot be combined: {reason}. "
        "Method(over=...) can say how your own method is added to another."
    )
