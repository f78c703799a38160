"""The best reward ratio of four classes of stationary policies: is a bandit enough?"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from abandonbench.model.scenario import Scenario
from abandonbench.model.solver import backup, evaluate, expected_visits, solve

_EXHAUSTIVE_WORK = 4_000_000  # rules × types × states²
_BATCH_WORK = 2_000_000
_SEARCH_STARTS = 8
_SINGLE_CHANGES = 32


@dataclass(frozen=True)
class ReferenceLines:
    """The fourth line, an action per type and state, is 1 by definition."""

    best_fixed: float
    best_fixed_per_type: float
    best_by_state: float
    best_by_state_exact: bool
    """False where local search found it, so that the true value is at least this."""


@lru_cache(maxsize=16)
def reference_lines(scenario: Scenario) -> ReferenceLines | None:
    """None where some optimum is not positive, since ratios then mean nothing."""
    if not solve(scenario).has_ratios:
        return None
    weights = ratio_weights(scenario)
    fixed = fixed_action_values(scenario)
    rule, exact = best_rule_by_state(scenario, weights)
    lines = (fixed @ weights).max(), fixed.max(axis=0) @ weights, start_values(scenario, rule[None])[0] @ weights
    best_fixed, per_type, by_state = (1.0 if line > 1 - 1e-12 else float(line) for line in lines)
    return ReferenceLines(best_fixed, per_type, by_state, exact)


def ratio_weights(scenario: Scenario) -> np.ndarray:
    """Weights that turn a value per type into the reward ratio, or into reward per user where there is no ratio."""
    solution = solve(scenario)
    return scenario.shares / solution.optimum if solution.has_ratios else scenario.shares


def start_values(scenario: Scenario, rules: np.ndarray) -> np.ndarray:
    """`V(start)` as `[rule, type]`, for `rules[rule, state]` that all types share."""
    size = max(1, _BATCH_WORK // (scenario.n_types * scenario.n_states**2))
    batches = (rules[first : first + size, None] for first in range(0, len(rules), size))
    return np.concatenate([evaluate(scenario, batch)[..., scenario.start] for batch in batches])


@lru_cache(maxsize=16)
def fixed_action_values(scenario: Scenario) -> np.ndarray:
    """`V(start)` as `[action, type]`."""
    return start_values(scenario, np.repeat(np.arange(scenario.n_actions)[:, None], scenario.n_states, axis=1))


def best_fixed_action(scenario: Scenario, weights: np.ndarray) -> int:
    return int(np.argmax(fixed_action_values(scenario) @ weights))


def best_rule_by_state(scenario: Scenario, weights: np.ndarray) -> tuple[np.ndarray, bool]:
    """The one rule for all types with the most `weights @ V(start)`, and whether it is surely the best."""
    solution = solve(scenario)
    optimal_for_all = (solution.gaps == 0).all(axis=0)
    if optimal_for_all.any(axis=1).all():
        return optimal_for_all.argmax(axis=1), True
    n_states, n_actions = scenario.n_states, scenario.n_actions
    exact = n_actions**n_states * scenario.n_types * n_states**2 <= _EXHAUSTIVE_WORK
    if exact:
        rules = np.indices((n_actions,) * n_states).reshape(n_states, -1).T
    else:
        fixed = np.full(n_states, best_fixed_action(scenario, weights))
        starts = [fixed, *np.unique(solution.rule[np.argsort(-scenario.shares)[:_SEARCH_STARTS]], axis=0)]
        rules = np.array([climb(scenario, weights, start) for start in starts])
    return rules[np.argmax(start_values(scenario, rules) @ weights)], exact


def climb(scenario: Scenario, weights: np.ndarray, rule: np.ndarray) -> np.ndarray:
    """Follow the population's advantage in every state at once, else in one state, while that truly helps."""
    while True:
        values = evaluate(scenario, rule)
        advantage = backup(scenario, scenario.mean_reward, values) - values[..., None]
        promise = np.einsum("t,ts,tsa->sa", weights, expected_visits(scenario, rule), advantage)
        current = values[:, scenario.start] @ weights
        enough = 1e-9 * abs(current)
        best = np.argsort(-promise, axis=None)[:_SINGLE_CHANGES]
        states, actions = np.unravel_index(best[promise.ravel()[best] > enough], promise.shape)
        candidates = np.tile(rule, (len(states) + 1, 1))
        candidates[np.arange(len(states)), states] = actions
        candidates[-1] = promise.argmax(axis=1)
        scores = start_values(scenario, candidates) @ weights
        if scores.max() <= current + enough:
            return rule
        rule = candidates[scores.argmax()]
