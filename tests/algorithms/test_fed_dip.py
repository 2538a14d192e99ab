"""Fed-DIP."""

from copy import deepcopy

import pytest
import torch
from torch.nn.functional import cosine_similarity, cross_entropy, normalize
from torch.testing import assert_close

from benchmark.federation.messages import _leaves
from image_toys import first_batch, parts, pictures, reached, visit
from methods.fed_dip.method import public_logits
from methods.fed_dip.midd import Midd, agreement, divergence, regional_logits
from methods.fed_dip.network import perceptron
from toys import digest, overheard, trained

LITERAL = {"deep_text": True, "centred": False}


def midd_terms(*arguments):
    midd = Midd(*arguments)
    return midd.consistency(), midd.complementarity()


@pytest.fixture
def client():
    """In round 3 of 4, with adapters that have left zero."""
    federation = trained(
        pictures("fed-dip", settings={"lr": 0.03}, sharpness=2, divergence_cap=0.5, **LITERAL), 2
    )
    federation.context.round = 3
    with visit(federation) as client:
        client.receive(federation.aggregator.download(0))
        yield client


def test_an_adapter_has_the_papers_size():
    assert sum(p.numel() for p in perceptron(512, 512, 512, 512).parameters()) == 787_968


def test_midd_agrees_with_equations_2_to_7_cell_by_cell(client):
    model, teacher = client.model, 2 * torch.randn(6, 21, 3)
    _, patches, texts = model.see(first_batch(client).inputs)

    def cells(tokens):
        maps = torch.stack(
            [
                model.towers.logit_scale * normalize(p, dim=2) @ normalize(t).T
                for p, t in zip(tokens, texts, strict=True)
            ]
        )
        pooled = [
            maps[:, u : u + n, v : v + n].mean((1, 2))
            for n in (4, 2, 1)
            for u in range(0, 4, n)
            for v in range(0, 4, n)
        ]
        return torch.stack(pooled, dim=1).detach()

    di, ds = model.invariant(patches), model.specific(patches)
    gamma = (1 + cosine_similarity(teacher, cells(patches + di / 2 + ds / 2), dim=2)) / 2
    p = teacher.softmax(2)
    kl_di, kl_ds = ((p * (p / cells(patches + a).softmax(2)).log()).sum(2) for a in (di, ds))
    expected = (gamma**2 * kl_di).mean(), -((1 - gamma) ** 2 * kl_ds.clamp(max=0.5)).mean()
    assert kl_ds.min() < 0.5 < kl_ds.max()
    assert_close(midd_terms(model, teacher, patches, texts, client.settings), expected)


def test_consistency_reaches_a_di_only_and_complementarity_a_ds_only(client):
    _, patches, texts = client.model.see(first_batch(client).inputs)
    terms = midd_terms(client.model, torch.randn(6, 21, 3), patches, texts, client.settings)
    assert [parts(reached(term, client.model)) for term in terms] == [{"invariant"}, {"specific"}]


def test_the_loss_is_equation_17_with_both_teachers(client):
    model, batch = client.model, first_batch(client)
    z, patches, texts = model.see(batch.inputs)
    z_v = z + model.specific(z) / 2 + model.invariant(z) / 2
    similarity = cosine_similarity(z_v[:, None], texts, dim=2)
    task = cross_entropy(model(batch.inputs), batch.labels)
    supervised = task + 0.1 * cross_entropy(similarity / 0.5, batch.labels)
    seen = client.teacher.see(batch.inputs)
    teacher = regional_logits(model, seen.patches + model.invariant(seen.patches), seen.texts)
    public, _ = midd_terms(model, *client.public, client.settings)
    distilled = sum(midd_terms(model, teacher, patches, texts, client.settings)) + public
    client.ramp = 0.25
    assert_close(client.training_step(batch, 0), supervised + 0.25 * distilled)
    assert parts(reached(task, model)) == {"visual_prompts", "invariant", "specific", "cape"}


def test_a_step_logs_its_accuracy_and_the_size_of_the_private_adapter(client):
    model, batch = client.model, first_batch(client)
    client.training_step(batch, 0)
    logged, z = client.context.logbook.close_round(), model.image(batch.inputs)[0].detach()
    right = model(batch.inputs).argmax(1) == batch.labels
    assert logged["task_accuracy"] == pytest.approx(100 * right.float().mean().item())
    assert logged["specific_size"] == pytest.approx((model.specific(z).norm() / z.norm()).item())


