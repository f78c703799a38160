"""A scenario at a size, solved and laid out for the slot loop."""

from dataclasses import dataclass

import numpy as np

from abandonbench.engine.loop import Tables
from abandonbench.model.scenario import Scenario
from abandonbench.model.solver import solve


@dataclass(frozen=True, eq=False)
class World:
    scenario: Scenario
    tables: Tables
    optimum: np.ndarray

    @classmethod
    def of(cls, scenario: Scenario) -> "World":
        solution = solve(scenario)
        n_columns = scenario.probability.shape[-1]
        threshold, alias = alias_tables(scenario.probability.reshape(-1, n_columns))
        tables = Tables(
            n_actions=scenario.n_actions,
            n_columns=n_columns,
            start=int(scenario.start),
            overlapping=scenario.arrivals == "overlapping",
            gap=solution.gaps.flatten(),
            threshold=threshold.flatten(),
            alias=(alias - np.arange(n_columns)).flatten(),
            next_state=scenario.next_state.astype(np.uint32).flatten(),
            feedback=scenario.feedback.astype(np.int64).flatten(),
            reward=scenario.reward.flatten(),
        )
        return cls(scenario, tables, solution.optimum)


def alias_tables(probability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per row, the share of each equally likely column that stays its own, and the column that gets the rest."""
    n_rows, n_columns = probability.shape
    rows, order = np.arange(n_rows), np.argsort(probability, axis=1, kind="stable")
    mass = probability * (n_columns / probability.sum(axis=1, keepdims=True))
    alias = np.tile(np.arange(n_columns), (n_rows, 1))
    low, high = np.zeros(n_rows, dtype=int), np.full(n_rows, n_columns - 1)
    for _ in range(n_columns - 1):
        # The heaviest column tops up the lightest, until it runs short itself and the next heaviest tops it up.
        spent = mass[rows, order[rows, high]] < 1
        filled = order[rows, np.where(spent, high, low)]
        low, high = low + ~spent, high - spent
        alias[rows, filled] = order[rows, high]
        mass[rows, order[rows, high]] -= 1 - mass[rows, filled]
    return mass, alias


def deal_types(shares: np.ndarray, n_users: int, rng: np.random.Generator) -> np.ndarray:
    """Each user's type: in proportion to the shares, by largest remainders with random ties, in random order."""
    if len(shares) == 1:
        return np.zeros(n_users, dtype=np.uint32)
    quota = np.round(shares * n_users, 8)
    counts = np.floor(quota).astype(int)
    by_remainder = np.lexsort((rng.random(len(shares)), -np.round(quota - counts, 8)))
    counts[by_remainder[: n_users - counts.sum()]] += 1
    return rng.permutation(np.repeat(np.arange(len(shares), dtype=np.uint32), counts))


def deal_labels(scenario: Scenario, rng: np.random.Generator) -> np.ndarray:
    """For each label that a policy uses, the scenario's action."""
    actions = np.arange(scenario.n_actions, dtype=np.uint32)
    return rng.permutation(actions) if scenario.shuffle_actions else actions
