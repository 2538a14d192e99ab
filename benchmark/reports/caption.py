"""What a reader must know of a table's figures. Plain text, taken from the records."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from benchmark.records.layout import Layout
from benchmark.records.record import Record
from benchmark.reports.measures import MEBIBYTE
from benchmark.reports.settings import name_of, settings_of
from benchmark.reports.summary import Line, unlogged

KINDS = {
    "full": "full (counts and image sizes match the published ones)",
    "sample": "a sample (real, but fewer or smaller images than published)",
    "stand-in": "a stand-in made from installed packages (not the paper's data)",
    "custom": "custom (the user's own)",
}
PRIVACY_TERMS = {
    "sample": "the clients' sizes are public",
    "client": "samples the clients in secret and counts them alike",
}
VALIDATION = {
    "given": "is the dataset's own",
    "spare": "is drawn from training images that no client holds",
    "held-out": "is taken out of the training data",
    "in-training": "stays in the training data, so its scores are optimistic",
}


def caption(layout: Layout, lines: list[Line]) -> list[tuple[str, str]]:
    """Pairs of a heading and its text."""
    trained = [line for line in lines if any(record.finished for record in line.records)]
    records = [record for line in trained for record in line.records if record.finished]
    entries = [
        ("Budget", _budget(layout, trained)),
        ("Tuning", _tuning(layout, trained)),
        ("Not as asked", " ".join(layout.overrides)),
        ("Rows", "Only those that --methods chose." * _has_chosen_rows(layout)),
        ("Same runs", _same_runs(layout, lines)),
        ("Outdated", _outdated(lines)),
        ("Backbone", _sentences(map(_backbone, records))),
        ("Substitutes", _substitutes(trained)),
        ("Data", _data(layout, records)),
        ("Partition", _partition(layout, lines)),
        ("Participation", _never_sampled(records)),
        ("Privacy", _privacy(records)),
        ("Mean", _mean(layout)),
        ("Seeds", _seeds(layout, lines)),
        ("Hardware", _hardware(records)),
        ("Paper", _paper(layout, lines)),
        ("Uploads", _uploads(trained) if layout.figure == "communication" else ""),
        ("Figure", _figure(layout, trained)),
        ("Notes", " ".join(layout.remarks)),
        *faults(lines),
    ]
    return [(heading, text) for heading, text in entries if text]


def _has_chosen_rows(layout: Layout) -> bool:
    return any(flag.startswith("--methods") for flag in layout.variant)


def _budget(layout: Layout, lines: list[Line]) -> str:
    text = f"{layout.budget}."
    if layout.reduced and layout.reported:
        text = f"{layout.budget}, a reduced run and not a reproduction of the paper's figures."
    elif layout.on_partial_data and layout.reported:
        text = "paper, but on part of the data, and so not a reproduction of the paper's figures."
    changes = [f"Changed with --set: {', '.join(layout.changes)}."] if layout.changes else []
    return " ".join([text, *settings_of(layout, lines), *changes])


def searches(layout: Layout, lines: list[Line]) -> str:
    """Where the tuned values come from."""
    text = f"Rates and hyperparameters are {', or '.join(layout.searches)}."
    untuned = dict.fromkeys(line.label for line in lines if line.row.untuned)
    return text + (f" Not tuned: {', '.join(untuned)}." if untuned else "")


def _tuning(layout: Layout, lines: list[Line]) -> str:
    if layout.untuned:
        return "none. No row has had a search of its own, so the order of the rows can mislead."
    if not layout.searches:
        return "none. The rates and weights are the paper's." if layout.papers_values else ""
    rows = {}
    for line in lines:
        by_dataset = {r.config["dataset"]: tuned_values(line, r) for r in line.records}
        text = " and ".join(f"{values} on {name}" for name, values in by_dataset.items())
        text = by_dataset.popitem()[1] if len(set(by_dataset.values())) == 1 else text
        rows[name_of(line, lines)] = text
    if len(set(rows.values())) == 1:
        rows = {"Values": rows.popitem()[1]}
    return " ".join([searches(layout, lines), *(f"{name}: {text}." for name, text in rows.items())])


def tuned_values(line: Line, record: Record) -> str:
    """With the rate, tuned or not."""
    values = record.config["hyperparameters"] | {"lr": record.config["lr"]}
    names = [key.rpartition(".")[2] for key in line.row.tuned_keys if key != "lr"]
    names = ["lr", *names] if line.row.uses_lr or not names else names
    return ", ".join(f"{name} {values[name]:.3g}" for name in names if values[name] is not None)


def _figure(layout: Layout, lines: list[Line]) -> str:
    name = unlogged(layout, lines) if lines else None
    return f"none, since no row logs {name}." if name else ""


def _outdated(lines: list[Line]) -> str:
    labels = ", ".join(dict.fromkeys(line.label for line in lines if line.row.outdated))
    return labels and f"{labels}: the method was corrected after these runs. Do not cite them."


def _same_runs(layout: Layout, lines: list[Line]) -> str:
    rows, columns = defaultdict(list), defaultdict(list)
    for line in (line for line in lines if line.planned):
        rows[str(line.row.runs)].append(name_of(line, lines))
    for number, part in enumerate(layout.parts):
        if any(runs := [line.row.runs[number] for line in lines]):
            columns[str(runs)].append(str(part.label))
    twins = (names for names in (*rows.values(), *columns.values()) if len(names) > 1)
    return _sentences(f"{' and '.join(names)} show the same runs." for names in twins)


def _backbone(record: Record) -> str:
    config = record.config
    size = f"{config['image_size']} pixels"
    if config["encoder"]:
        return f"{config['encoder']}, pretrained and frozen, at {size}."
    if "model_inputs" in record.environment:
        rule = " with its own loss and optimiser" * record.environment["model_trains_itself"]
        return f"{config['backbone']}, your own model{rule}, at {size}."
    if record.environment["pretrained_fingerprint"]:
        lora = f" with LoRA of rank {config['lora']}" if config.get("lora") else ""
        return f"{config['backbone']}, pretrained and fine-tuned{lora}, at {size}."
    width = "full width" if config["width"] == 1 else f"{config['width']:g} of its width"
    return f"{config['backbone']} from scratch, at {width} and {size}."


def _substitutes(lines: list[Line]) -> str:
    pairs = (pair for line in lines for pair in line.row.substitutes.items())
    return _sentences(f"{ours} takes the place of {theirs}." for theirs, ours in pairs)


def _uploads(lines: list[Line]) -> str:
    """By part, from each row's first run."""

    def parts(record: Record) -> str:
        sizes = sorted(record.bytes_up_by_part.items(), key=lambda entry: -entry[1])
        return ", ".join(
            f"{part} {size / record.visits / MEBIBYTE:.4f}"
            for part, size in sizes
            if part != "samples"
        )

    return _sentences(
        f"{line.label}, in MiB: {parts(line.records[0])}."
        for line in lines
        if line.records[0].bytes_up
    )


