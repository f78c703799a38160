"""The planners of LAR and ARTDP."""

import math

import numpy as np

from abandonbench.policies.base import Problem, check_range
from abandonbench.policies.seats import Seats, copy_into, doubled, zero
from abandonbench.policies.wang.framework import Estimate, Planner

_LONGEST_BLOCK = 24  # sweeps between looks at how far the values still move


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
        while seat >= len(self.values):
            self.grow()
        values = self.values[seat]
        self.update(values, state, estimate)
        self.look_ahead(values, state, estimate)
        return self.worth

    def grow(self) -> None:
        self.values = doubled(self.values)

    def forget(self, user: int) -> None:
        zero(self.values[self.seats.release(user)])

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

    The sweeps run over a list of *rows*, the pairs of state and action that may still be the best in their state. Most
    pairs are unseen in a pool, and after a few sweeps most of the rest are provably out of the race.
    """

    def __init__(self, problem: Problem, sweeps: int = 100) -> None:
        check_range("sweeps", sweeps, 0, 100_000)
        super().__init__(problem)
        self.sweeps = int(sweeps)
        n_rows, width = problem.n_states * problem.n_actions, problem.successors.table.shape[1]
        # A tuple's length is known when compiling, which unrolls the innermost loop.
        self.columns = (0, 1) if width <= 2 else np.arange(width)
        self.row_state = np.zeros(n_rows, dtype=np.uint32)
        self.row_reward = np.zeros(n_rows)
        self.row_chance = np.zeros(n_rows * len(self.columns))
        self.row_target = np.zeros(len(self.row_chance), dtype=np.uint32)
        self.row_worth = np.zeros(n_rows)
        self.row_stays = np.zeros(n_rows, dtype=np.bool_)
        self.n_rows = 0
        self.contested = False
        self.spare = np.zeros(problem.n_states)

    def update(self, values: np.ndarray, state: int, estimate: Estimate) -> None:
        self.list_rows(estimate)
        remaining, block = self.sweeps, 2
        if remaining > 0:
            # After one sweep, the states with no row are worth 0 in both arrays.
            zero(self.spare)
            self.sweep(values, self.spare)
            copy_into(values, self.spare)
            remaining -= 1
        while remaining > 0:
            for _ in range(min(block, remaining) >> 1):
                self.sweep(values, self.spare)
                self.sweep(self.spare, values)
            if remaining == 1:
                self.sweep(values, self.spare)
                copy_into(values, self.spare)
                return
            remaining -= min(block, remaining) & ~1
            block = min(4 * block, _LONGEST_BLOCK)
            rise = fall = 0.0
            for row in range(self.n_rows):
                change = values[self.row_state[row]] - self.spare[self.row_state[row]]
                rise, fall = max(rise, change), max(fall, -change)
            if rise == 0 and fall == 0:
                return
            if self.contested:  # no later sweep moves a value further than the last one did
                self.prune((remaining + 1) * rise, (remaining + 1) * fall)

    def list_rows(self, estimate: Estimate) -> None:
        """One row per seen pair, and one of zeros for a state's unseen actions, if it also has seen ones."""
        visits, rewards, moves = estimate
        width, row = len(self.columns), 0
        for state in range(visits.shape[0]):
            seen = 0
            for action in range(visits.shape[1]):
                seen += visits[state, action] > 0
            zeros_due = seen > 0
            for action in range(visits.shape[1] if seen else 0):
                count = visits[state, action]
                if count > 0 or zeros_due:
                    zeros_due &= count > 0
                    self.row_state[row] = state
                    self.row_reward[row] = rewards[state, action] / count if count > 0 else 0.0
                    for column in range(moves.shape[2]):
                        self.row_chance[row * width + column] = (
                            moves[state, action, column] / count if count > 0 else 0.0
                        )
                        self.row_target[row * width + column] = self.successors.table[state, column]
                    row += 1
        self.n_rows, self.contested = row, True

    def sweep(self, old: np.ndarray, new: np.ndarray) -> None:
        states, rewards, chances, targets = self.row_state, self.row_reward, self.row_chance, self.row_target
        width, worth = len(self.columns), self.row_worth
        best, previous = 0.0, -1
        for row in range(self.n_rows):
            total = rewards[row]
            for column in range(width):
                total += chances[np.uint64(row * width + column)] * old[targets[np.uint64(row * width + column)]]
            worth[row] = total
            if states[row] != previous or total > best:
                best, previous = total, states[row]
                new[states[row]] = total

    def prune(self, rise: float, fall: float) -> None:
        """Drop the rows that cannot overtake their state's best while no value rises or falls by more than this."""
        width, kept, first = len(self.columns), 0, 0
        self.contested = False
        while first < self.n_rows:
            state, best, end = self.row_state[first], first, first
            while end < self.n_rows and self.row_state[end] == state:
                best = end if self.row_worth[end] > self.row_worth[best] else best
                end += 1
            for row in range(first, end):
                lead = self.row_worth[row] - self.row_worth[best]
                for column in range(width):
                    more = self.row_chance[row * width + column] - self.row_chance[best * width + column]
                    lead += max(more * rise, -more * fall)
                self.row_stays[row] = lead > 0 or row == best
                self.contested |= lead > 0
            first = end
        for row in range(self.n_rows):
            self.row_state[kept], self.row_reward[kept] = self.row_state[row], self.row_reward[row]
            for column in range(width):
                self.row_chance[kept * width + column] = self.row_chance[row * width + column]
                self.row_target[kept * width + column] = self.row_target[row * width + column]
            kept += int(self.row_stays[row])
        self.n_rows = kept
