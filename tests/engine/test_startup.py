import subprocess
import sys
from importlib import import_module

from benchmark.startup import _DeferredSignal

STARTED = """
import gc, sys
from benchmark.startup import preload
preload()
from benchmark.runs.discovery import installed_methods
installed_methods()
slow = {"scipy.signal", "scipy.stats", "scipy.optimize", "scipy.ndimage", "mlflow", "timm"}
print("torchmetrics" in sys.modules, slow & sys.modules.keys(), gc.isenabled())
import scipy.signal
print(scipy.signal.convolve([1, 2], [1, 1]))
"""


def test_start_up_leaves_slow_libraries_for_whoever_needs_them():
    shown = subprocess.check_output([sys.executable, "-c", STARTED], text=True)
    assert shown.splitlines() == ["True set() True", "[1 3 2]"]


def test_a_library_that_uses_the_deferred_module_gets_the_real_one():
    assert _DeferredSignal("scipy.signal").convolve is import_module("scipy.signal").convolve
