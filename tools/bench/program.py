"""A program of the benchmark, in a process of its own, which makes a round when it is asked to."""

import os
import select
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmark.execution.local import ONE_THREAD

HERE = Path(__file__).parent
PATIENCE, MEMORY_ROUNDS, MEMORY_POLL = 300, 2, 0.1


class Program:
    """It has made one round, and stays suspended between its turns: an idle Flower polls."""

    def __init__(self, name, python, script, folder, variables, home=HERE.parents[1]):
        """It imports the suite from `home`."""
        self.log = folder / f"{name}.log"
        self.pipe, theirs = os.pipe()
        paths = filter(None, (HERE, HERE / "programs", home, os.environ.get("PYTHONPATH")))
        own = {
            "BENCH_PIPE": str(theirs),
            "PYTHONPATH": os.pathsep.join(map(str, paths)),
        }
        start = time.perf_counter()
        with self.log.open("w") as log:
            self.process = psutil.Popen(
                [python, HERE / f"programs/{script}.py"],
                env=os.environ | ONE_THREAD | own | variables,
                cwd=folder,
                pass_fds=[theirs],
                **{"stdin": subprocess.PIPE, "stdout": log, "stderr": log, "bufsize": 0},
            )
        os.close(theirs)
        self._wait()
        self.start_up = time.perf_counter() - start
        self._each(psutil.Process.suspend)

    def round(self, meanwhile=None):
        self._each(psutil.Process.resume)
        start = time.perf_counter()
        self.process.stdin.write(b"\n")
        while meanwhile and not select.select([self.pipe], [], [], MEMORY_POLL)[0]:
            meanwhile()
        self._wait()
        seconds = time.perf_counter() - start
        self._each(psutil.Process.suspend)
        return seconds

    def peak_megabytes(self):
        """Of all its processes, with a page that they share counted once."""
        sizes = []
        for _ in range(MEMORY_ROUNDS):
            self.round(lambda: sizes.append(sum(self._each(lambda p: p.memory_full_info().pss))))
        return max(sizes) / 1e6

    def close(self):
        self._each(psutil.Process.kill)
        self.process.wait()
        os.close(self.pipe)

    def _wait(self):
        if not select.select([self.pipe], [], [], PATIENCE)[0] or not os.read(self.pipe, 1):
            self.close()
            sys.exit(f"{self.log.stem} stopped:\n{self.log.read_text()[-3000:]}")

    def _each(self, action):
        results = []
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                results.append(action(process))
        return results
