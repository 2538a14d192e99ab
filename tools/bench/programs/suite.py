"""The `fedshift run` command, with its planning, checks and checkpoints."""

import time

from benchmark.cli import main
from benchmark.startup import preload


class Clock:
    """Stands still between turns, or nearly every turn would be due a checkpoint."""

    perf_counter = time.perf_counter
    waited = 0.0

    def monotonic(self):
        return time.monotonic() - self.waited

    def wait_for_next_turn(self, *_):
        start = time.monotonic()
        end_of_round()
        self.waited += time.monotonic() - start


if __name__ == "__main__":
    preload()  # as the command does, before anything imports torch
    from workloads import CORES, assigned, end_of_round

    from benchmark.training import run as training
    from benchmark.training import worker

    workload, folder = assigned()
    clock = training.time = worker.time = Clock()
    train = training.Run.train
    training.Run.train = lambda run, on_round, processes: train(
        run, lambda done: clock.wait_for_next_turn(on_round(done)), processes
    )
    words = f"run --method fedavg --protocol natural --budget paper --device cpu --jobs {CORES}"
    settings = [f"--set={key}={value}" for key, value in workload.settings().items()]
    main([*words.split(), "--dataset", folder, *settings])
