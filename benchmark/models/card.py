"""What a model's file says about it, and the network that this describes."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from benchmark.backbones.backbone import Backbone
from benchmark.backbones.catalog import FROZEN, find_backbone, is_own
from benchmark.backbones.pretrained.catalog import find_pretrained
from benchmark.backbones.pretrained.encoder import Access
from benchmark.config import RunConfig
from benchmark.federation import Context, Method, Network, Weights
from benchmark.randomness import keyed
from benchmark.registry.methods import MethodEntry, find_method
from benchmark.registry.own_models import find_model
from benchmark.registry.syntax import syntax_digest
from data_modules.errors import InputError
from data_modules.support.files import short_hash
from data_modules.transforms import Preprocess


@dataclass(frozen=True)
class Sources:
    """The user's own files that a run was made from. No record or model names a path to execute."""

    method: str | None = None
    encoder: str | None = None
    offline: bool = False
    backbone: str | None = None


class Card(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    format: Literal[1] = 1
    run: str
    client: str | None = None
    classes: list[str]
    preprocessing: dict[str, Any] = {}
    value_range: tuple[float, float] | None = None
    """What is scaled to 8 bits, in images of another depth."""
    config: RunConfig
    clients: int
    method_file: str | None
    """Its name, if the method is a user's."""
    method_source: str | None = None
    """A digest of that file and of what it imports."""
    changes_network: bool = Field(False, alias="own_network")
    """Whether the method changes the backbone's network, and so is needed to build it."""
    pretrained_fingerprint: str | None
    needs_pixels: bool = False
    needs_patches: bool = False

    def method(self, sources: Sources) -> Method:
        if self.method_file and not sources.method:
            raise InputError(
                f"This model needs its method's file or object. Give the path of "
                f"{self.method_file}, or the object, as the method."
            )
        entry = find_method(sources.method or self.config.method)
        method, source = entry.method, source_of(entry)
        if method.name != self.config.method:
            raise InputError(f"The run's method is {self.config.method}, not {method.name}.")
        if source and self.method_source not in (None, source):
            raise InputError(
                f"{self.method_file} builds this model's network, and has changed since the model "
                "was exported. Give the file as it was then."
            )
        return method

    def backbone(self, sources: Sources) -> Backbone:
        if is_own(self.config.backbone):
            return self._own_model(sources.backbone)
        if sources.backbone:
            raise InputError(f"This model is a {self.config.backbone}. Give it no backbone.")
        config, access = self.config, Access.OFFLINE if sources.offline else Access.DOWNLOAD
        name, encoder = (
            (FROZEN, sources.encoder or config.encoder)
            if config.encoder
            else (sources.encoder or config.backbone, None)
        )
        needs = ["pixels"] * self.needs_pixels + ["patches"] * self.needs_patches
        backbone = find_backbone(name, encoder, access, needs)
        if backbone.unavailable or backbone.fingerprint != self.pretrained_fingerprint:
            why = backbone.unavailable or "the weights found here are others"
            raise InputError(
                f"This model stands on {config.encoder or config.backbone}, but {why}. Give its "
                "file as the encoder."
            )
        return backbone

    def _own_model(self, given: str | None) -> Backbone:
        name = self.config.backbone
        if not given:
            raise InputError(f"This model is made by {name}. Give that as the backbone.")
        size, mean, std = (self.preprocessing[key] for key in ("size", "mean", "std"))
        model = find_model(given).fitted(len(self.classes), Preprocess(size, (*mean,), (*std,)))
        if model.fingerprint != self.pretrained_fingerprint:
            raise InputError(
                f"The code of {model.title}, or the weights that it loads, are not those of the "
                f"{name} that the run had. Give it as it was then."
            )
        return model

    def network(self, method: Method | None, backbone: Backbone, sources: Sources) -> Network:
        """Untrained. Without a method, it is the backbone's own."""
        with keyed(self.config.seed, "weights"):
            network = backbone.build(self.config, self.classes)
        if method is None:
            return network
        settings, preprocess = (
            method.settings(**self.config.hyperparameters),
            backbone.preprocess(self.config),
        )
        for name in method.encoders(settings):
            find_pretrained(name, Access.OFFLINE if sources.offline else Access.DOWNLOAD)
        context = Context(
            settings, self.config, self.clients, len(self.classes), cross_entropy, preprocess
        )
        with keyed(self.config.seed, "initialize"):
            return method.network(network, context)


def source_of(entry: MethodEntry) -> str | None:
    """Unlike its version, this is the same in every Python that the model may be taken to."""
    files = {file for file in entry.files.values() if file.suffix == ".py"}
    return short_hash(sorted(syntax_digest(f.read_bytes()) for f in files)) if files else None


def all_tensors(network: nn.Module) -> Weights:
    """Its state, and the buffers that are never sent, such as a client's own classifier."""
    tensors: dict[str, Tensor] = dict(network.named_buffers()) | network.state_dict()
    return {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
