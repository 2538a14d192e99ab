import platform
import subprocess
import sys

import pytest

from benchmark.tables.files import FOLDER
from benchmark.tables.parsing import read_shipped_yaml, read_yaml

STARTED = """
import gc, sys
from benchmark.startup import preload
preload()
from benchmark.registry.methods import installed_methods
installed_methods()
slow = {"mlflow", "timm", "optuna", "open_clip"}
print("torchmetrics" in sys.modules, slow & sys.modules.keys(), gc.isenabled())
"""
FAULTS = """
from resource import RUSAGE_SELF, getrusage
from benchmark.startup import preload
preload()
for _ in range(3):
    before = getrusage(RUSAGE_SELF).ru_minflt
    len(b"x" * 2**28)
    print(getrusage(RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.slow
def test_start_up_leaves_slow_libraries_for_whoever_needs_them():
    shown = subprocess.check_output([sys.executable, "-c", STARTED], text=True)
    assert shown.splitlines() == ["True set() True"]


@pytest.mark.slow
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the options are glibc's")
def test_a_large_batchs_memory_is_not_asked_of_the_kernel_again():
    first, *_, last = map(int, subprocess.check_output([sys.executable, "-c", FAULTS]).split())
    assert last < first / 10


def test_the_quick_reader_agrees_with_the_careful_one_on_the_suites_tables():
    paths = list(FOLDER.glob("*.yaml"))
    assert paths and list(map(read_shipped_yaml, paths)) == list(map(read_yaml, paths))


SPAWNS = """
import os, signal
from benchmark.spawning import SpawnContext

process = SpawnContext().Process(target=print, args=["alive"])
process.start()
os.kill(process.pid, signal.SIGINT)  # long before it has loaded anything
process.join()
assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])
"""


def test_ctrl_c_does_not_reach_a_process_that_is_still_starting():
    ended = subprocess.run([sys.executable, "-c", SPAWNS], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "alive\n", "")
