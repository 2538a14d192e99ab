"""Clients that are held out of training, and adapt on a few examples."""

import pytest
import torch

from benchmark.federation.examples import Examples
from benchmark.protocols.new_clients import first_of_each_class
from data_modules import lazy
from made_up import timeless
from toys import blob_examples, blobs, logits, markdown_rows, trained

TABLE = "table fda-meta-new-clients --budget smoke --jobs 1 --json --methods fedavg,fedavg-ft"


def test_shots_are_the_first_examples_of_each_class():
    examples = Examples(torch.arange(6), torch.tensor([2, 2, 0, 2, 0, 2]))
    kept = [first_of_each_class(examples, shots).inputs.tolist() for shots in (0, 1, 3)]
    assert kept == [[], [0, 2], [0, 1, 2, 3, 4]]


def test_a_personalized_method_adapts_and_a_global_one_does_not():
    old = blob_examples()[0]
    renamed = Examples(old.inputs, (old.labels + 1) % 3)  # which only its examples can tell

    def accuracies(method):
        sets = [first_of_each_class(renamed, shots) for shots in (0, 8)]
        answers = trained(blobs(method), 5).predict_as_new(0, sets, renamed)
        return [(each.argmax(1) == renamed.labels).float().mean() for each in answers]

    before, after = accuracies("pfedfda")
    assert before < 0.2 < 0.8 < after
    before, after = accuracies("fedavg")
    assert before == after < 0.2


def test_without_examples_a_client_has_the_global_model():
    examples = blob_examples()[0]
    none = first_of_each_class(examples, 0)
    [new] = trained(blobs("fedavg-ft")).predict_as_new(0, [none], examples)
    assert torch.equal(new, logits(trained(blobs("fedavg")), 0, examples))


def test_the_table_scores_clients_that_never_trained(fedshift, shapes, tmp_path):
    runs = fedshift(TABLE, "--dataset", shapes).json["runs"]
    for run in runs:
        new = run["new_clients"]
        assert list(new) == ["0", "1", "5", "10"] and len(new["0"]) == 2
        assert len(run["data"]["train"]) == 8 and not new["0"].keys() & run["data"]["train"].keys()
    fedavg, _ = markdown_rows((tmp_path / "runs/fda-meta-new-clients.md").read_text("utf-8"))
    assert float(fedavg["5-shot"].strip("*")) == round(
        sum(runs[0]["new_clients"]["5"].values()) / 2, 2
    )


def test_a_share_that_holds_out_nobody_is_refused(fedshift, shapes):
    outcome = fedshift(TABLE, "--dataset", shapes, "--set", "new_clients=0.01")
    assert outcome.code == 2 and "holds out 0 of the 10 clients" in outcome.err


@pytest.mark.slow
def test_a_global_model_scores_them_alike_on_one_process_and_on_two(fedshift, shapes, monkeypatch):
    monkeypatch.setattr(lazy, "IN_MEMORY_BYTES", 0)  # as a large dataset, which cannot be sent
    words = "run --method fedavg --budget smoke --protocol dirichlet --clients 8 --force --json"
    given = "--set", "new_clients=0.25", "--dataset", shapes
    one, two = (fedshift(words, *given, "--jobs", jobs).json for jobs in (1, 2))
    assert one["new_clients"] and timeless(one) == timeless(two)
