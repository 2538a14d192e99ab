"""FedHyMoe."""

import pytest
import torch
from torch.nn.functional import cosine_similarity, cross_entropy
from torch.nn.utils import parameters_to_vector
from torch.testing import assert_close

from image_toys import first_batch, parts, picture_examples, pictures, reached, visit
from methods.fedhymoe.masking import decoded, masked
from methods.fedhymoe.method import FEDHYMOE
from methods.fedhymoe.network import KroneckerAdapter
from toys import logits, overheard, trained


def test_the_adapter_is_equation_3_with_torch_kron():
    adapter, z, factors = KroneckerAdapter(12, 4), torch.randn(5, 12), torch.randn(2, 4, 3, 2)
    adapter.bias.data.normal_()
    experts = torch.stack(
        [torch.kron(a, u @ v.T) for a, u, v in zip(adapter.slow, *factors, strict=True)]
    )
    expected = z + torch.einsum("bi,ipq,bq->bp", adapter.router(z), experts, z) + adapter.bias
    assert_close(adapter(z, factors), expected)


def test_masks_hide_each_gradient_and_cancel_in_the_sum():
    gradients, clients = torch.randn(3, 1000), [0, 4, 7]
    sent = [masked(g, k, clients, (0, 1)) for g, k in zip(gradients, clients, strict=True)]
    assert_close(decoded(sum(sent)), gradients.sum(0))
    for seen, secret in [(sent[0], gradients[0]), (sent[0] + sent[1], gradients[0] + gradients[1])]:
        assert cosine_similarity(decoded(seen), secret, dim=0).abs() < 0.15


def test_the_clients_loss_is_equation_4_and_the_projectors_own():
    federation = pictures("fedhymoe", balance_weight=2, embedding_weight=3)
    with visit(federation) as client:
        client.receive(federation.aggregator.download(0))
        model, (z, labels), e = client.model, first_batch(client), client.domain["embedding"]
        totals = model.adapter.router(z).sum(0)
        task = cross_entropy(model.head(model.adapter(z, model.hypernetwork(e))), labels)
        equation_4 = task + 2 * totals.var() / totals.mean() ** 2 + 3 * e @ e
        loss = client.training_step(first_batch(client), 0)
        assert_close(loss, equation_4 + (model.projector(z.mean(0)) - e).square().sum())
        assert_close(*(torch.autograd.grad(x, e, retain_graph=True) for x in (loss, equation_4)))
        assert parts(reached(loss, model)) == {"adapter", "head", "projector"}


def test_the_server_takes_an_adam_step_down_the_summed_gradients():
    federation = pictures("fedhymoe", settings={"lr": 1e-12}, server_lr=0.01)
    heard, model = overheard(federation), federation.aggregator.model
    before = parameters_to_vector(model.hypernetwork.parameters())
    old = pictures("fedhymoe").aggregator.model.requires_grad_()
    federation.run_round()
    for e, examples in zip(model.registry.embeddings, picture_examples(FEDHYMOE), strict=True):
        z, labels = next(examples.in_order())
        (
            2 * cross_entropy(old.head(old.adapter(z, old.hypernetwork(e))), labels) / 3
        ).backward()  # two batches
    gradient = parameters_to_vector(p.grad for p in old.hypernetwork.parameters())
    assert_close(decoded(sum(reply["masked_gradient"] for *_, reply in heard)) / 3, gradient)
    step, clear = (
        parameters_to_vector(model.hypernetwork.parameters()) - before,
        gradient.abs() > 1e-5,
    )
    assert clear.any()
    assert_close(step[clear], -0.01 * gradient.sign()[clear], atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["fedhymoe", "fedhymoe-scaffold"])
def test_no_message_has_a_bare_hypernetwork_gradient_or_anothers_embedding(name):
    heard = overheard(federation := pictures(name))
    trained(federation, 2)
    *_, download, upload = heard[-1]
    assert parts([*upload["weights"], *upload.get("control_change", ())]) == {
        "adapter",
        "head",
        "projector",
    }
    assert "registry" not in parts(download["weights"])


def test_a_test_batch_gets_the_adapter_of_algorithm_2():
    federation = trained(
        pictures("fedhymoe", settings={"participation": 0.67, "lr": 0.1}, test_batch=6), 1
    )
    model, examples = federation.aggregator.model, picture_examples(FEDHYMOE)[0]
    sources, expected = model.registry.embeddings[federation.sampled(1)], []
    for z, _ in examples.in_order(6):
        w = (sources @ model.projector(z.mean(0)) / 0.5).softmax(0)
        expected.append(model.head(model.adapter(z, model.hypernetwork(w @ sources))))
    assert_close(logits(federation, 0, examples), torch.cat(expected))


