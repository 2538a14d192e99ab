"""FedDAP and FedTGP, on worked values."""

from collections import Counter

import pytest
import torch
from pytest import approx

from baselines.prototypes.feddap import fused
from baselines.prototypes.fedtgp import widest_gap
from benchmark.planning.request import Request
from benchmark.planning.single_run import plan_run
from benchmark.records.store import RecordStore
from benchmark.training.run import Run
from toys import at_angles, blobs, overheard, trained


def test_fusion_picks_the_prototype_that_is_most_like_the_others():
    assert torch.allclose(fused(at_angles(0, 20, 90), tau=0.001), at_angles(20))


def test_feddap_tells_a_clients_own_domain_from_the_others():
    heard = overheard(federation := blobs("feddap"))
    trained(federation, 2)
    sent, download = [reply["prototypes"][0] for *_, reply in heard[:3]], heard[4][2]
    assert torch.equal(download["own"][0], sent[1])
    assert torch.equal(download["prototypes"][0], torch.cat([sent[0], sent[2]]))


@pytest.mark.parametrize(
    ("protocol", "settings", "sizes"),
    [
        ("in-domain", {"clients": 7}, [2, 2, 1, 1, 1]),
        ("in-domain", {"clients": 8, "dominant": "first"}, [4, 1, 1, 1, 1]),
        ("lodo", {"clients": 6}, [2, 2, 1, 1]),
        ("dirichlet", {"clients": 3}, [3]),
    ],
)
def test_feddap_groups_the_clients_as_they_were_dealt(protocol, settings, sizes, tmp_path):
    request = Request(
        budget="smoke", settings=settings | {"backbone": "cnn"}, device="cpu", out=tmp_path
    )
    [job] = plan_run("feddap", "digits-builtin", protocol, request).jobs
    federation = trained(Run(job, RecordStore(tmp_path)).federation, 1)
    assert list(Counter(federation.context.domains.values()).values()) == sizes
    if job.config.participation == 1:
        assert len(federation.aggregator.by_domain) == len(sizes)


def test_the_margin_is_the_gap_of_the_most_isolated_class():
    local = {0: [[-1.0], [1.0]], 1: [[2.0]], 4: [[7.0]]}
    assert widest_gap({label: torch.tensor(rows) for label, rows in local.items()}) == approx(5)


def test_fedtgp_sends_no_weights_and_keeps_its_prototypes_further_apart_with_a_margin():
    def gap(margin_cap):
        heard = overheard(federation := blobs("fedtgp", margin_cap=margin_cap))
        federation.run_round()
        assert not any(down["weights"] or up["weights"] for *_, down, up in heard)
        return widest_gap(federation.aggregator.prototypes)

    assert gap(100) > 1.1 * gap(0)
