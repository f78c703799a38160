"""Sending a policy to another process."""

import inspect
import pickle
import site
import sys
import sysconfig
from dataclasses import replace
from types import ModuleType
from typing import Any

import cloudpickle

from abandonbench.errors import InputError
from abandonbench.policies.registry import PolicySpec, load_from_source


def pack_policy(policy: PolicySpec) -> bytes:
    """A user's own modules travel whole, as they are now: a worker may not find their files, or find other values."""
    if policy.built_in:
        return pickle.dumps(policy)
    if policy.source is not None:
        return cloudpickle.dumps(replace(policy, factory=None))
    parts = [policy.factory, getattr(policy.factory, "func", None), *policy.parameters.values()]
    parts += [base for part in parts if inspect.isclass(part) for base in part.__mro__]
    homes = _own_modules(parts)
    reached, unexplored = set(homes), homes | {sys.modules["__main__"]}
    while unexplored:
        unexplored = _own_modules([each for module in unexplored for each in vars(module).values()]) - reached
        reached |= unexplored
    try:
        return _pickle(policy, reached)
    except Exception:  # some helper holds a lock or the like, so workers must import the helpers themselves
        try:
            return _pickle(policy, homes)
        except Exception as error:
            raise InputError(f"{policy.label} cannot be sent to a worker: {error}. Build that in __init__.") from error


def _own_modules(things: list[Any]) -> set[ModuleType]:
    """The modules that the things are, or come from, unless those are installed or ours."""
    installed = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
    named = [each for each in things if inspect.isclass(each) or inspect.isfunction(each)] + list(map(type, things))
    modules = {sys.modules.get(str(each.__module__)) for each in named} | set(filter(inspect.ismodule, things))
    return {
        module
        for module in modules
        if module
        and sys.modules.get(module.__name__) is module
        and (file := str(getattr(module, "__file__", ""))).endswith(".py")
        and not file.startswith(installed)
        and module.__name__.partition(".")[0] != "abandonbench"
    }


def _pickle(policy: PolicySpec, by_value: set[ModuleType]) -> bytes:
    added = [module for module in by_value if module.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(policy)
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def unpack_policy(packed: bytes) -> PolicySpec:
    policy: PolicySpec = pickle.loads(packed)
    return policy if policy.source is None else replace(policy, factory=load_from_source(policy))