def _data(layout: Layout, records: list[Record]) -> str:
    parts = []
    for part in (part for part in layout.parts if part.data_kind in KINDS):
        parts.append(f"{part.dataset}, {KINDS[part.data_kind]}.")
        if sizes := [record.data for record in records if record.config["dataset"] == part.dataset]:
            train, test = ([n for d in sizes for n in d[key].values()] for key in ("train", "test"))
            unit = "client" if part.scores_clients else "domain"
            parts[-1] += (
                f" {_span(len(d['train']) for d in sizes)} clients of {_span(train)} training "
                f"images; {_span(test)} test images per {unit}."
            )
            parts += [f"The test split is {d['split']}." for d in sizes if "split" in d]
    origins = Counter(v for record in records for v in record.data["validation_from"].values())
    for rank, (origin, _) in enumerate(origins.most_common()):
        parts.append(f"{'For some it' if rank else 'The validation split'} {VALIDATION[origin]}.")
    return _sentences([*parts, *layout.notes])


def _partition(layout: Layout, lines: list[Line]) -> str:
    """Each remark once, with the columns and the seeds that it holds for, unless that is all."""
    seeds_of = defaultdict[str, set[int]](set)
    holds = defaultdict[str, list[tuple[str, int]]](list)
    for line in lines:
        for part, records in zip(layout.parts, line.parts, strict=True):
            for record in (r for r in records if r.finished):
                label, seed = str(part.label), record.config["seed"]
                seeds_of[label].add(seed)
                for remark in record.data["notes"]:
                    holds[remark].append((label, seed))
    sentences = []
    for remark, runs in holds.items():
        labels, seeds = dict(runs).keys(), {seed for _, seed in runs}
        names = [] if labels == seeds_of.keys() else [*labels]
        if any(seeds_of[label] - seeds for label in labels):
            names += [f"Seed {seed}" for seed in sorted(seeds)]
        sentences.append(f"{', '.join(names)}: {remark}" if names else remark)
    return " ".join(sentences)


