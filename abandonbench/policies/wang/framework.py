"""Wang's Algorithm 1. Either part can be replaced alone."""

from collections.abc import Callable

import numpy as np

from abandonbench.model.scenario import LEFT
from abandonbench.policies.base import Policy, Problem, asks_for_compiling, best_action, check_range, uniform_index

_TIE = 1e-11  # sums taken in another order differ by less

Estimate = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Totals: `visits[state, action]`, `rewards[state, action]` and `moves[state, action, column]`.

The mean reward is `rewards / visits`, and the chance of `problem.successors[state][column]` is `moves / visits`.
A pair with no visits counts as reward 0 and leaving.
"""


class Estimator:
    """Turns the history into a model of one user: Wang's PersonalizedTL."""

    compiled: bool = False

    def observe(self, user: int, state: int, action: int, feedback: int, reward: float, next_state: int) -> None:
        raise NotImplementedError

    def estimate(self, user: int) -> Estimate:
        raise NotImplementedError


class Planner:
    """Turns a model into values for one user: Wang's WarmStartRL."""

    compiled: bool = False

    def action_values(self, user: int, state: int, estimate: Estimate) -> np.ndarray:
        """Update the user's values, and return the worth of each action in `state`."""
        raise NotImplementedError

    def forget(self, user: int) -> None:
        """The user has left."""


class Framework(Policy):
    """Plays greedily on the planner's values of the estimator's model, and at random with chance `epsilon`."""

    def __init__(
        self,
        problem: Problem,
        rng: np.random.Generator,
        estimator: Callable[[Problem], Estimator],
        planner: Callable[[Problem], Planner],
        epsilon: float = 0.01,
    ) -> None:
        check_range("epsilon", epsilon, 0, 1)
        self.rng = rng
        self.n_actions = problem.n_actions
        self.epsilon = float(epsilon)
        self.estimator = estimator(problem)
        self.planner = planner(problem)

    @property
    def compiled(self) -> bool:  # type: ignore[override]
        return asks_for_compiling(self.estimator) and asks_for_compiling(self.planner)

    def act(self, user: int, state: int) -> int:
        values = self.planner.action_values(user, state, self.estimator.estimate(user))
        if self.rng.random() < self.epsilon:
            return uniform_index(self.rng, self.n_actions)
        return best_action(values, self.rng, _TIE)

    def observe(self, user: int, state: int, action: int, feedback: int, reward: float, next_state: int) -> None:
        self.estimator.observe(user, state, action, feedback, reward, next_state)
        if next_state == LEFT:
            self.planner.forget(user)
