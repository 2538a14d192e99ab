import pytest
import torch
from pytest import approx

from baselines.prototypes.fedpall import distance_from_uniform, mean_directions, prototype_contrast
from baselines.prototypes.losses import Anchors
from benchmark.federation import Batch
from image_toys import visit
from toys import blobs, overheard, trained

Z, CLASS_0 = torch.tensor([[1.0, 0.0]]), torch.tensor([0])


def test_divergence_is_from_uniform_to_the_discriminator():
    logits = torch.tensor([[0.8, 0.2]]).log()
    assert distance_from_uniform(logits).item() == approx(0.223144, abs=1e-6)  # reversed: 0.192745


def test_contrast():
    anchors = Anchors(torch.eye(2), torch.arange(2))
    assert prototype_contrast(Z, CLASS_0, anchors, 3).item() == approx(0.540306, abs=1e-6)


@pytest.mark.parametrize(("a", "b"), [(0.3, 0.7), (0, 0)])
def test_the_client_adds_both_terms(a, b):
    federation = trained(blobs("fedpall", adversarial=a, contrastive=b), 1)
    z, labels = torch.rand(4, 16), torch.tensor([0, 1, 2, 0])
    fooled = distance_from_uniform(federation.aggregator.discriminator(z))
    contrast = prototype_contrast(z, labels, Anchors.of(federation.aggregator.prototypes), 3)
    with visit(federation, 0) as client:
        client.receive(federation.aggregator.download(0))
        torch.testing.assert_close(
            client.feature_loss(z, Batch(z, labels)), a * fooled + b * contrast
        )


def test_prototypes_are_count_weighted_directions():
    uploads = [
        {"prototypes": {0: torch.tensor([[5.0, 0]])}, "counts": torch.tensor([1])},
        {"prototypes": {0: torch.tensor([[0, 2.0]])}, "counts": torch.tensor([3])},
    ]
    assert mean_directions(uploads)[0].tolist() == [[0.25, 0.75]]


def test_a_download_replaces_only_the_heads_linear_layers():
    federation = trained(blobs("fedpall"), 2)
    own, server = federation.clients.kept[1]["weights"], federation.aggregator.model.state_dict()
    with visit(federation, 1) as client:
        client.receive(federation.aggregator.download(1))
        now = client.model.state_dict()
    changed = {name for name in now if not torch.equal(now[name], own[name])}
    assert changed == {f"head.{layer}.{part}" for layer in (0, 3, 6) for part in ("weight", "bias")}
    assert all(torch.equal(now[name], server[name]) for name in changed)


def test_uploaded_features_are_mixed_and_masked():
    federation, z = blobs("fedpall"), torch.ones(5, 100)
    with visit(federation, 0) as client:
        client.unsent = z, torch.zeros(5, dtype=torch.long)
        sent = client.disguised_features({"prototypes": {0: 11 * z[:1]}})["features"]
    zero, mixed = sent.unique().tolist()  # one ρ for the client
    assert zero == 0 and 1 < mixed <= 0.8 * 1 + 0.2 * 11
    assert (sent == 0).all(0).sum() == 10  # and one mask


def test_the_server_learns_labels_and_senders_and_no_weights_go_up():
    federation = blobs("fedpall", adversarial=0, server_epochs=20)
    heard = overheard(federation)
    server = trained(federation, 1).aggregator
    assert not any(reply.get("weights") for *_, reply in heard)
    features = torch.cat([reply["features"] for *_, reply in heard[3:]])
    labels = torch.cat([reply["labels"] for *_, reply in heard[3:]])
    senders = torch.arange(3).repeat_interleave(24)
    assert (server.model.head(features).argmax(1) == labels).float().mean() > 0.9
    assert (server.discriminator(features).argmax(1) == senders).float().mean() > 0.9
