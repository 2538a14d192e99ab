"""The shapes that awkward methods take, each in miniature, through the public interfaces only."""

from copy import deepcopy

import torch
from pytest import approx
from torch import nn

from benchmark.federation.examples import Examples
from fedshift import Aggregator, Client, Method, Network
from toys import federate, logits, overheard, parabolas, thetas, trained

ONE_STEP_TO_OPTIMUM = {"losses": [(1, 0), (1, 4)], "steps": 1, "lr": 1}


def loss_at(federation, client, optimum):
    probe = Examples(torch.tensor([[1.0, optimum]]).double(), torch.zeros(1))
    return logits(federation, client, probe).item()


def test_two_training_exchanges_a_round_as_in_plan():
    class TwoStages(Aggregator):
        def run_round(self, clients):
            first = [reply["weights"] for reply in clients.exchange("local_update", self.download)]
            second = clients.exchange("blend", {"everyone": first})
            self.log("blend", [reply["blend"].item() for reply in second])

    class Blender(Client):
        def blend(self, download):
            stacked = torch.stack([w["body.theta"] for w in download["everyone"]])
            self.receive({"weights": {"body.theta": stacked.mean(0)}})
            self.fit(epochs=1)
            return {"blend": self.model.body.theta}

    method = Method(name="plan", client=Blender, aggregator=TwoStages)
    federation = parabolas(method, [(1, 0), (1, 4)], steps=1, lr=0.5)
    assert federation.run_round()["blend"] == [0.5, 2.5]  # from the mean of 0 and 2, half way
    assert federation.traffic.bytes_down == 2 * 8 + 2 * 16


def test_a_report_after_aggregation_as_in_ga():
    class Reporter(Client):
        private = ("own_loss",)

        def loss(self):
            return self.model(self.examples.inputs).item()

        def on_train_end(self):
            self.own_loss = self.loss()

        def gap(self, download):
            self.receive(download)
            return {"gap": self.loss() - self.own_loss}

    class Adjuster(Aggregator):
        def run_round(self, clients):
            super().run_round(clients)
            self.log("gaps", [reply["gap"] for reply in clients.exchange("gap", self.download)])

    method = Method(name="ga", client=Reporter, aggregator=Adjuster)
    assert parabolas(method, **ONE_STEP_TO_OPTIMUM).run_round()["gaps"] == [2, 2]


def test_a_different_download_for_each_client_as_in_fedpac():
    class Swapper(Aggregator):
        def initialize(self):
            self.latest = {}

        def download(self, client):
            return self.latest.get(1 - client) or super().download(client)

        deployment = download

        def run_round(self, clients):
            replies = clients.exchange("local_update", self.download)
            self.latest = {reply["client"]: {"weights": reply["weights"]} for reply in replies}

    method = Method(name="fedpac", aggregator=Swapper, personalized=True)
    federation = trained(parabolas(method, **ONE_STEP_TO_OPTIMUM), 1)
    assert (loss_at(federation, 0, 4), loss_at(federation, 1, 0)) == (0, 0)


def test_a_one_off_exchange_that_enlarges_the_data_as_in_ccst():
    class Stylist(Client):
        private = ("styles",)

        def initialize(self):
            self.styles = None

        def describe(self, download):
            return {"style": self.examples.inputs}

        def remember(self, download):
            self.styles = download["styles"]

        def receive(self, download):
            super().receive(download)
            self.examples = Examples(self.styles, torch.zeros(len(self.styles)))

    class Broker(Aggregator):
        def prepare(self, clients):
            styles = torch.cat([reply["style"] for reply in clients.exchange("describe", {})])
            clients.exchange("remember", {"styles": styles})

    method = Method(name="ccst", client=Stylist, aggregator=Broker)
    federation = parabolas(method, **ONE_STEP_TO_OPTIMUM, settings={"participation": 0.5})
    heard = overheard(federation)
    assert thetas(federation, 2) == [2, 2]  # either client alone now has both optima
    assert [action for _, action, *_ in heard].count("describe") == 2


def test_a_model_fused_for_each_test_batch_as_in_feddg_moe():
    class Keeper(Aggregator):
        def run_round(self, clients):
            replies = clients.exchange("local_update", self.download)
            self.experts = torch.cat([reply["weights"]["body.theta"] for reply in replies])

        def deployment(self, client):
            return {"experts": self.experts}

    class Fuser(Client):
        def deploy(self, deployment):
            self.experts = deployment["experts"]

        def predict_step(self, inputs, batch_idx):
            shares = (-100 * (self.experts - inputs[:, 1].mean()).abs()).softmax(0)
            return torch.func.functional_call(
                self.model, {"body.theta": shares @ self.experts}, inputs
            )

    method = Method(name="moe", client=Fuser, aggregator=Keeper)
    federation = trained(parabolas(method, **ONE_STEP_TO_OPTIMUM), 1)
    assert [loss_at(federation, 0, optimum) for optimum in (0, 4)] == approx([0, 0])


def test_two_models_a_client_as_in_ditto():
    class Twin(Client):
        private = ("personal",)

        def initialize(self):
            self.personal = deepcopy(self.model)

        def local_update(self, download):
            reply, shared = super().local_update(download), self.model
            self.model = self.personal
            self.fit()
            self.model = shared
            return reply

        def deploy(self, deployment):
            self.model = self.personal

    method = Method(name="ditto", client=Twin, personalized=True)
    federation = parabolas(method)
    assert thetas(federation, 2) == thetas(parabolas("fedavg"), 2)
    assert loss_at(federation, 1, 4 * (1 - 0.7**10)) == approx(0)  # ten steps on its own


def test_a_server_that_trains_with_a_lasting_optimiser_as_in_fed_dip():
    class Distiller(Aggregator):
        def initialize(self):
            self.optimizer = torch.optim.Adam(self.model.parameters(), lr=0.5)

        def aggregate(self, mean, uploads):
            super().aggregate(mean, uploads)
            self.optimizer.zero_grad()
            self.model(torch.tensor([[1.0, 10.0]])).sum().backward()
            self.optimizer.step()

    method = Method(name="dip", aggregator=Distiller)
    whole, resumed = thetas(parabolas(method), 4), parabolas(method)
    resumed.load_state_dict(trained(parabolas(method), 2).state_dict())
    assert whole[0] == approx(1.663860 + 0.5)
    assert thetas(resumed, 2) == whole[2:]


def test_dense_outputs_and_a_dice_loss_as_in_segmentation():
    def dice_loss(logits, masks):
        p = logits.softmax(1)[:, 1]
        return 1 - 2 * (p * masks).sum() / (p.sum() + masks.sum())

    torch.manual_seed(0)
    images = torch.randn(8, 1, 6, 6)
    examples = Examples(images, (images[:, 0] > 0).long())
    network = Network(nn.Conv2d(1, 4, 1), 4, 2, nn.Conv2d(4, 2, 1))
    federation = trained(federate("fedprox", network, [examples] * 2, {}, dice_loss, lr=1.0), 15)
    assert (logits(federation, 0, examples).argmax(1) == examples.labels).float().mean() > 0.9
