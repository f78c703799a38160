"""Finding the users nearest in q̂ (Wang's Eqs. 3 and 4) without looking at every user."""

import math

import numpy as np

from abandonbench.policies.base import Problem
from abandonbench.policies.seats import zero


class NeighbourIndex:
    """Users in ascending order of q̂, then of arrival.

    A q̂ is a row of counts with their sum in the last column. Comparing by cross-multiplication makes equal distances
    exactly equal, so that ties go to the latest user and not to rounding.
    """

    def __init__(self, problem: Problem, size: int) -> None:
        # Column 0 is the highest successor; then the others downwards; then leaving.
        self.n_successors = int(problem.successors.count[problem.start])
        even = [1] * self.n_successors + [0 if self.n_successors else 1]
        self.counts = np.tile(np.array([*even, sum(even)]), (problem.n_users, 1))
        self.probed = np.zeros(problem.n_users, dtype=np.bool_)
        # The order is brought up to date only when another user asks, and meanwhile rests on these counts.
        self.filed = np.zeros_like(self.counts)
        self.order = np.zeros(problem.n_users, dtype=np.uint32)
        self.n_filed = 0
        self.changed = np.zeros(problem.n_users, dtype=np.bool_)
        self.waiting = np.zeros(problem.n_users, dtype=np.int64)
        self.n_waiting = 0
        self.found = np.zeros(min(size, problem.n_users), dtype=np.uint32)
        self.distances = np.zeros(len(self.found))
        self.n_found = 0
        self.found_for = -1

    def enrol(self, user: int) -> None:
        """Note that the user is new, or that their q̂ has moved."""
        if not self.changed[user]:
            self.changed[user] = True
            self.waiting[self.n_waiting] = user
            self.n_waiting += 1
        self.found_for = -1

    def record_probe(self, user: int, column: int) -> None:
        """Count an outcome of action 0 in the start state; `column` is as `Successors.column` gives it."""
        if not self.probed[user]:
            self.probed[user] = True
            zero(self.counts[user])
        self.counts[user, self.n_successors - 1 - column] += 1
        self.counts[user, self.n_successors + 1] += 1
        self.enrol(user)

    def search(self, user: int) -> None:
        """Leave the user's neighbours in `found[:n_found]`, nearest first."""
        if self.found_for == user:
            return
        self.file_all_but(user)
        self.found_for, self.n_found = user, 0
        # Walk outwards through blocks of equal q̂. The first coordinate's difference bounds the distance from below.
        above = self.position(self.counts, user, len(self.order))
        below = above - 1
        gap_below, gap_above = self.distance(user, below, 1), self.distance(user, above, 1)
        while min(gap_below, gap_above) < math.inf and min(gap_below, gap_above) <= self.reach():
            if gap_below <= gap_above:
                last, first = below, self.block_edge(below, -1)
                below = first - 1
                gap_below = self.distance(user, below, 1)
            else:
                first, last = above, self.block_edge(above, 1)
                above = last + 1
                gap_above = self.distance(user, above, 1)
            self.offer(user, first, last)

    def reach(self) -> float:
        return self.distances[self.n_found - 1] if self.n_found == len(self.found) else math.inf

    def distance(self, user: int, place: int, coordinates: int) -> float:
        """The largest difference in the first `coordinates` between the user and whoever is at `place`."""
        if not 0 <= place < self.n_filed:
            return math.inf
        other, last = self.order[place], self.n_successors + 1
        mine, theirs = self.counts[user, last], self.filed[other, last]
        largest = 0
        for column in range(coordinates):
            largest = max(largest, abs(self.counts[user, column] * theirs - self.filed[other, column] * mine))
        return largest / (mine * theirs)

    def offer(self, user: int, first: int, last: int) -> None:
        """Take from a block of equally near users, latest first, all who beat the worst found so far."""
        distance = self.distance(user, last, self.n_successors + 1)
        found, distances, n_found = self.found, self.distances, self.n_found
        for place in range(last, first - 1, -1):
            other = self.order[place]
            if other == user:
                continue
            rank = n_found
            while rank > 0 and (
                distances[rank - 1] > distance or (distances[rank - 1] == distance and found[rank - 1] < other)
            ):
                if rank < len(found):
                    found[rank], distances[rank] = found[rank - 1], distances[rank - 1]
                rank -= 1
            if rank == len(found):
                break
            found[rank], distances[rank] = other, distance
            n_found = min(n_found + 1, len(found))
        self.n_found = n_found

    def compare(self, counts: np.ndarray, user: int, place: int) -> int:
        """Negative, zero or positive as `counts[user]` is before, level with or after the q̂ at `place`."""
        other, last = self.order[place], self.n_successors + 1
        for column in range(self.n_successors):
            difference = counts[user, column] * self.filed[other, last] - self.filed[other, column] * counts[user, last]
            if difference != 0:
                return difference
        return 0

    def position(self, counts: np.ndarray, user: int, arrival: int) -> int:
        """How many filed users come before one with the q̂ of `counts[user]` and the number `arrival`."""
        low, high = 0, self.n_filed
        while low < high:
            middle = (low + high) >> 1
            difference = self.compare(counts, user, middle)
            if difference > 0 or (difference == 0 and self.order[middle] < arrival):
                low = middle + 1
            else:
                high = middle
        return low

    def block_edge(self, place: int, step: int) -> int:
        """The last place, going by `step`, with the same q̂ as `place`."""
        user = int(self.order[place])
        if not 0 <= place + step < self.n_filed or self.compare(self.filed, user, place + step) != 0:
            return place
        return self.position(self.filed, user, 0) if step < 0 else self.position(self.filed, user, len(self.order)) - 1

    def file_all_but(self, asker: int) -> None:
        for turn in range(self.n_waiting):
            if self.waiting[turn] != asker:
                self.file(self.waiting[turn])
        self.waiting[0] = asker
        self.n_waiting = 1 if self.changed[asker] else 0

    def file(self, user: int) -> None:
        known = self.filed[user, self.n_successors + 1] > 0
        old = self.position(self.filed, user, user) if known else self.n_filed
        new = self.position(self.counts, user, user)
        if new > old:
            new -= 1
            moving = self.order[old : new + 1]
            for place in range(len(moving) - 1):
                moving[place] = moving[place + 1]
        else:
            moving = self.order[new : old + 1]
            for place in range(len(moving) - 1, 0, -1):
                moving[place] = moving[place - 1]
        self.order[new] = user
        self.n_filed += 0 if known else 1
        self.changed[user] = False
        for column in range(self.n_successors + 2):
            self.filed[user, column] = self.counts[user, column]
