"""Makes a virtual environment, or mends one that was left without its Python or its pip."""

import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

NO_PIP = """\
{python} cannot put pip in an environment. On Debian or Ubuntu, run
    sudo apt install python{0}.{1}-venv
and then make again. Without root, name another Python, such as conda's: make install PYTHON=..."""


def works(python):
    command = [str(python), "-m", "pip", "--version"]
    return python.exists() and subprocess.run(command, capture_output=True).returncode == 0


def main(folder):
    if works(folder / "bin/python"):
        return None
    if sys.version_info[:2] < (3, 11):  # noqa: UP036
        return "fedshift needs Python 3.11 or newer. Set PYTHON=."
    if not find_spec("ensurepip"):
        return NO_PIP.format(*sys.version_info, python=sys.executable)
    for link in folder.glob("bin/python*"):  # venv would keep those to another Python
        link.unlink()
    venv.create(folder, symlinks=True, with_pip=True)
    return None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
