"""The two policies that see the true model. They are marked and never ranked."""

from dataclasses import dataclass

import numpy as np

from abandonbench.errors import InputError
from abandonbench.model.reference_lines import best_fixed_action, ratio_weights
from abandonbench.model.scenario import Scenario
from abandonbench.model.solver import solve
from abandonbench.policies.base import Policy


@dataclass(frozen=True)
class Truth:
    """What a run hides from learners."""

    scenario: Scenario
    user_types: np.ndarray
    label_of: np.ndarray
    """For each of the scenario's actions, the label that policies use for it in this run."""


class Reference(Policy):
    """Plays a fixed rule per type. Built as `cls(truth, **parameters)`."""

    compiled = True

    def __init__(self, truth: Truth, rule: np.ndarray | int) -> None:
        self.user_types = truth.user_types
        self.rule = truth.label_of[np.broadcast_to(rule, (truth.scenario.n_types, truth.scenario.n_states))]

    def act(self, user: int, state: int) -> int:
        return self.rule[self.user_types[user], state]


class Static(Reference):
    """Always plays the best fixed action, or the one named by number or name."""

    def __init__(self, truth: Truth, action: int | str | None = None) -> None:
        scenario = truth.scenario
        if action is None:
            action = best_fixed_action(scenario, ratio_weights(scenario))
        elif isinstance(action, str) and action in scenario.action_names:
            action = list(scenario.action_names).index(action)
        if not isinstance(action, int | np.integer) or not 0 <= action < scenario.n_actions:
            raise InputError(f"action must be a name or a number from 0 to {scenario.n_actions - 1}, not {action!r}")
        super().__init__(truth, int(action))


class Oracle(Reference):
    """Plays the optimal action for each user's type and state."""

    def __init__(self, truth: Truth) -> None:
        super().__init__(truth, solve(truth.scenario).rule)
