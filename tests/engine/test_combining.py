"""A+B."""

from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

from benchmark.federation.combining import combined
from benchmark.registry.methods import find_method
from data_modules.errors import HookError, InputError
from fedshift import Client, Method, Transform
from toys import blob_examples, blobs, digest, logits, markdown_rows, parabolas, thetas, trained

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_client_is_ones_and_the_server_the_others():
    losses = [(1, 0), (1, 1), (1, 100)]
    alone = thetas(parabolas("fedprox", [(1, 1)], mu=2), 1)
    for name in ("fedprox+median", "median+fedprox"):
        assert thetas(parabolas(name, losses, mu=2), 1) == approx(alone)


def test_a_file_may_stand_on_either_side(tmp_path):
    file = tmp_path / "c++" / "a+b.py"
    file.parent.mkdir()
    file.write_text((EXAMPLES / "new_rule.py").read_text("utf-8"))
    first, second = f"{file}+fedprox", f"fedprox+{file}"
    assert find_method(find_method(second).reference).method.name == "fedprox+clipped"
    results = [digest(blobs(name)) for name in (first, second, "fedprox", str(file))]
    assert results[0] == results[1] and len(set(results)) == 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("fedprox+moon", "the name 'mu'"),
        ("fednova+median", "the reduction of the uploads"),
        ("median+fednova", "the reduction of the uploads"),
        ("ga+median", "the reduction of the uploads"),
        ("fda-meta+median", "the round"),
        ("feddecorr+fedlc", "the training step"),
        ("fedrod+fedper", "the choice of personal tensors"),
        ("fedsam+pfedme", "the local optimiser"),
        ("ditto+feddyn", "local training"),
    ],
)
def test_a_pair_is_refused_with_the_part_that_both_want(name, cause):
    with pytest.raises(InputError, match=f"both want {cause}"):
        find_method(name)


def test_a_term_on_features_is_refused_if_the_other_half_freezes_the_body():
    def body(network, settings):
        return {name for name, _ in network.body.named_parameters(prefix="body")}

    probe = Method(name="probe", frozen=body)
    with pytest.raises(InputError, match="whose body is frozen"):
        blobs(combined(probe, find_method("moon").method))
    federation = trained(blobs(combined(find_method("fedprox").method, probe)), 1)
    assert federation.traffic.bytes_up_by_part.keys() & {"body", "head"} == {"head"}


def test_a_combined_file_runs_and_its_record_names_no_folder(fedshift, shapes):
    run = "run --budget smoke --jobs 1 --json --dataset"
    record = fedshift(run, shapes, "--method", f"fedprox+{EXAMPLES}/new_rule.py").json
    assert record["status"] == "done"
    assert record["environment"]["method_file"] == "fedprox+new_rule.py"


def method(name, **hooks):
    return Method(name=name, client=type(name, (Client,), hooks))


@pytest.mark.parametrize("name", ["median+fedopt", "fedopt+median"])
def test_a_server_optimiser_follows_the_reduction_in_either_order(name):
    federation = parabolas(name, [(1, 0), (1, 1), (1, 100)], 1, 1, variant="avgm", server_lr=0.5)
    assert thetas(federation, 1) == approx([0.5])


@pytest.mark.parametrize("loop", ["fabric", "trainer"])
@pytest.mark.parametrize("calls_super", [False, True])
def test_terms_add_up_once_whether_or_not_they_call_super(calls_super, loop):
    def pull(name, to):
        class Pulls(Client):
            def parameter_loss(self):
                own = (self.model.body.theta - to).square().sum() / 2
                return own + (super().parameter_loss() if calls_super else 0)

        return Method(name=name, client=Pulls)

    three = combined(combined(pull("a", 1), pull("b", 10)), pull("c", 100))
    assert thetas(parabolas(three, [(1, 0)], 1, 1, settings={"loop": loop}), 1) == approx([111])


def test_a_hook_that_hides_the_others_is_an_error():
    alone = method("alone", upload=lambda self: Client.upload(self))
    with pytest.raises(HookError, match=r"alone.upload must call super\(\).upload"):
        blobs(combined(find_method("fednova").method, alone)).run_round()


def test_two_methods_cannot_set_one_attribute():
    one, other = (method(n, on_train_start=lambda self: setattr(self, "x", [])) for n in "ab")
    with pytest.raises(HookError, match=r"Both methods set self\.x"):
        blobs(combined(one, other)).run_round()


