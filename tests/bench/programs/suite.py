"""The `fedshift run` command, with its planning, checks and checkpoints."""

from benchmark.cli import main
from benchmark.startup import preload

if __name__ == "__main__":
    preload()  # as the command does, before anything imports torch
    from workloads import CORES, assigned, end_of_round

    from benchmark.runs.progress import Meter

    workload, folder = assigned()
    Meter.on_round = end_of_round
    words = f"run --method fedavg --protocol natural --budget paper --device cpu --jobs {CORES}"
    settings = [f"--set={key}={value}" for key, value in workload.settings().items()]
    main([*words.split(), "--dataset", folder, *settings])
