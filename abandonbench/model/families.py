"""The two papers' families of models, as scenarios."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abandonbench.model.scenario import LEFT, Scenario

PATIENCE_OUTCOMES = 5
EPISODE_OUTCOMES = 4


def patience_scenario(
    *,
    p_negative: ArrayLike,
    p_leave: ArrayLike,
    reward_positive: ArrayLike,
    reward_negative: ArrayLike,
    p_leave_after_positive: ArrayLike = 0.0,
    p_leave_after_negative: ArrayLike = 0.0,
    **options: Any,
) -> Scenario:
    """Wang's model: feedback moves patience by one. The tables broadcast to `[type, state, action]`."""
    negative, leave, won, lost, after_positive, after_negative = np.broadcast_arrays(
        p_negative, p_leave, reward_positive, reward_negative, p_leave_after_positive, p_leave_after_negative
    )
    down, up = (1 - leave) * negative, (1 - leave) * (1 - negative)
    states = np.arange(negative.shape[1])[:, None]
    outcomes = [
        (up * (1 - after_positive), 1, won, np.minimum(states + 1, states.max())),
        (down * (1 - after_negative), -1, lost, np.maximum(states - 1, 0)),
        (leave, 0, 0.0, LEFT),
    ]
    if after_positive.any() or after_negative.any():
        outcomes += [(up * after_positive, 1, won, LEFT), (down * after_negative, -1, lost, LEFT)]
    return _from_outcomes(outcomes, family="patience", **options)


def episode_scenario(means: ArrayLike, following: np.ndarray, leave: np.ndarray, **options: Any) -> Scenario:
    """Yang's model: Bernoulli arms, with the next state and the chance of leaving given as `[state, reward]`."""
    pays = np.asarray(means, dtype=float)[None, None]
    outcomes: list[tuple[Any, ...]] = []
    for reward, chance in ((1, pays), (0, 1 - pays)):
        leaves = leave[:, reward, None]
        outcomes.append((chance * (1 - leaves), 2 * reward - 1, reward, following[:, reward, None]))
        outcomes.append((chance * leaves, 2 * reward - 1, reward, LEFT))
    return _from_outcomes(outcomes, family="episodes", **options)


def _from_outcomes(outcomes: list[Any], **options: Any) -> Scenario:
    probability, feedback, reward, next_state = (
        np.stack(np.broadcast_arrays(*column), axis=-1) for column in zip(*outcomes, strict=True)
    )
    return Scenario(probability=probability, feedback=feedback, reward=reward, next_state=next_state, **options)
