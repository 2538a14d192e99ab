"""What people call the columns of a table, and the things that images belong to."""

import re

from data_modules.support.names import canonical


def _names(text: str) -> tuple[str, ...]:
    return tuple(map(canonical, text.split()))


COLUMNS = {
    "path": _names(
        "path file filename filepath fname image img image_path img_path image_name img_name "
        "image_file image_filename img_filename image_id img_id image_index name id"
    ),
    "label": _names(
        "label labels class class_name class_id label_name y target category diagnosis dx finding "
        "findings finding_labels"
    ),
    "domain": _names(
        "domain site site_id center center_id centre centre_id hospital hospital_id institution "
        "client client_id"
    ),
    "split": _names("split splits set subset partition phase usage data_split"),
}
"""By role. A column that has the role's own name comes before the others."""
ATTRIBUTES = re.compile(
    r"(patient|subject|image|img|original)?(age.*|sex|gender|race|ethnicity|width|height|size|"
    r"notes?|comments?|description|caption|view.*|locali[sz]ation|anatom.*|modality|"
    r"[xy](min|max|coord|\d)?)"
)
"""Columns that describe an image, and name nothing that it belongs to."""
NO_VALUE = {"", "na", "n/a", "nan", "null", "?", "-"}

_BEINGS = "patient|subject|subj|person|participant|individual|donor|volunteer"
_THINGS = "case|lesion|study|series|exam|visit|slide|wsi|video|specimen|animal|group|pat|pt"
_NUMBER = "u?id|ids|identifier|no|nr|num|number|code|key|name|instanceuid"
_GROUP_COLUMN = re.compile(
    rf"({_BEINGS}|group)s?|({_BEINGS}|{_THINGS})({_NUMBER})|id({_BEINGS})|pid|mrn"
)
_GROUP_FOLDER = re.compile(rf"(?i)({_BEINGS}|{_THINGS}|sub)(?:[\W_].*)?\d.*|p[_-]?\d\d+")
_IN_FILE_NAME = re.compile(rf"(?i)(?<![a-z])((?:{_BEINGS}|case|slide|video|sub)[ _-]?\d+)[\W_].")
_MAYBE_GROUP = re.compile(rf".*({_BEINGS}|id|uid)|({_THINGS})s?")


def names_a_group(column: str) -> bool:
    return bool(_GROUP_COLUMN.fullmatch(re.sub(r"\W", "", canonical(column))))


def may_name_a_group(column: str) -> bool:
    return bool(_MAYBE_GROUP.fullmatch(canonical(column)))


def are_groups(folders: set[str]) -> bool:
    """Whether most of them have names such as 'patient_07'."""
    named = sum(map(is_a_group, folders))
    return named > 1 and 2 * named > len(folders)


def is_a_group(folder: str) -> bool:
    return bool(_GROUP_FOLDER.fullmatch(folder))


def group_in_name(stem: str) -> str:
    """'patient07' for patient07_slice3."""
    return match[1] if (match := _IN_FILE_NAME.search(stem)) else ""
