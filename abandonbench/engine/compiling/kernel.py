"""The slot loop compiled for one policy, and cached on disk if the policy is built in."""

import contextlib
import hashlib
import uuid
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

from abandonbench.engine.compiling.explain import explain_failure
from abandonbench.engine.compiling.functions import Jitter, clone
from abandonbench.engine.compiling.instance import Method, Storage, StorageType, viewer
from abandonbench.engine.compiling.layout import Parts, Plan, all_built_in, instance_type
from abandonbench.engine.draws import Fill, fill_sfc64
from abandonbench.engine.loop import Batch, Crowd, Tables, advance
from abandonbench.engine.source import source_hash
from abandonbench.errors import PolicyError

view: Any = None  # each kernel's copy of `_play` has its own

_BUILT_IN_JITTER = Jitter(checked=False)
_BUILT_IN_KERNELS: dict[Any, Any] = {}


def _pack(values: Any) -> Any:
    return Storage(values)


@intrinsic
def _bare(typing_context: Any, fields: Any) -> Any:
    """A named tuple with each array as a pointer, which spares the loop numba's test for negative indices."""
    kinds = [types.CPointer(kind.dtype) if isinstance(kind, types.Array) else kind for kind in fields]
    result = types.BaseTuple.from_types(kinds, fields.instance_class)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(fields, cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        ]
        return context.make_tuple(builder, result, values)

    return result(fields), generate


def _play(storage: Any, tables: Tables, crowd: Crowd, batch: Batch) -> int:
    return advance(view(storage), _bare(tables), _bare(crowd), _bare(batch))


class Compiler:
    """Holds plugins' kernels, in which their globals are frozen. Those of built-ins last for the process."""

    def __init__(self) -> None:
        self._kernels: dict[Any, Any] = {}

    def bind(self, policy: Any, tables: Tables, crowd: Crowd) -> Callable[[Batch], int]:
        """`advance` on a copy of the policy's attributes, waiting for a batch."""
        parts = Parts(policy)
        plan, kinds = parts.plan, tuple(parts.kinds)
        built_in = all_built_in(plan)
        kernels = _BUILT_IN_KERNELS if built_in else self._kernels
        try:
            if (plan, kinds) not in kernels:
                kernels[plan, kinds] = _compile(plan, kinds, built_in, numba.typeof(tables), numba.typeof(crowd))
            pack, play = kernels[plan, kinds]
        except Exception as error:
            raise PolicyError(explain_failure(error)) from error
        return partial(play, pack(tuple(parts.values)), tables, crowd)


def _compile(plan: Plan, kinds: tuple[Any, ...], built_in: bool, tables: Any, crowd: Any) -> tuple[Any, Any]:
    values = types.BaseTuple.from_types(kinds)
    storage = StorageType([("values", values)])
    jit = _BUILT_IN_JITTER if built_in else Jitter(checked=True)
    tag = _cache_tag(plan.signature(), values) if built_in else uuid.uuid4().hex
    instance = instance_type(plan, kinds, jit, tag)
    if not built_in:
        _check_act(instance)
    names = {"advance": jit(advance), "view": viewer(storage, instance)}
    signature = (storage, tables, crowd, numba.typeof(Batch(0, np.empty(0, np.uint32), False, np.empty(0, np.int64))))
    return _packer(values), _entry_point(_play, names, signature, tag, built_in)


@cache
def compiled_fill() -> Fill:
    return _entry_point(fill_sfc64, {}, (types.uint64[::1], types.uint64[::1]), _cache_tag("", ""), cached=True)


@cache
def _packer(values: Any) -> Any:
    return _entry_point(_pack, {}, (values,), _cache_tag("", values), cached=True)


def _cache_tag(code: str, values: Any) -> str:
    options = (numba.config.BOUNDSCHECK, np.__version__)
    return hashlib.sha256(f"{source_hash()}{code}{values}{options}".encode()).hexdigest()[:20]


def _check_act(instance: Any) -> None:
    """The loop would cut a float down to an action without a word."""
    context = numba.core.registry.cpu_target.typing_context
    returned = Method(instance, "act").get_call_type(context, (types.int64, types.int64), {}).return_type
    if not isinstance(returned, types.Integer):
        code = instance.member("act").__code__
        raise PolicyError(
            f"act can return {returned}, and an action is a whole number. Write `return int(…)` on every path "
            f"({code.co_filename}, line {code.co_firstlineno}, in act)"
        )


def _entry_point(function: Any, names: dict[str, Any], signature: tuple[Any, ...], tag: str, cached: bool) -> Any:
    """Compile a copy of `function` with these globals, and return it without numba's per-call type checks."""
    copy = clone(function, function.__globals__ | names)
    # numba keeps one cache index per name, and two processes that add to one index can swap its entries.
    copy.__qualname__ += f"_{tag}"
    dispatcher = numba.njit(copy, no_cfunc_wrapper=True)
    if cached:
        with contextlib.suppress(RuntimeError):  # no folder is writable
            dispatcher.enable_caching()
    try:
        return dispatcher.compile(signature)
    except Exception:
        if not cached:
            raise
        # The disk is full, or what it held is damaged. A fault in the code itself is raised again here.
        with contextlib.suppress(OSError):
            dispatcher._cache.flush()
        return _entry_point(function, names, signature, tag, cached=False)