def test_the_servers_logits_teach_a_di_and_never_push_a_ds_away(client):
    """Pushed off them, a client would upload wrong logits for the server to learn."""
    model, batch, gradients = client.model, first_batch(client), []
    last_layers = [model.invariant[-1].weight, model.specific[-1].weight]
    logits, *seen = client.public
    for shift in (0, 1):
        client.public = logits + shift * torch.randn_like(logits), *seen
        gradients.append(torch.autograd.grad(client.training_step(batch, 0), last_layers))
    (di, ds), (shifted_di, shifted_ds) = gradients
    assert torch.equal(ds, shifted_ds)
    assert not torch.allclose(di, shifted_di, atol=1e-4)


def test_lambda_rises_over_half_of_the_rounds():
    federation, ramps = trained(pictures("fed-dip", settings={"rounds": 100}), 1), []
    for federation.context.round in (1, 26, 51, 100):
        with visit(federation) as client:
            client.receive(federation.aggregator.download(0))
            ramps.append(client.ramp)
    assert ramps == [0, 0.5, 1, 1]


def test_cape_shifts_the_context_by_each_images_specific_feature(client):
    model, z = client.model, torch.randn(2, 16)
    shifts = model.cape.visual(model.specific(z))
    contexts = torch.cat([model.cape.context[None], model.cape.deeper])  # one for each block
    expected = torch.stack([model.towers.text(model.names, contexts + v) for v in shifts])
    assert_close(model.texts(z), expected)
    assert not torch.allclose(*expected, atol=1e-4)


def test_the_private_adapter_is_in_no_message():
    heard = overheard(federation := pictures("fed-dip"))
    for _ in range(3):
        federation.run_round()
        private = [t for kept in federation.clients.kept.values() for t in kept["weights"].values()]
        sent = [leaf for leaf in _leaves([entry[2:] for entry in heard]) if torch.is_tensor(leaf)]
        assert len(private) == 18 and not any(torch.equal(p, t) for p in private for t in sent)
    for _, _, download, upload in heard:
        assert (
            parts(download["weights"])
            == parts(upload["weights"])
            == {"visual_prompts", "invariant", "cape"}
        )
        assert upload.keys() == {"weights", "samples", "logits"}


def test_the_server_distils_its_adapters_toward_the_clients_logits():
    server = pictures("fed-dip", server_epochs=30).aggregator
    teacher, before = 3 * torch.eye(3)[[0] * 6], deepcopy(server.model)
    server.aggregate({}, [{"logits": teacher + k * torch.eye(3)[1]} for k in (-9, 9)])
    gaps = [
        divergence(teacher, logits).mean()
        for logits in (public_logits(before, server.context), server.logits)
    ]
    assert gaps[1] < gaps[0] / 4
    changed = [
        name
        for name, t in server.model.state_dict().items()
        if not torch.equal(t, before.state_dict()[name])
    ]
    assert parts(changed) == {"invariant", "specific"}


def test_each_switch_changes_the_result():
    switches = [{}, {"specific": False}, {"cape": False}, {"midd": False}, {"unseen": "invariant"}]
    switches += [{"deep_text": False}, {"centred": True}, {"visual_tokens": 0}]
    switches = [LITERAL | {"unseen": "server"} | switch for switch in switches]
    assert len({digest(pictures("fed-dip", **switch)) for switch in switches}) == len(switches)


def test_the_teacher_stays_the_global_model_while_the_student_learns():
    federation = trained(pictures("fed-dip"), rounds=2)
    download = federation.aggregator.download(0)
    with visit(federation) as client:
        upload = client.local_update(download)
        teacher = client.teacher.state_dict()
    for name, received in download["weights"].items():
        assert torch.equal(teacher[name], received), name
    learnt = {n for n, t in upload["weights"].items() if not torch.equal(t, teacher[n])}
    assert "invariant" in parts(learnt)


def test_centring_shows_a_disagreement_that_an_offset_hides():
    teacher, student = 25 + torch.tensor([[2.0, 0, -2], [-2, 0, 2]])
    assert agreement(teacher, student, centred=False) > 0.99
    assert agreement(teacher, student, centred=True) == pytest.approx(0, abs=1e-6)


def test_the_cached_form_is_fed_dip_without_visual_prompts_until_midd_starts():
    whole, cached = pictures("fed-dip", visual_tokens=0), pictures("fed-dip-cached")
    assert "gamma" not in whole.run_round() | cached.run_round()
    assert_close(cached.weights(), whole.weights(), atol=1e-3, rtol=0)
    assert 0 < cached.run_round()["gamma"] <= 1
