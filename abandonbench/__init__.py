"""Benchmark recommendation policies when users can leave."""

import importlib
from typing import TYPE_CHECKING, Any

from abandonbench.errors import InputError, PolicyError
from abandonbench.version import __version__

if TYPE_CHECKING:
    from abandonbench.api.catalogue import catalogue as catalogue
    from abandonbench.api.check import check as check
    from abandonbench.api.compare import compare as compare
    from abandonbench.api.environment import make_env as make_env
    from abandonbench.api.fit import fit as fit
    from abandonbench.api.import_dataset import import_dataset as import_dataset
    from abandonbench.api.inspect import inspect as inspect
    from abandonbench.api.leaderboard import leaderboard as leaderboard
    from abandonbench.api.new import new as new
    from abandonbench.api.report import write_report as write_report
    from abandonbench.api.reproduce import reproduce as reproduce
    from abandonbench.api.results import Results as Results
    from abandonbench.api.results import load_results as load_results
    from abandonbench.api.simulate import simulate as simulate
    from abandonbench.api.simulate import simulate_to_file as simulate_to_file
    from abandonbench.api.submit import submit as submit
    from abandonbench.api.sweep import sweep as sweep
    from abandonbench.api.verify import verify as verify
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
    "check": "api.check",
    "compare": "api.compare",
    "fit": "api.fit",
    "import_dataset": "api.import_dataset",
    "inspect": "api.inspect",
    "leaderboard": "api.leaderboard",
    "load_results": "api.results",
    "load_scenario": "scenarios.registry",
    "make_env": "api.environment",
    "new": "api.new",
    "reproduce": "api.reproduce",
    "simulate": "api.simulate",
    "simulate_to_file": "api.simulate",
    "submit": "api.submit",
    "sweep": "api.sweep",
    "verify": "api.verify",
    "write_report": "api.report",
}

__all__ = [
    "InputError",
    "PolicyError",
    "__version__",
    *(name for name in _HOMES if name != "make_env"),
]  # that needs an extra


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'abandonbench' has no attribute '{name}'")
    return getattr(importlib.import_module(f"abandonbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "make_env"]
