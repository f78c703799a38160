"""A published claim beside our result, with a verdict that the runs decide."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from abandonbench.results.statistics import ALPHA, paired_p

HOLDS, FAILS, UNCHECKED = "holds", "does not hold", "cannot be checked"


@dataclass(frozen=True)
class Claim:
    source: str
    claim: str
    ours: str
    verdict: str


def verdict_of(holds: bool) -> str:
    return HOLDS if holds else FAILS


def exceeds(pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> str:
    """Whether the first mean is above the second in every pair of runs. Too close to tell, it cannot be checked."""
    signs = [
        np.sign(first.mean() - second.mean()) * (paired_p(first, second) < ALPHA / len(pairs))
        for first, second in pairs
    ]
    return FAILS if min(signs) < 0 else HOLDS if min(signs) > 0 else UNCHECKED
