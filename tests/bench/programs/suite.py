"""The `fedshift run` command, with its planning, checks and checkpoints."""

from workloads import CORES, assigned, end_of_round

from benchmark.cli import main
from benchmark.runs.progress import Meter

if __name__ == "__main__":
    workload, folder = assigned()
    Meter.on_round = end_of_round
    words = f"run --method fedavg --protocol natural --budget paper --device cpu --jobs {CORES}"
    settings = [f"--set={key}={value}" for key, value in workload.settings().items()]
    main([*words.split(), "--dataset", folder, *settings])
