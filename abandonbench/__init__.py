"""Benchmark recommendation policies when users can leave."""

from abandonbench.errors import InputError
from abandonbench.model.scenario import LEFT, Scenario
from abandonbench.version import __version__

__all__ = ["LEFT", "InputError", "Scenario", "__version__"]
