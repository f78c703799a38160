"""The framework's two published instances."""

from functools import partial

import numpy as np

from abandonbench.policies.base import Problem
from abandonbench.policies.wang.framework import Framework
from abandonbench.policies.wang.planners import OneBackup, ValueIteration
from abandonbench.policies.wang.similar_users import SimilarUsers
from abandonbench.policies.wang.totals import OwnData


class LAR(Framework):
    """Plans on the pooled data of the most similar users (Wang)."""

    def __init__(
        self,
        problem: Problem,
        rng: np.random.Generator,
        neighbours: int = 30,
        sweeps: int = 100,
        epsilon: float = 0.01,
        own: bool = False,
    ) -> None:
        estimator = partial(SimilarUsers, neighbours=neighbours, own=own)
        super().__init__(problem, rng, estimator, partial(ValueIteration, sweeps=sweeps), epsilon)


class ARTDP(Framework):
    """Adaptive real-time dynamic programming on each user's own data."""

    def __init__(self, problem: Problem, rng: np.random.Generator, epsilon: float = 0.01, shared: bool = False) -> None:
        super().__init__(problem, rng, partial(OwnData, shared=shared), OneBackup, epsilon)
