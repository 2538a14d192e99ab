"""Small federations on images, with an untrained CLIP where a method needs pretrained weights."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import open_clip
import timm
import torch
from safetensors.torch import save_file
from torch import nn

from benchmark.backbones.frozen import Frozen
from benchmark.backbones.network import Network
from benchmark.backbones.pretrained.clip import TinyClip
from benchmark.backbones.pretrained.encoder import Access, Pretrained
from benchmark.backbones.trained import OFFERS, FineTuned, FromScratch
from benchmark.config import RunConfig
from benchmark.federation.examples import Examples
from benchmark.federation.simulation import Federation
from benchmark.randomness import keyed
from benchmark.registry.methods import find_method, installed_methods
from data_modules.support.files import cache_directory
from toys import blob_examples, blobs, moved, striped_images

CLASSES, SIDE = ["cat", "sea_lion", "oak"], 16
ARCHITECTURE = {  # three widths, so that a mix-up shows
    "embed_dim": 16,
    "quick_gelu": True,
    "vision_cfg": {"image_size": SIDE, "patch_size": 4, "width": 32, "head_width": 16, "layers": 2},
    "text_cfg": {"width": 24, "heads": 2, "layers": 2},
}


@dataclass(frozen=True, kw_only=True)
class ToyClip(TinyClip):
    def _config(self):
        return ARCHITECTURE


def saved(name, make):
    path = cache_directory() / f"{name}.safetensors"
    path.parent.mkdir(parents=True, exist_ok=True)
    with keyed(name):
        save_file(make().state_dict(), path)
    return path


@cache
def toy_clip():
    file = saved("toy-clip", lambda: open_clip.CLIP(**ARCHITECTURE))
    return Pretrained.fetch(
        ToyClip(name="toy", title="toy", architecture="toy", file=file), Access.LOOK
    )


@cache
def toy_resnet():
    return f"test_resnet:{saved('toy-resnet', lambda: timm.create_model('test_resnet'))}"


def convolution(classes, *_):
    body = nn.Sequential(
        nn.Conv2d(3, 4, 4, 4), nn.ReLU(), nn.Flatten(), nn.Linear(64, 16), nn.ReLU()
    )
    return Network(body, 16, classes)


def normalized_convolution(classes, *_):
    network = convolution(classes)
    network.body.insert(1, nn.BatchNorm2d(4))
    return network


def backbone_for(method):
    if method.backbone == "encoder":
        return Frozen.on(toy_clip(), "pixels" in method.needs, "patches" in method.needs)
    if {"vit", "lora"} & set(method.needs):
        return FineTuned.on(toy_clip())
    normalized = {"batch-norm"} & set(method.needs)
    make = normalized_convolution if normalized else convolution
    return FromScratch(
        title="toy", description="", make=make, image_size=SIDE, offers=OFFERS | normalized
    )


def picture_examples(method, sizes=(12, 12, 12)):
    """A class is a colour, which even an untrained encoder tells. Each client adds a tint."""
    rng, examples = np.random.default_rng(0), []
    for client, size in enumerate(sizes):
        labels = np.arange(size) % 3
        images = striped_images(labels, rng) // 3
        images[np.arange(size), ..., labels] += 150
        images[..., client % 3] += 15
        config = RunConfig(method=method.name, dataset="toy")
        [(inputs, prepare)] = backbone_for(method).inputs(config, [images], torch.device("cpu"))
        if "patches" in method.needs:  # read at once, so that `moved` takes them along
            inputs, prepare = prepare(inputs), torch.clone
        examples.append(Examples(inputs, torch.from_numpy(labels), prepare))
    return examples


def pictures(name, sizes=(12, 12, 12), settings=None, **hyperparameters):
    method = find_method(name).method if isinstance(name, str) else name
    if "prompt_encoder" in method.settings.model_fields:
        hyperparameters["prompt_encoder"] = toy_resnet()
    usual = {"batch_size": 6, "local_epochs": 1, "rounds": 4, "optimizer": "adam", "lr": 0.003}
    usual |= {"lora": 2} if "lora" in method.needs else {}
    config = RunConfig(
        method=method.name,
        dataset="toy",
        hyperparameters=hyperparameters,
        **usual | (settings or {}),
    )
    backbone = backbone_for(method)
    *examples, public = (moved(own, config.device) for own in picture_examples(method, (*sizes, 6)))
    with keyed("network"):
        network = backbone.build(config, CLASSES)
    public = Examples(public.inputs, 0 * public.labels, public.prepare)
    return Federation(
        method, config, network, examples, public=public, preprocess=backbone.preprocess(config)
    )


def on_pictures(name):
    method = installed_methods()[name]
    return name != "mpft" and bool(
        {"pixels", "vit", "lora", "text-tower", "frozen-encoder"} & set(method.needs)
    )


def small(name, **options):
    """The method at its defaults, but for a server schedule cut short."""
    if on_pictures(name):
        return pictures(name, **options)
    return blobs(name, **options, **({"server_epochs": 20} if name == "mpft" else {}))


def examples_of(name):
    return picture_examples(installed_methods()[name]) if on_pictures(name) else blob_examples()


def visit(federation, index=0):
    """A client as it was left, as a context manager."""
    return federation.clients._visit(federation.clients._to(index), "test")


def first_batch(client):
    return next(iter(client.train_dataloader()))


def reached(loss, module):
    """The names of the parameters that have a gradient from `loss`."""
    parameters = {name: p for name, p in module.named_parameters() if p.requires_grad}
    gradients = torch.autograd.grad(
        loss, list(parameters.values()), retain_graph=True, allow_unused=True
    )
    return {
        name for name, g in zip(parameters, gradients, strict=True) if g is not None and g.any()
    }


def parts(names):
    return {name.partition(".")[0] for name in names}