def _never_sampled(records: list[Record]) -> str:
    idle = defaultdict[int, list[int]](list)
    for data in (record.data for record in records if record.status == "done"):
        idle[len(data["train"])].append(len(data["never_sampled"]))
    return " ".join(
        f"{_span(counts)} of {clients:,} clients were never sampled, and are scored like the rest."
        for clients, counts in idle.items()
        if any(counts)
    )


def _privacy(records: list[Record]) -> str:
    found = [record.data["privacy"] for record in records if "privacy" in record.data]
    budgets = defaultdict[tuple[str, str, float], set[float]](set)
    for each in found:
        budgets[each["unit"], each["trusted"], each["delta"]].add(each["epsilon"])
    sentences = [
        f"Each {unit} has (ε, δ)-differential privacy over the whole run, with ε = "
        f"{' or '.join(f'{epsilon:g}' for epsilon in sorted(epsilons))} and δ = {delta:g}. "
        f"{trusted.capitalize()} is trusted, and {PRIVACY_TERMS[unit]}."
        for (unit, trusted, delta), epsilons in budgets.items()
    ]
    limits = "The noise is keyed, for simulation. Tuning, scores and logs are not counted."
    return " ".join([*sentences, limits]) if found else ""


def _mean(layout: Layout) -> str:
    if not layout.weighted_mean:
        return ""
    text = "Each client or domain counts by the size of its test set."
    if any(name.endswith("-shot") for name in layout.measures):
        text += " New clients count equally, since their test sizes are not recorded."
    return text + " The loss is a plain mean." * (layout.figure == "loss")


def _seeds(layout: Layout, lines: list[Line]) -> str:
    if len(layout.seeds) == 1:
        return f"one ({layout.seeds[0]}), so small differences mean little."
    text = f"{', '.join(map(str, layout.seeds))}; mean ± sample standard deviation."
    for line in lines:
        if 0 < len(line.records) < line.planned:
            text += f" {line.name} has {len(line.records)} of its {line.planned} runs so far."
    return text


def _paper(layout: Layout, lines: list[Line]) -> str:
    parts = []
    if printed := [cell.printed for line in lines for cell in line.cells if cell.reported]:
        source = f'"{layout.source}"' if layout.source else "the paper"
        unit = printed[0].unit if printed[0] and " on " in printed[0].unit else ""
        parts.append(f"In parentheses, the figure printed in {source}{unit and f' ({unit})'}.")
    reasons = sorted({cell.withheld for line in lines for cell in line.cells if cell.withheld})
    parts += [f"The printed figure is left out where {' or '.join(reasons)}."] * bool(reasons)
    if any(line.added for line in lines):
        parts.append('Rows marked "added" are not in the paper\'s table.')
    return _sentences(parts)


def faults(lines: list[Line]) -> list[tuple[str, str]]:
    rows: dict[tuple[str, str | None], dict[str, None]] = {}
    for line in lines:
        for record in line.records:
            if record.status != "done":
                name = f"{_run_name(line, record)}, seed {record.config['seed']}"
                name = (
                    (line.label if line.row.family else line.name)
                    if record.status == "not-run"
                    else name
                )
                rows.setdefault((record.status, record.reason), {})[name] = None
    return [
        (
            status.replace("-", " ").capitalize(),
            f"{(' and ' if len(names) < 3 else '; ').join(names)}: {reason}.",
        )
        for (status, reason), names in rows.items()
    ]


def _run_name(line: Line, record: Record) -> str:
    return f"{line.name}, {record.setting}" if len(line.parts) > 1 else line.name


def _span(sizes: Iterable[int]) -> str:
    ordered = sorted(sizes)
    return f"{ordered[0]:,}" if ordered[0] == ordered[-1] else f"{ordered[0]:,} to {ordered[-1]:,}"


def _hardware(records: list[Record]) -> str:
    devices = dict.fromkeys(f"{r.environment['device']}, in {_precision(r)}." for r in records)
    warning = "Their rounding differs, which can move a score as far as another seed does."
    return " ".join([*devices, warning] if len(devices) > 1 else devices)


def _precision(record: Record) -> str:
    if record.config.get("precision"):
        return "bf16"
    return "32 bits" + " with TF32 for training" * bool(record.environment.get("tf32"))


def _sentences(parts: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(parts))
