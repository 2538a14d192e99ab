"""`fedshift doctor`."""

import textwrap

from typer import Exit

from benchmark.cli import options as o
from benchmark.startup import preload

WIDTH, INDENT = 120, 18


def doctor(
    data_root: o.DataRoot = None, out: o.Out = o.DEFAULT_OUT, as_json: o.Json = False
) -> None:
    """Check this machine, and train one step on each device. Exits with 1 if it finds a fault."""
    from benchmark.doctor import surroundings
    from benchmark.doctor.finding import Finding

    findings = surroundings.software()
    try:
        preload()
        from benchmark.doctor.devices import devices
    except Exception as fault:  # a library that does not match another fails in any way
        remedy = "Install afresh: delete .venv, and run `make install`."
        findings.append(Finding("libraries", f"{type(fault).__name__}: {fault}", remedy))
    else:
        findings += devices()
    findings += [*surroundings.resources(), *surroundings.folders(out, data_root)]
    findings.append(surroundings.mlflow(out))
    faults = sum(bool(finding.remedy) for finding in findings)
    if as_json:
        o.print_json({"healthy": not faults, "findings": [f._asdict() for f in findings]})
    else:
        for subject, found, cure in findings:
            _print(f"{'FAULT' if cure else 'ok':<6}{subject}", found)
            if cure:
                _print("", cure)
        print(f"\nFaults found: {faults}." if faults else "\nNo fault was found.")
    raise Exit(int(bool(faults)))


def _print(head: str, text: str) -> None:
    lines = textwrap.wrap(text, WIDTH - INDENT, break_long_words=False, break_on_hyphens=False)
    print(head.ljust(INDENT) + f"\n{' ' * INDENT}".join(lines))
