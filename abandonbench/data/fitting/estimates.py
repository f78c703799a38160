"""From sums to a patience model's tables, with thin cells shrunk toward pooled estimates.

Each table starts at its overall mean. It is then moved toward the data of each action, state and type, then of each
pair of those, then of each cell. How far a group moves depends on how much data it has and on how much groups of its
kind really differ, which is estimated too (empirical Bayes). With much data, every cell ends at its own frequency.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from abandonbench.data.fitting.log import LEAVING, NEGATIVE, POSITIVE, Outcome
from abandonbench.data.fitting.tallies import N_OUTCOMES, REWARDS, SQUARES

CHANCES = ("p_negative", "p_leave", "p_leave_after_positive", "p_leave_after_negative")
PAYMENTS = ("reward_positive", "reward_negative")
Tables = dict[str, np.ndarray]
"""By the keys of a scenario file, each `[type, state, action]`."""

_AXES = (3, 2, 1)  # action, state and type, after the axis that stacks the tables
_TINY = 1e-12


@dataclass(frozen=True)
class Shrinkage:
    """The least that groups and cells are taken to differ: in log odds, or in standard deviations of one reward."""

    groups: float
    cells: float


FIRM = Shrinkage(0.05, 0.05)
"""For choosing actions, and for the scenario file."""
LOOSE = Shrinkage(0.05, 1.0)
"""For judging a choice: a cell's prior weighs as one event, so that intervals show what the data leaves open."""
PLIANT = Shrinkage(0.3, 0.05)
"""Within EM, where firm shrinkage would stop types from ever growing apart."""


def estimate(sums: np.ndarray, shrinkage: Shrinkage = FIRM) -> Tables:
    tables = [*estimate_chances(sums, shrinkage), *_estimate_rewards(sums, shrinkage)]
    return dict(zip((*CHANCES, *PAYMENTS), tables, strict=True))


def estimate_chances(sums: np.ndarray, shrinkage: Shrinkage = FIRM) -> np.ndarray:
    """The tables of `CHANCES`, stacked."""
    count = np.moveaxis(sums, -1, 0)
    positive, negative = count[POSITIVE].sum(axis=0), count[NEGATIVE].sum(axis=0)
    events = np.stack([negative, *count[[Outcome.SILENT_LEFT, Outcome.POSITIVE_LEFT, Outcome.NEGATIVE_LEFT]]])
    others = np.stack([positive, positive + negative, *count[[Outcome.POSITIVE_STAYED, Outcome.NEGATIVE_STAYED]]])
    trials = events + others
    chance = np.broadcast_to(_sum(events) / (_sum(trials) + _TINY), trials.shape)
    for pooled, least in _groupings(trials.shape, shrinkage):
        seen, size, expected = (_sum(each, pooled) for each in (events, trials, trials * chance))
        information = _sum(trials * chance * (1 - chance), pooled)
        variance = np.clip(_variance_between(seen - expected, information, 0.1), least**2, 1)
        # A beta prior with that variance in log odds, around what was expected.
        mean = np.clip(expected / (size + _TINY), _TINY, 1 - _TINY)
        prior, prior_against = 1 / (variance * (1 - mean)), 1 / (variance * mean)
        up = chance * (seen + prior) / (expected + prior)
        down = (1 - chance) * (size - seen + prior_against) / (size - expected + prior_against)
        chance = up / (up + down)
    return _mortal(chance, count)


def log_chances(chances: np.ndarray) -> np.ndarray:
    """The log-likelihood of each outcome, `[type, state, action, outcome]`."""
    negative, silent, after_positive, after_negative = chances
    outcomes = []
    for feedback, after in (((1 - silent) * (1 - negative), after_positive), ((1 - silent) * negative, after_negative)):
        outcomes += [feedback * (1 - after), feedback * after, feedback]
    return np.log(np.maximum(np.stack([*outcomes, silent], axis=-1), 1e-9))


def _mortal(chances: np.ndarray, count: np.ndarray) -> np.ndarray:
    """No action may promise a life of much more than twice the decisions that the log has for it and that type."""
    negative, silent, after_positive, after_negative = chances
    rows = count[:N_OUTCOMES].sum(axis=0)
    usual_life = (rows.sum() + 1) / (count[LEAVING].sum() + 0.5)
    floor = 0.5 / (rows.sum(axis=1, keepdims=True) + usual_life)
    leaving = silent + (1 - silent) * (after_positive + negative * (after_negative - after_positive))
    lacking = np.maximum(floor - leaving, 0)
    for table in [silent] if silent.any() else [after_positive, after_negative]:
        table += lacking * (1 - table)
    return chances


def _estimate_rewards(sums: np.ndarray, shrinkage: Shrinkage) -> np.ndarray:
    count = np.moveaxis(sums, -1, 0)
    rows = np.stack([count[POSITIVE].sum(axis=0), count[NEGATIVE].sum(axis=0)])
    total, squares = count[REWARDS], count[SQUARES]
    own = total / np.maximum(rows, 1e-100)
    scatter, freedom = np.maximum(squares - own * total, 0), np.maximum(rows - 1, 0)
    mean = _sum(total) / (_sum(rows) + 1e-100)
    size = _sum(squares) / (_sum(rows) + 1e-100)
    size = np.where(size > 0, size, 1)
    # Noise is judged by action, so that one lucky jackpot makes its own action's mean uncertain.
    overall_noise = _sum(scatter) / (_sum(freedom) + _TINY) + _TINY * size
    noise = (_sum(scatter, (1, 2)) + 2 * overall_noise) / (_sum(freedom, (1, 2)) + 2)
    for pooled, least in _groupings(rows.shape, shrinkage):
        surprise, information = _sum((total - rows * mean) / noise, pooled), _sum(rows / noise, pooled)
        variance = np.maximum(_variance_between(surprise, information, size), least**2 * overall_noise)
        mean = mean + variance * surprise / (1 + variance * information)
    seen = rows > 0
    lowest = own.min(_AXES, keepdims=True, where=seen, initial=np.inf)
    highest = own.max(_AXES, keepdims=True, where=seen, initial=-np.inf)
    return np.where(seen.any(axis=_AXES, keepdims=True), np.clip(np.broadcast_to(mean, own.shape), lowest, highest), 0)


def _groupings(shape: tuple[int, ...], shrinkage: Shrinkage) -> list[tuple[tuple[int, ...], float]]:
    """From the coarsest grouping to single cells: the axes that it pools, and the least that its groups differ."""
    varied = [axis for axis in _AXES if shape[axis] > 1]
    kept = [axes for size in range(1, len(varied) + 1) for axes in combinations(varied, size)]
    pooled = [tuple(axis for axis in varied if axis not in axes) for axes in kept]
    return [(axes, shrinkage.groups if axes else shrinkage.cells) for axes in pooled]


def _variance_between(surprise: np.ndarray, information: np.ndarray, start: np.ndarray | float) -> np.ndarray:
    """How much groups truly differ, beyond their noise: a few scoring steps of the marginal likelihood."""
    variance = np.asarray(start)
    for _ in range(3):
        weight = 1 / (1 + variance * information)
        excess = _sum((surprise * weight) ** 2 - information * weight**2)
        variance = np.maximum(excess / (_sum((information * weight) ** 2) + 1e-300), 0)
    return variance


def _sum(values: np.ndarray, axes: tuple[int, ...] = _AXES) -> np.ndarray:
    return values.sum(axis=axes, keepdims=True)
