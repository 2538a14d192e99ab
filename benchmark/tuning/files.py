"""Where a search's result is kept."""

from pathlib import Path

from benchmark.records.layout import short_name
from benchmark.tables.tuned import TunedValues
from data_modules.errors import InputError
from data_modules.support.files import short_hash, write_text


def save(values: TunedValues, folder: Path, words: list[str]) -> Path:
    """Under a longer name, if the plain one holds a search on other data or a more thorough one."""
    path = folder / f"{short_name(words)}.json"
    if path.exists() and not _supersedes(values, path):
        own = short_hash([_subject(values), values.trials, values.seeds])[:6]
        path = path.with_stem(f"{path.stem}-{own}")
    write_text(path, values.model_dump_json(indent=1) + "\n")
    return path


def _supersedes(new: TunedValues, path: Path) -> bool:
    try:
        old = TunedValues.read(path)
    except InputError:  # of a newer format, or not ours
        return False
    return _subject(old) == _subject(new) and new.trials >= old.trials and new.seeds >= old.seeds


def _subject(search: TunedValues) -> list[object]:
    rows = {(c.row, c.part, c.fingerprint or "", c.optimizer or "") for c in search.choices}
    return [search.origin, sorted(rows)]
