"""The backbone of a function that returns a module. What it offers is found by running one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, Self, cast

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from benchmark.backbones.backbone import Backbone
from benchmark.backbones.lora import with_lora
from benchmark.backbones.network import BatchNorm
from benchmark.backbones.own.head import Head, NoHeadError, find_head
from benchmark.backbones.own.network import OwnNetwork, channels_first, logits_in, trains_itself
from benchmark.backbones.own.stated import Stated
from benchmark.backbones.trained import OFFERS
from benchmark.config import RunSettings
from benchmark.faults import describe, is_a_stop
from benchmark.randomness import keyed
from data_modules.errors import InputError, unknown
from data_modules.samples import array_digest
from data_modules.support.files import short_hash
from data_modules.transforms import Preprocess

USUAL = Preprocess(32)
FEATURES = ("features", "class-features")
OF_MASKS = frozenset({"dense-output", "class-features", "batch-norm"})
LEAST_MOMENTUM = 0.1  # PyTorch's default


@dataclass(frozen=True, kw_only=True)
class OwnModel(Backbone):
    """Until `fitted`, it is taken to offer all that a module can."""

    offers: frozenset[str] = OFFERS | {"batch-norm", "image-labels", "lora"}
    make: Callable[[int], object]
    place: str
    """The function's file and line."""
    stated: Stated
    usual: Preprocess = USUAL
    """For what is not stated."""
    head: Head | None = None
    trains_itself: bool = False
    """Whether it is a LightningModule with a training step."""

    def resolve(self, settings: RunSettings) -> RunSettings:
        update = {"image_size": self.preprocess(settings).size, "width": 1.0, "group_norm": None}
        return settings.model_copy(update=update | {"backbone": self.title, "encoder": None})

    def preprocess(self, settings: RunSettings) -> Preprocess:
        size = settings.image_size or self.usual.size
        return self.stated.preprocess(replace(self.usual, size=size))

    def build(self, settings: RunSettings, classes: list[str]) -> OwnNetwork:
        module = self._module(len(classes), self.preprocess(settings))
        for layer in () if self.trains_itself else module.modules():
            if isinstance(layer, BatchNorm) and layer.momentum:
                # Slower statistics never catch up with a run of a few hundred steps.
                layer.momentum = max(layer.momentum, LEAST_MOMENTUM)
        name, features = self.head or (None, len(classes))
        with_lora(network := OwnNetwork(module, name, features, len(classes)), settings)
        return network

    def provenance(self, settings: RunSettings) -> dict[str, Any]:
        return {
            "model_inputs": asdict(self.preprocess(settings)),
            "model_trains_itself": self.trains_itself,
        }

    @cache  # noqa: B019, since the rows of a table share it
    def fitted(self, classes: int, usual: Preprocess) -> Self:
        """On that many classes, with what it really offers, and the weights that it loads in its
        fingerprint. A module that cannot be trained is refused."""
        with keyed("probe"):
            module = self._module(classes, inputs := self.stated.preprocess(usual))
            size = self.stated.image_size or _built_for(module) or usual.size
            images = random_images(inputs := replace(inputs, size=size))
            dense = self._try(deepcopy(module), images, classes).ndim > 2
            head, lacks = self._head(module, images)
        with keyed("another probe"):
            loaded = _shared_digest(module, self._module(classes, inputs))
        if not any(isinstance(layer, BatchNorm) for layer in module.modules()):
            lacks["batch-norm"] = "it has no BatchNorm layer"
        offers = OF_MASKS if dense else self.offers
        return replace(
            self,
            offers=offers.difference(lacks),
            fingerprint=short_hash([self.fingerprint, self.stated.model_dump(), loaded]),
            usual=inputs,
            head=head,
            trains_itself=trains_itself(module),
            lacks=lacks | {"vit": "the method reaches into a ViT that the suite builds by name"},
        )

    @contextmanager
    def blamed(self, doing: str, advice: str = "") -> Iterator[None]:
        """Makes an error in the user's code a message with its line."""
        try:
            yield
        except (Exception, SystemExit) as fault:
            if isinstance(fault, InputError) or is_a_stop(fault):
                raise
            cause = describe(fault, ours=False)
            raise InputError(f"{self.place}: {doing}: {cause}{advice}") from fault

    def _module(self, classes: int, inputs: Preprocess) -> nn.Module:
        with self.blamed(f"no model is made for {classes} classes"):
            module = self.make(classes)
        if not isinstance(module, nn.Module):
            given = "None" if module is None else f"a {type(module).__name__}"
            raise InputError(f"{self.place}: the function returns {given}, and not an nn.Module.")
        if any(isinstance(layer, torch.jit.ScriptModule) for layer in module.modules()):
            raise InputError(f"{self.place}: a copy of TorchScript cannot train. Leave it out.")
        if any(map(is_lazy, module.state_dict(keep_vars=True).values())):
            modes = {layer: layer.training for layer in module.modules()}
            self._output(module.eval(), random_images(inputs))  # which gives them their shapes
            for layer, mode in modes.items():
                layer.training = mode
        with self.blamed("the model cannot be copied"):
            return deepcopy(module)  # or the runs would share a module that is made only once

    def _output(self, module: nn.Module, images: Tensor) -> Any:
        with self.blamed(
            f"the model fails on a batch of shape {list(images.shape)}",
            "\nIf it takes other images, state `image_size` and `channels` beside the function.",
        ):
            return logits_in(module(images))

    def _try(self, module: nn.Module, images: Tensor, classes: int) -> Tensor:
        """Its logits, if it can be scored and trained."""
        shapes = (len(images), classes), (len(images), classes, *images.shape[2:])
        for training in (False, True):
            logits = self._output(module.train(training), images)
            if not isinstance(logits, Tensor):
                raise InputError(
                    f"{self.place}: the model returns a {type(logits).__name__}. It must return "
                    "logits, or something that has them as `logits`."
                )
            if logits.shape not in shapes:
                raise InputError(
                    f"{self.place}: the model's output for {len(images)} images has the shape "
                    f"{list(logits.shape)}. The data has {classes} classes, so it must be "
                    f"{list(shapes[0])}."
                )
        if not logits.requires_grad:
            raise InputError(f"{self.place}: the output depends on no parameter that can train.")
        with self.blamed("the model's backward pass fails"):
            torch.autograd.backward(logits.sum())
        for name, value in module.state_dict().items():
            if not isinstance(value, Tensor):
                raise InputError(f"{self.place}: {name} is no tensor, and cannot be averaged.")
            if not value.isfinite().all():
                raise InputError(
                    f"{self.place}: {name} is not finite, which would be taken for divergence. "
                    "Register a mask with persistent=False."
                )
        return cast(Tensor, logits)

    def _head(self, module: nn.Module, images: Tensor) -> tuple[Head | None, dict[str, str]]:
        """With the reasons for what the model lacks."""
        named, layers = self.stated.head, dict(module.named_modules())
        if named and named not in layers:
            raise unknown(f"head of {self.title}", named, filter(None, layers))
        try:
            head = find_head(module, images, named)
        except NoHeadError as why:
            if named:
                raise InputError(f"{self.title}: the head {why}.") from None
            reason = f'{why}. State its head as `head = "NAME"`'
            return None, dict.fromkeys(FEATURES, reason)
        cut = OwnNetwork(deepcopy(module), *head, 0)
        if not cut.features(images).requires_grad:
            return head, dict.fromkeys(FEATURES, f"nothing trains before its head, '{head.name}'")
        if not any(parameter.requires_grad for parameter in cut.head.parameters()):
            return head, {"features": f"its head, '{head.name}', is frozen"}
        return head, {}


def random_images(inputs: Preprocess, count: int = 2) -> Tensor:
    pixels = torch.randint(256, (count, inputs.size, inputs.size, 3), dtype=torch.uint8)
    return channels_first(inputs(pixels))


def _built_for(module: nn.Module) -> int | None:
    """The one image size that a vision transformer of timm or torchvision takes."""
    for layer in module.modules():
        if getattr(layer, "strict_img_size", False) and layer.img_size:
            return int(layer.img_size[0])  # type: ignore[index]
        if hasattr(layer, "class_token") and isinstance(getattr(layer, "image_size", None), int):
            return int(layer.image_size)  # type: ignore[arg-type]
    return None


def _shared_digest(one: nn.Module, other: nn.Module) -> str:
    """Of the tensors that no seed changes, which are those that were loaded. They are rounded,
    since one that is computed may differ in its last bits between machines."""
    pairs = zip(one.state_dict().values(), other.state_dict().values(), strict=False)
    same = (tensor for tensor, twin in pairs if torch.equal(tensor, twin))
    return short_hash([array_digest(t.cpu().bfloat16().float().numpy()) for t in same])
