"""Sending a policy to another process."""

import inspect
import pickle
import site
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

import cloudpickle

from abandonbench.errors import InputError
from abandonbench.policies.base import is_built_in
from abandonbench.policies.registry import PolicySpec, load_from_source


def pack_policy(policy: PolicySpec) -> bytes:
    """A user's own module travels whole, as it is now: a worker may not find its file, or may find it changed."""
    if policy.source is not None:
        return cloudpickle.dumps(replace(policy, factory=None))
    installed = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    parts = [policy.factory, getattr(policy.factory, "func", None), *policy.parameters.values()]
    parts += [base for part in parts if inspect.isclass(part) for base in part.__mro__]
    modules = {sys.modules.get(getattr(part, "__module__", "")) for part in parts if not is_built_in(part)}
    own = [
        module
        for module in modules
        if module
        and (file := getattr(module, "__file__", None))
        and not any(map(Path(file).is_relative_to, installed))
        and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(policy)
    except Exception as error:
        raise InputError(f"{policy.label} cannot be sent to a worker: {error}. Build that in __init__.") from error
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def unpack_policy(packed: bytes) -> PolicySpec:
    policy: PolicySpec = pickle.loads(packed)
    return policy if policy.source is None else replace(policy, factory=load_from_source(policy))
