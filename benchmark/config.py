"""Every setting of a run."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat, ValidationError

from benchmark.limits import MOST_CLIENTS, MOST_ROUNDS
from data_modules.errors import InputError, unknown

Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Model = TypeVar("Model", bound=BaseModel)
Partitioner = Literal["iid", "dirichlet", "classes", "shards", "quantity"]
DeviceKind = Literal["cpu", "cuda", "mps"]
Precision = Literal["bf16-mixed"]


def _partitioner_or_file(value: Any) -> Any:
    """Any other word would be taken for a file's name."""
    if value in (None, *get_args(Partitioner)):
        return value
    if Path(str(value)).suffix.lower() not in (".json", ".py"):
        raise ValueError(f"give {', '.join(get_args(Partitioner))}, or a .json or .py file")
    return Path(value).expanduser()


def _or_inf(value: Any) -> Any:
    """JSON has no infinite number."""
    return "inf" if value == float("inf") else value


class Settings(BaseModel):
    """Typed, frozen settings that refuse unknown keys. A method's hyperparameters extend this."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
    )


def tunable(
    default: float | None,
    search: tuple[float, float],
    log: bool = True,
    loss_weight: bool = False,
    **limits: Any,
) -> Any:
    """A hyperparameter's default, and the range that `fedshift tune` searches. The search lowers
    a `loss_weight` as it raises the rate. `limits` are pydantic's, such as ge=0."""
    extra: dict[str, Any] = {"search": list(search), "log": log, "loss_weight": loss_weight}
    return Field(default, json_schema_extra=extra, **limits)


