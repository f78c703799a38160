"""Solving a learner's model of a user, many times over and from the last answer."""

import math

import numpy as np

from abandonbench.policies.base import Problem

_MOST_SWEEPS = 500


class Solver:
    """Fill `reward[state, action]` and `chance[state, action, column]`, call `solve`, and read `worth` and `values`.

    Columns are those of `problem.successors`, and a row's missing mass is the chance of leaving.

    Value iteration needs about as many sweeps as a user has decisions. So we cut a life at each return to an *anchor*
    state: `values = gain + back * values[anchor]`, with `gain` the reward until then and `back` the chance of
    returning. These two settle in as many sweeps as a return takes, and the anchor's value is a geometric series.
    """

    def __init__(self, problem: Problem, tolerance: float) -> None:
        self.tolerance = tolerance
        self.count = problem.successors.count
        self.targets = problem.successors.table.astype(np.uint32)
        self.reward = np.zeros((problem.n_states, problem.n_actions))
        self.chance = np.zeros((*self.reward.shape, self.targets.shape[1]))
        self.worth = np.zeros_like(self.reward)
        self.values = np.zeros(problem.n_states)
        self.gain = np.zeros(problem.n_states)
        self.back = np.zeros(problem.n_states)

    def solve(self, anchor: int) -> None:
        """Any anchor gives the same answer; a much visited one gives it soonest."""
        if self.back[anchor] != 1:
            self.gain.fill(0.0)
            self.back.fill(0.0)
            self.back[anchor] = 1.0
        for _ in range(_MOST_SWEEPS):
            if self.sweep(anchor):
                break
        for state in range(len(self.values)):
            for action in range(self.worth.shape[1]):
                total = self.reward[state, action]
                for column in range(self.count[state]):
                    total += self.chance[state, action, column] * self.values[self.targets[state, column]]
                self.worth[state, action] = total

    def sweep(self, anchor: int) -> bool:
        """One Gauss-Seidel sweep from the top state down. Return whether the values have settled."""
        at_anchor = self.values[anchor]
        for state in range(len(self.values) - 1, -1, -1):
            best, best_gain, best_back = -math.inf, 0.0, 0.0
            for action in range(self.worth.shape[1]):
                gain, back, loop = self.reward[state, action], 0.0, 0.0
                for column in range(self.count[state]):
                    chance, target = self.chance[state, action, column], self.targets[state, column]
                    if target == state:
                        loop = chance
                    else:
                        gain += chance * self.gain[target]
                        back += chance * self.back[target]
                if state == anchor:
                    loop, back = loop + back, 0.0
                if loop > 0:
                    repeats = 1 / max(1 - loop, 1e-15)
                    gain, back = gain * repeats, back * repeats
                value = gain + back * at_anchor
                if value > best:
                    best, best_gain, best_back = value, gain, back
            if state == anchor:
                at_anchor = best
            else:
                self.gain[state], self.back[state] = best_gain, best_back
        moved = size = 0.0
        for state in range(len(self.values)):
            value = self.gain[state] + self.back[state] * at_anchor
            moved, size = max(moved, abs(value - self.values[state])), max(size, abs(value))
            self.values[state] = value
        return moved <= self.tolerance * size
