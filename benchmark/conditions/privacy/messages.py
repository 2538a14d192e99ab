"""The guarantee covers the parameters. A reply with anything else in it is refused."""

from benchmark.conditions.updates import OnUpdates
from benchmark.federation import Message
from data_modules.errors import InputError

WITHOUT_BATCH_NORM = (
    "Give group_norm=8, or in a pretrained model or your own, freeze or replace those layers"
)


class OnlyParameters(OnUpdates):
    def encode(self, reply: Message, download: Message) -> Message:
        method, outside = self.config.method, f"privacy={self.config.privacy} does not cover"
        if others := sorted(reply.keys() - {"weights", "samples"}):
            raise InputError(f"{method} sends its {' and '.join(others)}, which {outside}")
        if others := sorted(reply.get("weights", {}).keys() - self.update(reply, download).keys()):
            cure = f". {WITHOUT_BATCH_NORM}" * any("running_mean" in name for name in others)
            what = "BatchNorm's statistics" if cure else others[0]
            raise InputError(f"{method} sends {what}, which {outside}{cure}")
        return reply