class RunSettings(Settings):
    """What a table file, a budget or `--set` can change."""

    rounds: Count = Field(50, le=MOST_ROUNDS)
    local_epochs: Count = Field(2, le=10_000)
    batch_size: Count = 64
    lr: float = Field(0.01, gt=0)
    """With a new optimiser each round, unless the method keeps its state."""
    momentum: float = Field(0.5, ge=0, lt=1)
    weight_decay: float = Field(1e-5, ge=0)
    participation: float = Field(1.0, gt=0, le=1)
    """The share of the clients that is sampled each round, and at least one."""
    client_dropout: float | None = Field(None, ge=0, lt=1)
    """The chance that a sampled client drops out of its round. One always stays."""
    full_last_round: bool | None = None
    """Every client takes part in the last round, so that no personal model is stale."""
    min_local_epochs: Count | None = None
    """Each client has its own number of epochs, drawn from this one to `local_epochs`."""
    eval_every: Count = 1
    """Rounds between scores. The last round is always scored."""
    loop: Literal["fabric", "trainer"] = "fabric"
    """`fabric`, or `trainer` for a stock Lightning Trainer."""
    optimizer: Literal["sgd", "adam", "adamw"] | None = None
    """`sgd` if not given, `adam` or `adamw`."""
    lr_schedule: Literal["cosine", "step", "exponential"] | None = None
    """Over the rounds: `cosine`, `exponential`, or `step`, which divides the rate by ten for the
    last fifth."""
    lr_decay: float | None = Field(None, gt=0, le=1)
    """The factor per round of the `exponential` schedule. Unset: 0.99."""
    warmup_rounds: Count | None = None
    """The rate rises linearly over this many rounds, whatever the schedule."""
    grad_clip: float | None = Field(None, gt=0)
    """The largest norm of the loss's gradient in a local step."""
    local_steps: Count | None = Field(None, le=100_000)
    """The batches of an epoch, if that is not one pass over the data."""
    even_batches: bool | None = None
    """Make an epoch's batches equally large, since a tiny last one unsettles BatchNorm."""
    augment: bool | None = None
    """Crop, flip and recolour training batches."""
    precision: Precision | None = None
    """`bf16-mixed` for the network's passes, which changes rounding. Unset: 32 bits."""
    timed: bool | None = None
    """Record each round's seconds, and run with no other run beside it."""
    snapshots: Count | None = Field(None, le=20)
    """In this many evenly spaced rounds, record a t-SNE of the test images' features."""

    backbone: str = "resnet10"
    width: float = Field(1.0, gt=0, le=4)
    """A share of the network's channels."""
    group_norm: Count | None = None
    """GroupNorm with at most this many groups, in BatchNorm's place."""
    lora: Count | None = Field(None, le=1024)
    """LoRA's rank, on a pretrained transformer or your own. Only the factors and the head train."""
    lora_alpha: float | None = Field(None, gt=0)
    """The factors' product is scaled by this over the rank. Unset: twice the rank."""
    lora_layers: str | None = None
    """The ends of the names of the linear layers that get factors, with commas. Unset: the inputs
    of attention."""
    image_size: int | None = Field(None, ge=16, le=1024)
    encoder: str | None = None
    """The frozen model under the backbone `encoder`."""

    clients: Count | None = Field(None, le=MOST_CLIENTS)
    """In all. Unset, the data decides."""
    train_samples: Count | None = None
    """An upper limit for each domain."""
    shots: Count | None = None
    """Each client keeps at most this many training samples of each class."""
    test_samples: Count | None = None
    """An upper limit for each domain."""
    validation_share: float = Field(0.1, gt=0, lt=1)
    """Of the training data."""
    validation_samples: Count | None = None
    """Raise a domain's validation data to this many images, where it has enough."""
    hold_out_validation: bool = True
    """Take the validation data out of training, if no other is left."""

    privacy: Literal["sample", "client"] | None = None
    """Differential privacy for each `sample`, by DP-SGD, or for each `client`."""
    epsilon: Annotated[PositiveFloat | Literal["inf"] | None, BeforeValidator(_or_inf)] = None
    """The privacy budget of the whole run. `inf` switches privacy off."""
    delta: float | None = Field(None, gt=0, lt=1)
    """Of the guarantee. Unset: 0.00001."""
    clip_norm: float | None = Field(None, gt=0)
    """The longest gradient of a sample, or update of a client, under privacy. Unset: 1."""
    label_noise: Share | None = None
    """The share of a noisy client's training labels that is changed."""
    label_flip: Literal["uniform", "pair"] | None = None
    """A changed label becomes any other class (`uniform`, if not given), or the next (`pair`)."""
    noisy_clients: Share | None = None
    """The share of the clients whose labels are noisy. Unset: all."""
    attack: Literal["sign-flip", "label-flip", "gaussian", "scaling"] | None = None
    """What the attackers do: `sign-flip`, `label-flip`, `gaussian` or `scaling`."""
    attackers: Share | None = None
    """Their share of the clients."""
    attack_strength: float | None = Field(None, gt=0)
    """The factor on their updates, or the deviation of `gaussian`. Unset: 1; 10 for `scaling`."""
    quantize_bits: int | None = Field(None, ge=1, le=32)
    """The bits for each number of an uploaded update."""
    top_k: float | None = Field(None, gt=0, le=1)
    """The share of each tensor's update that is uploaded, the largest numbers first."""
    error_feedback: bool | None = None
    """A client adds what compression lost to its next update."""
    client_models: str | None = None
    """Networks that the clients take in turn, with commas, for methods that share no weights."""
    test_time_adaptation: Literal["tent"] | None = None
    """`tent` adapts the normalisation layers to each set that is scored."""
    tent_lr: float | None = Field(None, ge=0)
    """The rate of its Adam. Unset: 0.001."""

    # Each of these belongs to some protocols, and the others refuse it.
    partition: Annotated[Partitioner | Path | None, BeforeValidator(_partitioner_or_file)] = None
    """How samples are dealt to clients: `iid`, `dirichlet`, `classes`, `shards`, `quantity`, a
    saved FILE.json, or a FILE.py with your function."""
    alpha: float | None = Field(None, ge=1e-6, le=1e6)
    """The concentration of the Dirichlet label skew, or of the sizes under `quantity`."""
    classes_per_client: Count | None = None
    """Under the partition `classes`; or the shards per client. Unset: 2."""
    min_client_samples: int | None = Field(None, ge=2)
    """A smaller client is topped up. Unset: a tenth of the mean, where `alpha` decides."""
    fixed_validation: bool | None = None
    """Validate within a third of the data that no seed tests on. Tuning sets it."""
    new_clients: float | None = Field(None, gt=0, lt=1)
    """The share of the clients that never train, and are scored with few examples to adapt on."""
    train_fraction: float | None = Field(None, gt=0, le=1)
    """The share of its training samples that each client keeps."""
    corruptions: Literal["ten", "fifty"] | None = None
    """`ten` or `fifty` pairs of a corruption and its severity."""
    mixed_ratio: float | None = Field(None, ge=0, lt=1)
    """The share of a client's samples that come from other domains."""
    dominant: str | None = None
    """A domain that has half of the clients, or 'first'."""
    target: str | None = None
    """The domain that is held out."""
    public_samples: Count | None = None
    """Unlabelled images from the training domains, which everyone may see. Unset: 128."""
    public_data: Path | None = None
    """A folder to take the public images from."""
    self_training: float | None = Field(None, gt=0, le=1)
    """Score again after training on this share of the target, under the model's own labels."""


class RunConfig(RunSettings):
    """A run, fully resolved."""

    method: str
    dataset: str
    protocol: str = "in-domain"
    budget: str = "paper"
    seed: int = Field(0, ge=0)
    device: DeviceKind = "cpu"
    hyperparameters: dict[str, Any] = {}

    @property
    def private(self) -> str | None:
        """The unit of its privacy, if it has a guarantee."""
        return None if self.epsilon == "inf" else self.privacy


def validated(model: type[Model], values: Any, what: str) -> Model:
    """`values` as a `model`, or an InputError that names the first fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            raise unknown(what, str(fault["loc"][-1]), _keys_at(model, fault["loc"][:-1])) from None
        text = fault["msg"].lower().removeprefix("value error, ")
        given = "" if fault["type"] == "missing" else f", not {fault['input']!r}"
        raise InputError(f"Bad {what} '{key}': {text}{given}.") from None


def _keys_at(model: Any, place: tuple[int | str, ...]) -> list[str]:
    """Of the model that is nested there, in lists and mappings."""
    for step in place:
        model = get_args(model)[-1] if get_args(model) else model.model_fields[step].annotation
    return list(model.model_fields)