def test_the_controls_reduce_it_to_its_avg_variant_and_to_a_linear_probe():
    def scored(name, **switch):
        return logits(trained(pictures(name, **switch)), 0, picture_examples(FEDHYMOE)[0])

    assert_close(scored("fedhymoe", attention=False), scored("fedhymoe-avg"))
    assert_close(scored("fedhymoe", adapter=False), scored("linear-probe"))
    assert not torch.allclose(scored("fedhymoe"), scored("fedhymoe-avg"), atol=1e-5)


def test_the_plain_server_step_is_lines_20_and_21():
    sizes, own = (6, 12, 12), {"server_step": "plain", "server_lr": 0.5}
    federation = pictures("fedhymoe", sizes, {"lr": 1e-12, "batch_size": 12}, **own)
    model, old = federation.aggregator.model, pictures("fedhymoe").aggregator.model.requires_grad_()
    federation.run_round()
    everyone = picture_examples(FEDHYMOE, (*sizes, 6))
    for e, examples in zip(model.registry.embeddings, everyone, strict=False):
        z, labels = next(examples.in_order())
        loss = cross_entropy(old.head(old.adapter(z, old.hypernetwork(e))), labels)
        (len(z) / 30 * loss).backward()
    for new, before in zip(
        model.hypernetwork.parameters(), old.hypernetwork.parameters(), strict=True
    ):
        assert_close((before - new) / 0.5, before.grad, atol=1e-6, rtol=1e-2)
    assert max(p.grad.abs().max() for p in old.hypernetwork.parameters()) > 1e-4


@pytest.mark.parametrize("shared", [True, False])
def test_clients_start_from_one_embedding_or_from_their_own(shared):
    federation = trained(pictures("fedhymoe", settings={"lr": 1e-12}, shared_start=shared), 1)
    first, second, _ = federation.aggregator.model.registry.embeddings
    assert torch.allclose(first, second) == shared


def test_the_adapter_trains_at_a_share_of_the_heads_rate():
    federation = pictures("fedhymoe", settings={"batch_size": 12, "lr": 0.01, "weight_decay": 0})
    download = federation.aggregator.download(0)
    with visit(federation) as client:
        after = client.local_update(download)["weights"]
    # Adam's first step is as long as its rate.
    steps = [(after[n] - download["weights"][n]).abs().max() for n in ("head.bias", "adapter.bias")]
    assert [step.item() for step in steps] == pytest.approx([0.01, 0.001], rel=0.01)


def test_the_convex_control_averages_the_sources_adapters():
    federation = trained(pictures("fedhymoe", fusion="convex", shared_start=False), 1)
    model, z = federation.aggregator.model, picture_examples(FEDHYMOE)[0].inputs
    weights, sources = model.attention(z), model.registry()
    averaged = sum(w * model.hypernetwork(e) for w, e in zip(weights, sources, strict=True))
    assert_close(model.factors(z), averaged)
    assert not torch.allclose(averaged, model.hypernetwork(weights @ sources), atol=0.01)


def test_under_plain_sgd_correcting_the_step_is_correcting_the_gradient():
    def scored(name, **switch):
        plain = {"optimizer": "sgd", "momentum": 0, "weight_decay": 0, "lr": 0.1}
        federation = trained(pictures(name, settings=plain, **switch))
        return logits(federation, 0, picture_examples(FEDHYMOE)[0])

    assert_close(
        step := scored("fedhymoe-scaffold"), scored("fedhymoe-scaffold", corrects="gradient")
    )
    assert not torch.allclose(step, scored("fedhymoe-avg"), atol=1e-4)


def test_adam_does_not_scale_a_small_correction_up_to_a_whole_step():
    def moved(corrects):
        settings = {"batch_size": 12, "lr": 0.01, "weight_decay": 0}
        federation = pictures("fedhymoe-scaffold", settings=settings, corrects=corrects)
        download = federation.aggregator.download(0)
        download["control"]["head.bias"] += 1e-3
        with visit(federation) as client:
            client.context.task_loss = lambda logits, labels: 0 * logits.sum()  # a perfect fit
            after = client.local_update(download)["weights"]
        return (after["head.bias"] - download["weights"]["head.bias"]).mean().item()

    assert [moved("step"), moved("gradient")] == pytest.approx([-1e-5, -0.01], rel=0.01)
