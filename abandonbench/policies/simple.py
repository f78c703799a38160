"""Policies that learn nothing."""

import numpy as np

from abandonbench.policies.base import Policy, Problem, uniform_index


class RoundRobin(Policy):
    """Gives each user actions 0, 1, 2, … in turn."""

    compiled = True

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.n_actions = problem.n_actions
        self.turn = np.zeros(problem.n_users, dtype=np.int64)

    def act(self, user: int, state: int) -> int:
        action = self.turn[user]
        self.turn[user] = action + 1 if action + 1 < self.n_actions else 0
        return action


class Random(Policy):
    """Picks an action uniformly at random."""

    compiled = True

    def act(self, user: int, state: int) -> int:
        return uniform_index(self.rng, self.problem.n_actions)
