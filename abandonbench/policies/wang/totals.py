"""Empirical totals (Wang's Eqs. 5 and 6), and the estimator that keeps them per user."""

import numpy as np

from abandonbench.model.scenario import LEFT
from abandonbench.policies.base import Problem
from abandonbench.policies.seats import Seats, doubled, zero
from abandonbench.policies.wang.framework import Estimate, Estimator


class Totals:
    """One `Estimate` per seat."""

    def __init__(self, problem: Problem) -> None:
        self.visits = np.zeros((1, problem.n_states, problem.n_actions))
        self.rewards = np.zeros_like(self.visits)
        self.moves = np.zeros((*self.visits.shape, problem.successors.table.shape[1]))

    def grow(self) -> None:
        self.visits = doubled(self.visits)
        self.rewards = doubled(self.rewards)
        self.moves = doubled(self.moves)

    def add(self, seat: int, state: int, action: int, column: int, count: float, reward: float) -> None:
        """A negative count takes observations out again."""
        visits = self.visits[seat, state, action] + count
        self.visits[seat, state, action] = visits
        self.rewards[seat, state, action] = self.rewards[seat, state, action] + reward if visits > 0 else 0.0
        self.moves[seat, state, action, max(column, 0)] += count if column >= 0 else 0.0

    def clear(self, seat: int) -> None:
        zero(self.visits[seat])
        zero(self.rewards[seat])
        zero(self.moves[seat])

    def estimate(self, seat: int) -> Estimate:
        return self.visits[seat], self.rewards[seat], self.moves[seat]


class OwnData(Estimator):
    """Each user's own observations, or everybody's if `shared`."""

    compiled = True

    def __init__(self, problem: Problem, shared: bool = False) -> None:
        self.shared = bool(shared)
        self.successors = problem.successors
        self.seats = Seats(problem.n_users)
        self.totals = Totals(problem)

    def seat(self, user: int) -> int:
        seat = 0 if self.shared else self.seats.of(user)
        while seat >= len(self.totals.visits):
            self.totals.grow()
        return seat

    def observe(self, user: int, state: int, action: int, feedback: int, reward: float, next_state: int) -> None:
        self.totals.add(self.seat(user), state, action, self.successors.column(state, next_state), 1.0, reward)
        if next_state == LEFT and not self.shared:
            self.totals.clear(self.seats.release(user))

    def estimate(self, user: int) -> Estimate:
        return self.totals.estimate(self.seat(user))
