"""SCAFFOLD: control variates turn each client's gradient toward the joint one."""

from pydantic import Field
from torch.optim import Optimizer

from benchmark.federation import Aggregator, Channel, Client, Message, Method, RunningMean, Settings
from benchmark.federation.weights import load_weights, trainable, zeros_like


class ScaffoldSettings(Settings):
    server_lr: float = Field(1.0, gt=0)


class ScaffoldClient(Client[ScaffoldSettings]):
    private = ("control",)

    def initialize(self) -> None:
        self.control = zeros_like(trainable(self.model))  # c_k

    def receive(self, download: Message) -> None:
        super().receive(download)
        self.global_control = download["control"]  # c

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        for name, theta in trainable(self.model).items():
            if theta.grad is not None:
                theta.grad += self.global_control[name] - self.control[name]

    def upload(self) -> Message:
        change = {}
        for name, theta in trainable(self.model).items():
            travelled = self.global_weights[name] - theta.detach()
            mean_gradient = travelled / (self.global_step * self.config.lr)
            change[name] = mean_gradient - self.global_control[name]
            self.control[name] += change[name]
        return super().upload() | {"control_change": change}


class ScaffoldAggregator(Aggregator[ScaffoldSettings]):
    def initialize(self) -> None:
        self.control = zeros_like(trainable(self.model))

    def download(self, client: int) -> Message:
        return super().download(client) | {"control": self.control}

    def run_round(self, clients: Channel) -> None:
        models, changes = RunningMean(), RunningMean()
        for upload in clients.stream("local_update", self.download):
            models.add(upload["weights"])
            changes.add(upload["control_change"])
        w, mean = self.model.state_dict(), models.result()
        sampled_share = len(clients.sampled) / self.context.num_clients
        for name, change in changes.result().items():
            mean[name] = w[name].lerp(mean[name], self.settings.server_lr)
            self.control[name] += sampled_share * change
        load_weights(self.model, mean)


SCAFFOLD = Method(
    name="scaffold",
    title="SCAFFOLD",
    source="SCAFFOLD: Stochastic Controlled Averaging for Federated Learning",
    client=ScaffoldClient,
    aggregator=ScaffoldAggregator,
    settings=ScaffoldSettings,
    requires={"momentum": 0.0},  # c_k is read off the distance that plain SGD travels
)
