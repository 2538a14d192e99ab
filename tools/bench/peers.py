"""A FedAvg round in the suite, beside a bare loop, Flower and pfl-research."""

import socket
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from program import Program
from timing import interleaved, spread
from workloads import WORKLOADS

from benchmark.startup import ALLOCATOR

PEERS = Path(sys.prefix) / "peers/bin/python"
QUIET = {"FLWR_TELEMETRY_ENABLED": "0", "FLWR_DISABLE_UPDATE_CHECK": "1"}
PROGRAMS = {
    "bare loop": (sys.executable, "bare_loop", ""),
    "fedshift": (sys.executable, "suite", ""),
    "pfl-research": (PEERS, "pfl_research", ""),
    "Flower": (PEERS, "flower", ""),
    "bare loop without channels-last": (sys.executable, "bare_loop", "default-layout"),
    "bare loop without fused SGD": (sys.executable, "bare_loop", "unfused"),
}
LAUNCHES = {"A": 3}  # to time start-up and weigh memory


def started(name, job, folder):
    python, script, option = PROGRAMS[name]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    own = {"JOB": job, "DATA": folder, "OPTION": option, "PORT": port}
    variables = {f"BENCH_{key}": str(value) for key, value in own.items()}
    variables |= {variable: str(size) for variable, size in ALLOCATOR.values()}  # for all
    return closing(Program(name, python, script, folder.parent, QUIET | variables))


def alone(name, job, folder):
    with started(name, job, folder) as program:
        return program.start_up, program.peak_megabytes()


def compare(job, folder, turns):
    workload, whole = WORKLOADS[job], [name for name, (*_, o) in PROGRAMS.items() if not o]
    with ExitStack() as stack:
        programs = {n: stack.enter_context(started(n, job, folder)) for n in PROGRAMS}
        seconds = interleaved({n: program.round for n, program in programs.items()}, turns)
    launches = [{n: alone(n, job, folder) for n in whole} for _ in range(LAUNCHES.get(job, 0))]
    rate = workload.sampled * workload.images / median(seconds["bare loop"])
    print(f"\nJob {job}. The bare loop trains {rate:,.0f} images per second.\n")
    print(
        "| program | time per round, relative to the bare loop | relative to fedshift "
        "| seconds until round 1 ends | peak memory, MB |"
    )
    print("|---|--:|--:|--:|--:|")
    for name, own in seconds.items():
        cells = [spread(own / seconds["bare loop"]), spread(own / seconds["fedshift"]), "", ""]
        if launches and name in whole:
            start_up, memory = zip(*(launch[name] for launch in launches), strict=True)
            cells[2:] = spread(start_up, 1), f"{median(memory):,.0f}"
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
