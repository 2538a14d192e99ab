"""Words for classes that the folders or labels only number, as a prompt needs them."""

import json
import re
from collections import Counter
from pathlib import Path

from data_modules.errors import InputError
from data_modules.own.reading import Reading
from data_modules.support.files import read_text
from data_modules.support.names import canonical

FILE_NAME = re.compile(
    r"(class|label|category)(names?|map|mapping)|classes|categories|words|synset(s|words)|"
    r".*synsetmapping|.*classindex"
)
_CODE = re.compile(r"(?i)(class|label|category|cls|id|[a-z])?[\W\d_]*\d[\W\d_]*")


def is_a_code(name: str) -> bool:
    return bool(_CODE.fullmatch(name))


def names_classes(file: Path, reading: Reading) -> bool:
    if file.name == Path(reading.classes).name:
        return True
    if file.name.lower() == "labels.txt":  # or else it labels each image
        return not re.search(r"(?i)\.(png|jpe?g|bmp|tiff?)\b", read_text(file))
    readable = file.suffix.lower() in (".txt", ".csv", ".tsv", ".json")
    return readable and bool(FILE_NAME.fullmatch(canonical(file.stem)))


def new_names(file: Path, classes: set[str], asked: bool) -> dict[str, str]:
    """By the present name. Nothing if the file only repeats classes that are words already."""
    lines = _lines(file)
    keyed = {
        canonical(match[1]): match[2]
        for line in lines
        if (match := re.fullmatch(r"""["']?([^\s,;:"']+)["']?[\s,;:]+["']?(.+?)["',]*""", line))
    }
    numbers = {int(name) for name in classes if name.isdecimal()}
    if set(map(canonical, classes)) <= set(map(canonical, lines)):
        return {}
    if not keyed.keys() >= set(map(canonical, classes)) and len(numbers) == len(classes):
        first = int(min(numbers) == 1 and max(numbers) == len(lines))
        in_order = not any(line.split()[0].strip(",;:").isdecimal() for line in lines)
        if in_order and max(numbers) - first == len(lines) - 1:
            keyed = {name: lines[int(name) - first] for name in classes}
    if lacking := sorted(name for name in classes if canonical(name) not in keyed):
        if asked or any(map(is_a_code, lacking)):
            raise InputError(
                f"{file} has no name for the class '{lacking[0]}'. Give each class a line such as "
                f"'{lacking[0]} tabby cat', or leave the file out with --read classes=none."
            )
        return {}
    # WordNet lists synonyms, and has two cranes.
    names = {name: keyed[canonical(name)].partition(",")[0].strip() for name in classes}
    owners = Counter(canonical(new) for new in {canonical(n): v for n, v in names.items()}.values())
    return {
        old: new if owners[canonical(new)] == 1 else f"{new} ({old})" for old, new in names.items()
    }


def _lines(file: Path) -> list[str]:
    if file.suffix.lower() != ".json":
        return [line.strip() for line in read_text(file).splitlines() if line.strip()]
    try:
        content = json.loads(read_text(file))
    except ValueError as fault:
        raise InputError(
            f"{file} is not JSON: {fault}. --read classes=none leaves it out."
        ) from fault
    if not isinstance(content, dict):
        return list(map(str, content)) if isinstance(content, list) else []
    pairs = (
        value
        if isinstance(value, list)
        else (value, key)
        if isinstance(value, int)
        else (key, value)
        for key, value in content.items()
    )
    return [" ".join(map(str, pair)) for pair in pairs]
