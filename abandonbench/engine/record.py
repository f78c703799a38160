"""The numbers that one run leaves behind. Several runs form a structured array."""

from functools import cache

import numpy as np

from abandonbench.engine.loop import Crowd
from abandonbench.engine.world import World

SCORES = ("regret", "reward_ratio", "realised_ratio", "reward_per_user", "lifetime")
_STEPS_PER_DECADE = 10


@cache
def checkpoints(n_users: int) -> np.ndarray:
    """The numbers of users at which regret is noted: logarithmic steps, ending with all of them."""
    steps = np.round(10 ** (np.arange(_STEPS_PER_DECADE * np.log10(n_users)) / _STEPS_PER_DECADE)).astype(int)
    return np.unique(np.append(steps, n_users))


@cache
def record_type(n_users: int, n_states: int) -> np.dtype:
    scalars = [(name, "<f8") for name in (*SCORES, "seconds")]
    by_state = [(name, "<f8", (n_states,)) for name in ("regret_by_state", "decisions_by_state")]
    return np.dtype([*scalars, ("curve", "<f8", checkpoints(n_users).shape), *by_state])


def make_record(world: World, crowd: Crowd, user_types: np.ndarray, seconds: float) -> np.ndarray:
    scenario, n_users = world.scenario, len(user_types)
    decisions = crowd.entry_count.reshape(world.entry_shape).sum(axis=(2, 4))
    regret = decisions * world.tables.gap.reshape(world.entry_shape[:4])[:, :, 0]
    collected = (crowd.entry_count * world.tables.reward).reshape(scenario.n_types, -1).sum(axis=1)
    optimum = np.where((world.optimum > 0).all(), world.optimum, np.nan)
    curve = np.cumsum(crowd.user_regret)[checkpoints(n_users) - 1]

    record = np.zeros((), record_type(n_users, scenario.n_states))
    record["regret"] = curve[-1]
    record["reward_ratio"] = 1 - (regret.sum(axis=(1, 2)) / optimum).sum() / n_users
    record["realised_ratio"] = (collected / optimum).sum() / n_users
    record["reward_per_user"] = (world.optimum[user_types].sum() - curve[-1]) / n_users
    record["lifetime"] = decisions.sum() / n_users
    record["seconds"] = seconds
    record["curve"] = curve
    record["regret_by_state"] = regret.sum(axis=(0, 1))
    record["decisions_by_state"] = decisions.sum(axis=(0, 1))
    return record
