"""Benchmark recommendation policies when users can leave."""

import importlib
from typing import TYPE_CHECKING, Any

from abandonbench.errors import InputError, PolicyError
from abandonbench.version import __version__

if TYPE_CHECKING:
    from abandonbench.api.catalogue import catalogue as catalogue
    from abandonbench.api.compare import compare as compare
    from abandonbench.api.fit import fit as fit
    from abandonbench.api.import_dataset import import_dataset as import_dataset
    from abandonbench.api.inspect import inspect as inspect
    from abandonbench.api.results import Results as Results
    from abandonbench.api.results import load_results as load_results
    from abandonbench.api.simulate import simulate as simulate
    from abandonbench.api.simulate import simulate_to_file as simulate_to_file
    from abandonbench.api.sweep import sweep as sweep
    from abandonbench.model.scenario import LEFT as LEFT
    from abandonbench.model.scenario import Scenario as Scenario
    from abandonbench.policies.base import Policy as Policy
    from abandonbench.policies.base import Problem as Problem
    from abandonbench.policies.base import best_action as best_action
    from abandonbench.scenarios.registry import load_scenario as load_scenario

# Each is imported on first use, so that the command starts quickly.
_HOMES = {
    "LEFT": "model.scenario",
    "Policy": "policies.base",
    "Problem": "policies.base",
    "Results": "api.results",
    "Scenario": "model.scenario",
    "best_action": "policies.base",
    "catalogue": "api.catalogue",
    "compare": "api.compare",
    "fit": "api.fit",
    "import_dataset": "api.import_dataset",
    "inspect": "api.inspect",
    "load_results": "api.results",
    "load_scenario": "scenarios.registry",
    "simulate": "api.simulate",
    "simulate_to_file": "api.simulate",
    "sweep": "api.sweep",
}

__all__ = ["InputError", "PolicyError", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'abandonbench' has no attribute '{name}'")
    return getattr(importlib.import_module(f"abandonbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
