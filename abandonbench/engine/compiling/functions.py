"""Compiling a plain function together with the plain functions that it calls."""

import inspect
import types
from collections.abc import Iterator
from typing import Any

import numba
from numba.core.compiler import Compiler

from abandonbench.engine.compiling.linking import LinkOnly

_ALWAYS_INLINED, _RARELY_CALLED = ("act", "observe", "advance"), ("grow", "doubled")
_SHORT = 14  # lines
_NUMBA_KNOWS = ("numpy", "numba", "scipy", "math", "random", "operator", "heapq", "builtins")


def clone(function: Any, namespace: dict[str, Any], closure: Any = None) -> Any:
    copy = types.FunctionType(
        function.__code__, namespace, function.__name__, function.__defaults__, closure or function.__closure__
    )
    copy.__qualname__, copy.__kwdefaults__ = function.__qualname__, function.__kwdefaults__
    return copy


def code_objects(code: types.CodeType) -> Iterator[types.CodeType]:
    """The code, and that of the comprehensions and functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from code_objects(constant)


def _worth_inlining(function: Any) -> bool:
    """A call passes each array as seven or more arguments, and LLVM by itself inlines too little."""
    lines = {line for *_, line in function.__code__.co_lines()}
    return function.__name__ in _ALWAYS_INLINED or (len(lines) <= _SHORT and function.__name__ not in _RARELY_CALLED)


class Jitter:
    """Compiles each function once. Globals are frozen at that moment."""

    def __init__(self, checked: bool) -> None:
        self.checked = checked
        self._compiled: dict[Any, Any] = {}

    def __call__(self, function: Any) -> Any:
        if function not in self._compiled:
            namespace = dict(function.__globals__)
            cells = tuple(types.CellType() for _ in function.__closure__ or ())
            self._compiled[function] = numba.njit(
                clone(function, namespace, cells),
                error_model="numpy",
                boundscheck=self.checked and function.__name__ != "advance",
                forceinline=_worth_inlining(function),
                no_cpython_wrapper=True,
                no_cfunc_wrapper=True,
                pipeline_class=Compiler if self.checked else LinkOnly,  # a plugin may recurse, which needs the code
            )
            names = {name for code in code_objects(function.__code__) for name in code.co_names}
            for name in names & namespace.keys():
                namespace[name] = self._compilable(namespace[name], names)
            for cell, original in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self._compilable(original.cell_contents, names)
        return self._compiled[function]

    def _compilable(self, value: Any, names: set[str]) -> Any:
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
        if str(home).partition(".")[0] in _NUMBA_KNOWS:
            return value
        if inspect.isfunction(value):
            return self(value)
        if inspect.ismodule(value) or (type(value) is type and not issubclass(value, tuple | BaseException)):
            # This serves both `helpers.function(x)` and `Parent.act(self, user, state)`.
            stand_in = types.ModuleType(value.__name__)
            for name in names:
                if hasattr(value, name) and not name.startswith("__"):
                    member = getattr(value, name)
                    setattr(stand_in, name, self(member) if inspect.isfunction(member) else member)
            return stand_in
        return value
