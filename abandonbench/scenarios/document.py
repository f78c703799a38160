"""Reading a scenario file and turning its keys into a checked form."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from abandonbench.errors import InputError, unknown
from abandonbench.files import read_text
from abandonbench.scenarios.forms import FORMAT, FORMS, CountedType, Form, PatienceType
from abandonbench.settings import tidy_key

_MOST_BYTES = 200_000_000
_CHOICES = ("model", "arrivals", "reading", "recipe", "rewards")


def read_document(path: Path) -> dict[str, Any]:
    """The file's keys, in lower case; the name defaults to the file's."""
    if path.is_file() and path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path}: a scenario file may have {_MOST_BYTES:,} bytes at most")
    # Pasting from a page brings no-break spaces, and often the fence around the code.
    text = re.sub(r"\A\s*```.*|```\s*\Z", "", re.sub("\r\n?", "\n", read_text(path)).replace("\xa0", " "))
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    try:
        document = tidy_keys(tomllib.loads(text))
        return document | {"name": document.get("name") or path.stem}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}{_hint(text, str(error))}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def tidy_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    tidy: dict[str, Any] = {}
    for typed, value in table.items():
        key = tidy_key(typed)
        if key in tidy:
            raise InputError(f"'{key}' is given twice")
        if isinstance(value, list):
            value = [tidy_keys(item) if isinstance(item, dict) else item for item in value]
        tidy[key] = value.strip().lower() if key in _CHOICES and isinstance(value, str) else value
    return tidy


def to_form(document: Mapping[str, Any]) -> Form:
    keys = dict(document)
    if keys.pop("format", FORMAT) != FORMAT:
        raise InputError(f"this release reads format {FORMAT}, not {document['format']!r}. Upgrade abandonbench.")
    model = str(keys.pop("model", "patience"))
    if model not in FORMS:
        raise InputError(unknown("model", model, FORMS))
    try:
        return FORMS[model].model_validate(keys)
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise InputError(_explain(first, model)) from None


def _explain(error: Any, model: str) -> str:
    *parents, last = (f"number {part + 1}" if isinstance(part, int) else part for part in error["loc"])
    inside = f"{' '.join(parents)}: " if parents else ""
    if error["type"] == "extra_forbidden":
        table: Any = (CountedType if model == "counts" else PatienceType) if parents else FORMS[model]
        if parents and last in FORMS[model].model_fields:
            return f"{inside}'{last}' belongs above the first [[types]]"
        return inside + unknown("key", last, table.model_fields)
    if error["type"] == "missing":
        return f"{inside}'{last}' is missing"
    if error["type"] == "list_type" and last == "types":
        return "each type starts with [[types]], in double brackets"
    cause = error["msg"].removeprefix("Value error, ").removeprefix("Input ").replace(" after validation", "")
    given = "" if isinstance(error["input"], dict | list) else f", not {error['input']!r}"
    return f"{' '.join([*parents, last])}: {cause}{given}"


def _hint(text: str, error: str) -> str:
    place = re.search(r"line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    if re.search("[“”‘’]", line):
        return '. Text takes straight quotes: "…".'
    if re.search(r"\d,\d|;", line):
        return ". Decimals take a point, and lists commas: [0.2, 0.5]."
    return ""
