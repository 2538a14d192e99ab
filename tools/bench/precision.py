"""`make bench-precision DATA=DIR`: a paper-size FedPTE round on one core, beside a bare loop with
the same passes, in each precision that the processor has. It needs all of Office-Caltech-10."""

import argparse
import os
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch
from program import Program
from timing import interleaved, spread

from benchmark.machine import environment, has_fast_bf16

HOME, BF16, CPU = Path(__file__).parents[2], "bf16-mixed", torch.device("cpu")


def checked_out(commit, folder):
    archive = subprocess.check_output(["git", "archive", commit], cwd=HOME)
    folder.mkdir()
    subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", type=Path)
    parser.add_argument("--turns", type=int, default=5, help="rounds of each program")
    parser.add_argument("--against", metavar="COMMIT", help="time its 32-bit round too")
    arguments = parser.parse_args()
    if arguments.data_root:
        os.environ["FEDSHIFT_DATA"] = str(arguments.data_root.absolute())
    machine = environment(CPU)
    print(f"One core of {machine['device']}, torch {torch.__version__}, {machine['commit']}")
    with TemporaryDirectory() as folder, ExitStack() as stack:
        precisions = {"bf16": BF16} if has_fast_bf16(CPU) else {}  # emulated, it takes far longer
        precisions["32 bits"] = ""
        rivals = {f"fedshift in {name}": (HOME, value, "") for name, value in precisions.items()}
        fastest = next(iter(precisions))
        rivals[f"bare loop in {fastest}"] = HOME, precisions[fastest], "bare"
        if commit := arguments.against:
            rivals[f"{commit} in 32 bits"] = checked_out(commit, Path(folder) / "earlier"), "", ""
        rounds = {}
        for name, (home, precision, option) in rivals.items():
            variables = {"BENCH_PRECISION": precision, "BENCH_OPTION": option}
            program = Program(name, sys.executable, "fedpte_round", Path(folder), variables, home)
            rounds[name] = stack.enter_context(closing(program)).round
        seconds = interleaved(rounds, arguments.turns)
    print(
        f"\n| program | seconds per round | relative to the bare loop | to {next(iter(rivals))} |"
    )
    print("|---|--:|--:|--:|")
    for name, own in seconds.items():
        ratios = (spread(own / seconds[f"{who} in {fastest}"]) for who in ("bare loop", "fedshift"))
        print(f"| {name} | {median(own):.1f} | {' | '.join(ratios)} |")


if __name__ == "__main__":
    main()
