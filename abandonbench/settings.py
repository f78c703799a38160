"""The `key=value` settings that users type, and matching them to a function's keywords."""

import inspect
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

from abandonbench.errors import InputError, unknown

_TOP_LEVEL_COMMA = re.compile(r""",(?![^\[\]]*\])(?=(?:[^"]*"[^"]*")*[^"]*$)""")


def tidy_key(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def plain_value(value: Any) -> Any:
    """A NumPy number or array as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def keyword_defaults(function: Callable[..., Any], skip: int = 0) -> dict[str, Any]:
    """The parameters left once `skip` are given by position, with `inspect.Parameter.empty` for no default."""
    parameters = inspect.signature(function).parameters.values()
    positional = [each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    named = [*positional[skip:], *(each for each in parameters if each.kind is each.KEYWORD_ONLY)]
    return {each.name: each.default for each in named}


def takes_any_keyword(function: Callable[..., Any]) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values())


def split_commas(text: str) -> list[str]:
    """Split at the commas outside brackets and quotes."""
    parts: list[str] = []
    for part in _TOP_LEVEL_COMMA.split(text):
        if parts and parts[-1].count("[") > parts[-1].count("]"):
            parts[-1] += f",{part}"
        else:
            parts.append(part)
    return [part.strip() for part in parts if part.strip()]


def parse_value(text: str) -> Any:
    """A number, a truth value, None or a list in brackets; anything else is text."""
    text = text.strip()
    if text.lower() in ("true", "false", "none"):
        return {"true": True, "false": False, "none": None}[text.lower()]
    if text.startswith("[") and text.endswith("]"):
        return [parse_value(item) for item in split_commas(text[1:-1])]
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    try:
        return tomllib.loads(f"value = {text}")["value"] if text.startswith(("'", '"')) else text
    except tomllib.TOMLDecodeError:
        return text


def value_text(value: Any) -> str:
    """A value as `parse_value` reads it."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(value_text, value))}]"
    if isinstance(value, bool | None):
        return str(value).lower()
    return f"{value:.15g}" if isinstance(value, float) else str(getattr(value, "__name__", value))


def setting_text(key: str, value: Any) -> str:
    return f"{key}={value_text(value)}"


def parse_settings(pairs: list[str]) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (equals and key.strip() and value.strip()):
            raise InputError(f"'{pair}' is not KEY=VALUE. Lists take brackets, as in means=[0.9,0.8].")
        if key.strip() in settings:
            raise InputError(f"'{key.strip()}' is given twice")
        settings[key.strip()] = parse_value(value)
    return settings


def match_settings(
    kind: str, given: Mapping[str, Any], function: Callable[..., Any], skip: int = 0, typed: bool = True
) -> dict[str, Any]:
    """`given` under the function's own spelling of each name. Values that were `typed` must be like their defaults."""
    defaults = keyword_defaults(function, skip)
    spelling = {name.lower(): name for name in defaults}
    matched = {}
    for key, value in given.items():
        name = key if key in defaults else spelling.get(tidy_key(key), key)
        if name not in defaults and not takes_any_keyword(function):
            raise InputError(unknown(kind, key, defaults))
        matched[name] = _like(name, value, defaults.get(name), _annotation(function, name)) if typed else value
    for name, default in defaults.items():
        if default is inspect.Parameter.empty and name not in matched:
            raise InputError(f"{kind} '{name}' needs a value")
    return matched


def _annotation(function: Callable[..., Any], name: str) -> str:
    parameter = inspect.signature(function).parameters.get(name)
    return str(getattr(parameter.annotation, "__name__", parameter.annotation)) if parameter else ""


def _like(name: str, value: Any, default: Any, annotation: str) -> Any:
    number = isinstance(value, int | float) and not isinstance(value, bool)
    if isinstance(default, bool):
        if value not in (True, False):
            raise InputError(f"{name} must be true or false, not {value!r}")
        return bool(value)
    if isinstance(default, int | float) and not number and "None" not in annotation:
        raise InputError(f"{name} must be a number, not {value!r}")
    if annotation == "int" and number:
        if not float(value).is_integer():
            raise InputError(f"{name} must be a whole number, not {value!r}")
        return int(value)
    return float(value) if number and (isinstance(default, float) or annotation == "float") else value