@pytest.mark.parametrize("early", [False, True])
def test_nor_can_they_as_they_receive(early):
    def remembering(name):
        class Remembers(Client):
            def receive(self, download):
                if early:
                    self.x = []
                super().receive(download)
                if not early:
                    self.x = []

        return Method(name=name, client=Remembers)

    with pytest.raises(HookError, match=r"Both methods set self\.x"):
        blobs(combined(remembering("a"), remembering("b"))).run_round()


def test_fine_tuning_after_fedprox_is_plain_fine_tuning():
    pair, plain = trained(blobs("fedprox+fedavg-ft", mu=5)), blobs("fedavg-ft")
    assert digest(pair, 0) != digest(trained(blobs("fedavg-ft")), 0)
    plain.load_state_dict(pair.state_dict())
    assert logits(pair, 0, blob_examples()[0]).equal(logits(plain, 0, blob_examples()[0]))


def test_a_pair_that_shares_nothing_to_act_on_is_refused_before_training():
    with pytest.raises(InputError, match="fedproto keeps what fedprox acts on"):
        blobs("fedprox+fedproto")
    assert digest(blobs("fedprox+fedproto", average_weights=True, mu=5)) != digest(
        blobs("fedproto", average_weights=True)
    )


def test_scaffolds_control_is_a_mean_gradient_when_a_step_takes_two():
    federation = trained(parabolas("scaffold+fedsam", [(1, 4)], steps=1, rho=0), 1)
    assert federation.aggregator.control["body.theta"].item() == approx(-4)


def test_transforms_encode_in_order_decode_in_reverse_and_remember():
    def wrapping(name):
        class Wraps(Transform):
            def encode(self, reply, download):
                self.memory["count"] = self.memory.get("count", 0) + 1
                return {name: reply, "count": self.memory["count"]}

            def decode(self, sent, download):
                assert sent["count"] == self.context.round and "weights" in download
                return sent[name]

        return Method(name=name, transforms=[Wraps])

    wrapped, plain = blobs(combined(wrapping("inner"), wrapping("outer"))), blobs("fedavg")
    assert digest(wrapped) == digest(plain)
    assert wrapped.traffic.bytes_up_by_part.keys() == {"outer", "count"}
    assert wrapped.traffic.bytes_up == plain.traffic.bytes_up + 3 * 3 * 2 * 8


def test_a_method_can_say_how_it_is_added():
    renames = Method(name="renames", over=lambda base: replace(base, title="renamed"))
    assert combined(find_method("local").method, renames).title == "renamed"


TWO_LAYERS = """
from torch import nn
from fedshift import Method, Network

def two_layers(network, context):
    body = nn.Sequential(nn.AdaptiveAvgPool2d(4), nn.Flatten(), nn.Linear(48, 16), nn.ReLU())
    return Network(body, 16, network.num_classes)

SMALL = Method(name="small", network=two_layers)
"""
SCRAMBLES = """
from fedshift import Client, Method

class Scrambles(Client):
    def upload(self):
        return super().upload() | {"weights": {}}

SCRAMBLES = Method(name="scrambles", client=Scrambles)
"""


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("two_layers.py+fedbn", "needs BatchNorm, which its network lacks"),
        ("fedprox+fedproto", "fedproto keeps what fedprox acts on"),
        ("mpft+scrambles.py", "both want the round"),
    ],
)
def test_a_command_refuses_a_pair_before_any_training(name, cause, fedshift, shapes, tmp_path):
    (tmp_path / "two_layers.py").write_text(TWO_LAYERS)
    (tmp_path / "scrambles.py").write_text(SCRAMBLES)
    outcome = fedshift("run --budget smoke --method", name, "--dataset", shapes)
    assert outcome.code == 2 and cause in outcome.err and not (tmp_path / "runs").exists()


def test_a_row_names_the_network_that_ran(fedshift, shapes, tmp_path):
    (tmp_path / "two_layers.py").write_text(TWO_LAYERS)
    keeps = TWO_LAYERS.replace("Network(body, 16,", "Network(network.body, network.feature_dim,")
    (tmp_path / "new_head.py").write_text(keeps.replace("small", "headed"))
    command = "table fedpte-1 --budget smoke --jobs 1 --methods two_layers.py,new_head.py --dataset"
    rows = markdown_rows(fedshift(command, shapes).out)
    assert [row["Model"][:9] for row in rows] == ["small's o", "ResNet-10"]
