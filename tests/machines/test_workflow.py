"""GitHub's workflow makes the checks of .ci/run."""

import re
from pathlib import Path

import yaml

HOME = Path(__file__).parents[2]


def test_each_check_has_a_job_that_cannot_pass_without_it():
    jobs = yaml.safe_load((HOME / ".github/workflows/ci.yml").read_text())["jobs"]
    matrix = jobs["make"]["strategy"]["matrix"]
    lines = "\n".join(step.get("run", "") for job in jobs.values() for step in job["steps"])
    targets = {*matrix["target"], *re.findall(r"^make ([\w-]+)$", lines, re.MULTILINE)}
    checks = set(re.findall(r"^ *make ([\w-]+)", (HOME / ".ci/run").read_text(), re.MULTILINE))
    assert targets == checks - {"install", "install-dev", "test-real-data"}
    assert "chromium --version" in lines and "pdflatex --version" in lines
    assert [(job["system"][:5], job["target"]) for job in matrix["include"]] == [("macos", "test")]
