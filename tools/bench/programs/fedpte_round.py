"""FedPTE's rounds at Table 2's settings, each with its scoring; or only their passes."""

import os
from pathlib import Path

from benchmark.startup import preload

PRECISION = os.environ["BENCH_PRECISION"] or None


def suites_round(run):
    run.federation.run_round()
    run.evaluator.evaluate()


def bare_round(network, clients, scored, config):
    """Its epochs and its pass for the prototypes on each client, and then the scoring pass."""
    mixed = torch.autocast("cpu", torch.bfloat16, enabled=bool(PRECISION))
    for inputs, labels in clients:
        steps = optimizer(network.train().parameters())
        for _ in range(config.local_epochs):
            for rows in torch.randperm(len(labels)).split(config.batch_size):
                with mixed:
                    logits = network(chosen(inputs, rows))
                    loss = torch.nn.functional.cross_entropy(logits, labels[rows])
                steps.zero_grad()
                loss.backward()
                steps.step()
    with torch.no_grad(), mixed:
        for inputs, _ in (*clients, *scored):
            for batch in inputs.split(INFERENCE_BATCH):
                network.eval()(batch)


if __name__ == "__main__":
    preload()  # as the command does, before anything imports torch
    import torch
    from workloads import chosen, end_of_round, optimizer

    from benchmark.federation.examples import INFERENCE_BATCH
    from benchmark.planning.request import Request
    from benchmark.planning.single_run import plan_run
    from benchmark.records.store import RecordStore
    from benchmark.training.run import Run

    request = Request(budget="paper", device="cpu", force=True, settings={"precision": PRECISION})
    [job] = plan_run("fedpte", "office-caltech", None, request).jobs
    run = Run(job, RecordStore(Path()))
    if os.environ["BENCH_OPTION"] == "bare":
        held_out = *run.evaluator.tests.values(), *run.evaluator.validations.values()
        clients, scored = (
            [examples.batch(torch.arange(len(examples))) for examples in sets]
            for sets in (run.evaluator.clients.values(), held_out)
        )
        while True:
            end_of_round(bare_round(run.federation.aggregator.model, clients, scored, job.config))
    while True:
        end_of_round(suites_round(run))
