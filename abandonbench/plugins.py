"""Loading other people's code, and the `key=value` settings that users type for it."""

import hashlib
import inspect
import re
import sys
import tomllib
import types
from collections.abc import Callable, Mapping
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from abandonbench.errors import InputError, unknown

_FILE_SPEC = re.compile(r"(?P<path>.+?\.py)(?::(?P<name>[^:]*)(?::(?P<rest>.*))?)?", re.IGNORECASE | re.DOTALL)
_TOP_LEVEL_COMMA = re.compile(r""",(?![^\[\]]*\])(?=(?:[^"]*"[^"]*")*[^"]*$)""")


def installed(group: str) -> dict[str, EntryPoint]:
    return {point.name.lower(): point for point in entry_points(group=group)}


def origin_of(point: EntryPoint) -> str:
    return f"{point.dist.name} {point.dist.version}" if point.dist else point.module


def split_file_spec(spec: str) -> tuple[Path, str, str] | None:
    """`mine.py:Name:rest` as its three parts, or None for any other kind of spec."""
    match = _FILE_SPEC.fullmatch(spec)
    if match is None or "=" in match["path"].partition(":")[2]:
        return None
    path = Path(match["path"]).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if not match["name"]:
        raise InputError(f"{spec}: say what to take from the file, as in {path}:Name")
    return path, match["name"], match["rest"] or ""


def run_file(path: Path, source: bytes | None = None) -> types.ModuleType:
    """Run a Python file afresh, or `source` in its name, as a module that can import its neighbours."""
    path = path.resolve()
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = types.ModuleType(f"_abandonbench_file_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Not through importlib, whose bytecode cache misses an edit made within the same second.
    exec(compile(path.read_bytes() if source is None else source, path, "exec"), module.__dict__)
    return module


def member(module: types.ModuleType, name: str) -> Any:
    own = {
        key.lower(): key for key, value in vars(module).items() if getattr(value, "__module__", 0) == module.__name__
    }
    found = getattr(module, name, None) or getattr(module, own.get(name.lower(), ""), None)
    if not callable(found):
        raise InputError(f"{module.__file__}: {unknown('name', name, own.values())}")
    return found


def first_line(documented: Any) -> str:
    return (documented.__doc__ or "").strip().partition("\n")[0]


def keyword_defaults(function: Callable[..., Any], skip: int = 0) -> dict[str, Any]:
    """The named parameters after the first `skip`, with `inspect.Parameter.empty` for those that need a value."""
    parameters = list(inspect.signature(function).parameters.values())[skip:]
    return {each.name: each.default for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}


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
    return str(getattr(value, "__name__", value)).removesuffix(".0" if isinstance(value, float) else "")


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


def match_settings(kind: str, given: Mapping[str, Any], function: Callable[..., Any], skip: int = 0) -> dict[str, Any]:
    """`given` under the function's own spelling of each name, each value of the same kind as its default."""
    defaults = keyword_defaults(function, skip)
    spelling = {name.lower(): name for name in defaults}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values())
    matched = {}
    for key, value in given.items():
        name = key if key in defaults else spelling.get(key.lower().replace("-", "_"), key)
        if name not in defaults and not takes_any:
            raise InputError(unknown(kind, key, defaults))
        matched[name] = _like(name, value, defaults.get(name), _annotation(function, name))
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
