"""A method fills one or more of a run's four parts, and has typed settings."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from benchmark.backbones.network import Network
from benchmark.config import Settings
from benchmark.federation.aggregator import Aggregator
from benchmark.federation.client import Client
from benchmark.federation.context import Context
from benchmark.federation.transform import Transform

ClassTexts = Literal["per step", "per image"] | None
Need = Literal[
    "features",  # one vector and one label an image
    "image-labels",  # one label an image, whether or not it has features
    "class-features",  # the same, or one vector for each class in a mask
    "batch-norm",
    "pixels",  # images as inputs, even on a frozen encoder
    "patches",  # a frozen CLIP's patch tokens as inputs, in place of its embeddings
    "lora",  # the setting, on a backbone that takes it
    "vit",  # a vision transformer
    "frozen-encoder",
    "text-tower",
    "dense-output",
    "public-data",
]


@dataclass(frozen=True, kw_only=True)
class Method:
    """Assign one to a name in a module, and the suite finds it."""

    name: str
    title: str = ""
    """Its row's label, if not the name."""
    source: str = ""
    """The title of its paper."""
    revision: int = 1
    """Raised by any change that alters results, so that old records are not reused."""

    client: type[Client] = Client
    transforms: Sequence[type[Transform]] = ()
    """What happens to every reply on its way to the server, in order."""
    aggregator: type[Aggregator] = Aggregator
    settings: type[Settings] = Settings

    needs: Collection[Need] = ()
    """What the backbone and the protocol must offer."""
    backbone: str | None = None
    """The backbone it gets unless one is asked for, if not the table's."""
    requires: Mapping[str, Any] = field(default_factory=dict)
    """Run settings that its derivation depends on. They override all others."""
    network: Callable[[Any, Context], Network] = lambda network, context: network
    """Changes the backbone's network, say to give it another head."""
    encoders: Callable[[Any], Collection[str]] = lambda settings: ()
    """The pretrained models that it loads itself. They are fetched before any training."""
    caveat: Callable[[Any], str | None] = lambda settings: None
    """A few words that go beside its name wherever it is scored, if it is a substitute."""
    frozen: Callable[[Network, Any], Collection[str]] = lambda network, settings: ()
    """The names of the parameters that nobody trains."""
    personal: Callable[[Network, Any], Collection[str]] = lambda network, settings: ()
    """The names of the tensors that each client keeps and is scored with."""
    on_server: Collection[str] = ()
    """The model's top modules that only the server fills. They are scored with, and never sent."""
    personalized: bool | None = None
    """Whether clients are scored with models of their own. Unset: if any tensor is `personal`."""
    centralized: bool = False
    """Not federated: one client holds everyone's data, and nothing is sent."""
    uses_lr: bool = True
    """False if nothing in it trains at the run's rate, which a search then leaves out."""
    refits: bool = False
    """Whether its client calls `fit` outside `local_update` and `deploy`, or on another model.
    Another method's training hooks cannot then be added to it."""
    needs_shared_body: bool = False
    """Whether it has no effect unless the clients average a body. A pair with none is refused."""
    over: "Callable[[Method], Method] | None" = None
    """Makes `OTHER+THIS` of another method, in place of the usual way to combine two."""
    cost: float = 1.25
    """Roughly its time as a multiple of plain averaging's, to estimate and order the runs."""
    class_texts: ClassTexts | Callable[[Any], ClassTexts] = None
    """How often it sends every class's text through the text tower, for the same estimate:
    `per step`, `per image`, or a function of its settings that says which."""

    def mixed_with(
        self,
        client: type[Client] = Client,
        aggregator: type[Aggregator] = Aggregator,
        settings: type[Settings] = Settings,
    ) -> Self:
        """This method, with the hooks and fields of these classes in front of its own."""
        private = (*self.client.private, *client.private)
        return replace(
            self,
            client=_mixed(client, self.client, private=private),
            aggregator=_mixed(aggregator, self.aggregator),
            # The new class has no source to read docstrings from.
            settings=_mixed(
                settings, self.settings, model_config={"use_attribute_docstrings": False}
            ),
        )


def _mixed(front: type, back: type, **attributes: Any) -> Any:
    if issubclass(back, front):
        return back
    return type(front.__name__, (front, back), {"__module__": front.__module__} | attributes)
