"""Loading other people's code, and the `key=value` settings that users type for it."""

import hashlib
import re
import sys
import types
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from abandonbench.errors import InputError, unknown

_FILE_SPEC = re.compile(r"(?P<path>.+?\.py)(?::(?P<name>[^:]*)(?::(?P<rest>.*))?)?", re.IGNORECASE | re.DOTALL)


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


class _Neighbours:
    """Keeps each folder's helper modules apart, since `v1/utils.py` and `v2/utils.py` are both `utils` to Python."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._added_to_path: str | None = None
        self._set_aside: dict[Path, dict[str, types.ModuleType]] = {}

    def enter(self, folder: Path) -> None:
        if folder != self._folder:
            if self._folder:
                self._set_aside[self._folder] = {name: sys.modules.pop(name) for name in self.modules(self._folder)}
            self.restore_path()
            self._folder = folder
            sys.modules.update(self._set_aside.pop(folder, {}))
        if str(folder) not in sys.path:
            self._added_to_path = str(folder)
            sys.path.append(str(folder))

    def restore_path(self) -> None:
        if self._added_to_path in sys.path:
            sys.path.remove(self._added_to_path)
        self._added_to_path = None

    def modules(self, folder: Path) -> dict[str, types.ModuleType]:
        """Those that have been imported from the folder."""
        tops = {path.stem for path in folder.iterdir()} - {"abandonbench", "__main__"} if folder.is_dir() else set()
        return self._set_aside.get(folder) or {
            name: module
            for name, module in list(sys.modules.items())
            if (top := name.partition(".")[0]) in tops
            and str(getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")).startswith(
                str(folder / top)
            )
        }


NEIGHBOURS = _Neighbours()


def run_file(path: Path, source: bytes | None = None) -> types.ModuleType:
    """Run a Python file afresh, or `source` in its name, as a module that can import its neighbours."""
    path = path.resolve()
    NEIGHBOURS.enter(path.parent)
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
    while isinstance(documented, partial):
        documented = documented.func
    return (documented.__doc__ or "").strip().partition("\n")[0]
