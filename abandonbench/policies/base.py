"""The contract between a policy and the engine."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from abandonbench.errors import InputError
from abandonbench.model.scenario import Scenario


class Successors:
    """`successors[state]` is the array of states that can follow `state`, in ascending order, without `LEFT`."""

    def __init__(self, rows: Sequence[np.ndarray]) -> None:
        self.count = np.array([len(row) for row in rows], dtype=np.int64)
        self.table = np.zeros((len(rows), max(1, self.count.max())), dtype=np.int64)
        """The same as one array, `[state, column]`, padded with state 0 past `count[state]`."""
        self.table[np.arange(self.table.shape[1]) < self.count[:, None]] = np.concatenate(rows)

    def __getitem__(self, state: int) -> np.ndarray:
        return self.table[state, : self.count[state]]

    def __len__(self) -> int:
        return len(self.count)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[state] for state in range(len(self)))

    def column(self, state: int, next_state: int) -> int:
        """Where `next_state` stands among the successors of `state`, or -1 for `LEFT`."""
        found = -1
        for column in range(self.count[state]):
            found = column if self.table[state, column] == next_state else found
        return found


@dataclass(frozen=True)
class Problem:
    """All that a learner may know in advance."""

    n_states: int
    n_actions: int
    n_users: int
    start: int
    reward_min: float
    reward_max: float
    successors: Successors

    @classmethod
    def of(cls, scenario: Scenario, n_users: int) -> "Problem":
        successors = Successors(scenario.successors)
        return cls(scenario.n_states, scenario.n_actions, n_users, scenario.start, *scenario.reward_range, successors)


class Policy:
    """Subclass this. The engine builds a new instance for each run, as `cls(problem, rng, **parameters)`.

    In each time slot every active user first gets an action, and then every outcome is observed.
    """

    compiled: bool = False
    """Set this to True in a class that keeps to numbers and NumPy arrays, and numba runs it."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem = problem
        self.rng = rng

    def act(self, user: int, state: int) -> int:
        """The action for `user`, from 0 to `n_actions - 1`."""
        raise NotImplementedError(f"{type(self).__name__} has no method act(self, user, state)")

    def observe(self, user: int, state: int, action: int, feedback: int, reward: float, next_state: int) -> None:
        """Learn from an outcome. `feedback` is 1, -1 or 0 for none; `next_state` is `LEFT` if the user has left."""


def uniform_index(rng: np.random.Generator, count: int) -> int:
    """A number from 0 to `count - 1`. Compiled, this is several times faster than `rng.integers`."""
    return int(rng.random() * count)


def best_action(values: np.ndarray, rng: np.random.Generator, tolerance: float = 0.0) -> int:
    """The index of the largest value, with ties broken uniformly. Values within a relative `tolerance` tie."""
    best = 0
    for action in range(1, len(values)):
        best = action if values[action] > values[best] else best
    good_enough = values[best] - tolerance * abs(values[best]) if tolerance > 0 else values[best]
    ties = 0
    for action in range(len(values)):
        ties += 1 if values[action] >= good_enough else 0
    if ties > 1:
        skip = uniform_index(rng, ties)
        for action in range(len(values)):
            if values[action] >= good_enough:
                if skip == 0:
                    return action
                skip -= 1
    return best


def reward_scale(problem: Problem) -> float:
    """`(reward - reward_min) * reward_scale(problem)` lies in [0, 1]."""
    return 1 / (problem.reward_max - problem.reward_min) if problem.reward_max > problem.reward_min else 1.0


def check_range(name: str, value: float, least: float, most: float = np.inf) -> None:
    if not (least <= value <= most and value < np.inf):
        allowed = f"at least {least:,}" if most == np.inf else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be {allowed}, not {value}")


def is_built_in(thing: Any) -> bool:
    """Whether this class or function is our own."""
    return str(getattr(thing, "__module__", "")).partition(".")[0] == "abandonbench"


def asks_for_compiling(part: Any) -> bool:
    """`part.compiled`, except that a built-in's flag does not vouch for methods that a subclass adds."""
    classes = type(part).__mro__
    setter = next((cls for cls in classes if "compiled" in vars(cls)), None)
    if is_built_in(setter) and "compiled" not in vars(part):
        added = (member for cls in classes if not is_built_in(cls) for member in vars(cls).values())
        if any(inspect.isfunction(member) and member.__name__ != "__init__" for member in added):
            return False
    return bool(getattr(part, "compiled", False))
