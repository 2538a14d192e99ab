"""FedAvgFT: FedAvg, scored with a copy of the global model that each client fine-tunes."""

from benchmark.config import tunable
from benchmark.federation import Client, Message, Method, Settings


class FineTuningSettings(Settings):
    finetune_epochs: int = tunable(5, search=(1, 10), ge=0)


class FineTuningClient(Client[FineTuningSettings]):
    def deploy(self, deployment: Message) -> None:
        super().deploy(deployment)
        self.fit(self.settings.finetune_epochs)


FEDAVG_FT = Method(
    name="fedavg-ft",
    title="FedAvgFT",
    source="Communication-Efficient Learning of Deep Networks from Decentralized Data",
    client=FineTuningClient,
    settings=FineTuningSettings,
    personalized=True,
    cost=2.0,
)
