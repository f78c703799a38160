"""The planners of LAR and ARTDP."""

import math

import numpy as np

from abandonbench.policies.base import Problem, check_range
from abandonbench.policies.seats import Seats, doubled
from abandonbench.policies.wang.framework import Estimate, Planner


class OneBackup(Planner):
    """One Bellman backup at the current state. Each user's values start at 0."""

    compiled = True

    def __init__(self, problem: Problem) -> None:
        self.successors = problem.successors
        self.seats = Seats(problem.n_users)
        self.values = np.zeros((1, problem.n_states))
        self.worth = np.zeros(problem.n_actions)

    def action_values(self, user: int, state: int, estimate: Estimate) -> np.ndarray:
        seat = self.seats.of(user)
        if seat == len(self.values):
            self.values = doubled(self.values)
        values = self.values[seat]
        self.update(values, state, estimate)
        self.look_ahead(values, state, estimate)
        return self.worth

    def forget(self, user: int) -> None:
        self.values[self.seats.release(user)].fill(0.0)

    def update(self, values: np.ndarray, state: int, estimate: Estimate) -> None:
        values[state] = self.look_ahead(values, state, estimate)

    def look_ahead(self, values: np.ndarray, state: int, estimate: Estimate) -> float:
        """Fill `worth` with the action values of `state`, and return the best."""
        visits, rewards, moves = estimate
        best = -math.inf
        for action in range(len(self.worth)):
            total = 0.0
            if visits[state, action] > 0:
                total = rewards[state, action]
                for column in range(self.successors.count[state]):
                    total += moves[state, action, column] * values[self.successors.table[state, column]]
                total /= visits[state, action]
            self.worth[action] = total
            best = max(best, total)
        return best


class ValueIteration(OneBackup):
    """`sweeps` synchronous sweeps of value iteration from the user's last values.

    Most pairs of state and action are unseen in a pool, so the sweeps run over a list of the seen ones.
    """

    def __init__(self, problem: Problem, sweeps: int = 100) -> None:
        check_range("sweeps", sweeps, 0, 100_000)
        super().__init__(problem)
        self.sweeps = int(sweeps)
        n_states, width = problem.successors.table.shape
        # A tuple's length is known when compiling, which unrolls the innermost loop.
        self.columns = (0, 1) if width <= 2 else np.arange(width)
        self.targets = np.zeros((n_states, len(self.columns)), dtype=np.uint32)
        self.targets[:, :width] = problem.successors.table
        self.live_states = np.zeros(n_states, dtype=np.uint32)
        self.last_pair = np.zeros(n_states, dtype=np.uint32)
        self.floor = np.zeros(n_states)
        self.pair_reward = np.zeros(n_states * problem.n_actions)
        self.pair_chance = np.zeros((len(self.pair_reward), len(self.columns)))
        self.spare = np.zeros(n_states)

    def update(self, values: np.ndarray, state: int, estimate: Estimate) -> None:
        if self.sweeps == 0:
            return
        n_live = self.list_pairs(estimate)
        self.spare.fill(0.0)
        self.sweep(values, self.spare, n_live)
        for each in range(len(values)):  # from here on, states with nothing seen are worth 0 in both arrays
            values[each] = self.spare[each]
        remaining = self.sweeps - 1
        while remaining >= 2:
            self.sweep(values, self.spare, n_live)
            remaining = remaining - 2 if self.sweep(self.spare, values, n_live) else 0
        if remaining:
            self.sweep(values, self.spare, n_live)
            for each in range(len(values)):
                values[each] = self.spare[each]

    def list_pairs(self, estimate: Estimate) -> int:
        """List the seen pairs by state, and return how many states have any."""
        visits, rewards, moves = estimate
        n_live = n_pairs = 0
        for state in range(visits.shape[0]):
            first = n_pairs
            for action in range(visits.shape[1]):
                if visits[state, action] > 0:
                    self.pair_reward[n_pairs] = rewards[state, action] / visits[state, action]
                    for column in range(moves.shape[2]):
                        self.pair_chance[n_pairs, column] = moves[state, action, column] / visits[state, action]
                    n_pairs += 1
            if n_pairs > first:
                self.live_states[n_live], self.last_pair[n_live] = state, n_pairs
                self.floor[n_live] = 0.0 if n_pairs - first < visits.shape[1] else -math.inf
                n_live += 1
        return n_live

    def sweep(self, old: np.ndarray, new: np.ndarray, n_live: int) -> bool:
        """Return whether any value moved."""
        moved = False
        pair = 0
        for live in range(n_live):
            state = self.live_states[live]
            best = self.floor[live]
            while pair < self.last_pair[live]:
                total = self.pair_reward[pair]
                for column in range(len(self.columns)):
                    total += self.pair_chance[pair, column] * old[self.targets[state, column]]
                best = total if total > best else best
                pair += 1
            moved |= best != old[state]
            new[state] = best
        return moved
