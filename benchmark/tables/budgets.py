"""A budget shrinks a table's settings, the same way for every row."""

from typing import Any

from pydantic import Field

from benchmark.config import Count, RunSettings, Settings, validated

LIMITED = ("rounds", "train_samples", "test_samples", "batch_size", "width")


class Budget(Settings):
    """Upper limits. None leaves a setting as the table has it."""

    seeds: Count | None = None
    rounds: Count | None = None
    clients: Count | None = None
    train_samples: Count | None = None
    test_samples: Count | None = None
    batch_size: Count | None = None
    width: float | None = Field(None, gt=0)
    image_size: int | None = Field(None, ge=16)
    encoder_size: int | None = Field(None, ge=16)
    """The image size for a pretrained model."""
    eval_every: Count = 1
    """The fewest rounds between two scores."""
    lr_factor: float = Field(1.0, gt=0)
    settings: dict[str, Any] = {}
    """Not limits: these replace the table's."""
    substitutes: dict[str, str] = {}
    """Smaller pretrained models, by the name of the one that each replaces."""

    @property
    def reduced(self) -> bool:
        return self != Budget()

    def shrink(self, settings: RunSettings, pretrained: bool) -> RunSettings:
        if not self.reduced:
            return settings
        limits = {name: getattr(self, name) for name in LIMITED}
        limits["clients"] = settings.clients and self.clients  # unset, the data decides
        limits["image_size"] = self.encoder_size if pretrained else self.image_size
        update = {
            name: min(limit, getattr(settings, name) or limit)
            for name, limit in limits.items()
            if limit is not None
        }
        update["lr"] = round(settings.lr * self.lr_factor, 12)
        share_of_rounds = update.get("rounds", settings.rounds) / settings.rounds
        update["eval_every"] = max(self.eval_every, round(share_of_rounds * settings.eval_every))
        update["hold_out_validation"] = True
        return validated(RunSettings, settings.model_dump() | update | self.settings, "setting")


BUDGETS = {
    "smoke": Budget(
        seeds=1,
        rounds=2,
        train_samples=32,
        test_samples=50,
        batch_size=32,
        width=0.125,
        image_size=32,
        encoder_size=32,
    ),
    "cpu": Budget(
        seeds=1,
        rounds=10,
        train_samples=512,
        test_samples=1000,
        batch_size=64,
        width=0.25,
        image_size=32,
        encoder_size=64,
    ),
    "paper": Budget(),
}
