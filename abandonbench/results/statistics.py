"""Intervals and ranks from per-run numbers."""

import itertools
import math
from functools import cache
from typing import NamedTuple

import numpy as np

ALPHA = 0.05


class Estimate(NamedTuple):
    """A mean with its 95% interval. What is undefined is NaN."""

    mean: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return max(self.high - self.mean, self.mean - self.low)

    def clipped(self, least: float, most: float) -> "Estimate":
        return Estimate(*np.clip(self, least, most).tolist())


def _t_tails(angle: float, degrees: int) -> float:
    """P(|T| > sqrt(degrees) · tan(angle)), by the finite series for Student's t.

    Importing SciPy's would take a third of the time of a command that simulates nothing.
    """
    sine, cosine, odd = math.sin(angle), math.cos(angle), degrees % 2
    steps = np.arange(2 + odd, degrees, 2)
    series = 1 + np.cumprod(cosine * cosine * (steps - 1) / steps).sum() if degrees > 1 else 0
    return max(0.0, float(1 - (2 / math.pi * (angle + sine * cosine * series) if odd else sine * series)))


@cache
def _critical_t(degrees: int) -> float:
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _t_tails(middle, degrees) > ALPHA else (low, middle)
    return math.sqrt(degrees) * math.tan(low)


def margin_of_error(values: np.ndarray) -> np.ndarray:
    """Half the width of Student's interval for the mean along the first axis."""
    if len(values) < 2:
        return np.full(values.shape[1:], np.nan)
    return _critical_t(len(values) - 1) * values.std(axis=0, ddof=1) / np.sqrt(len(values))


def estimate(values: np.ndarray) -> Estimate:
    mean, margin = float(values.mean()) if len(values) else np.nan, float(margin_of_error(values))
    return Estimate(mean, mean - margin, mean + margin)


def two_sided_p(difference: float, standard_error: float, degrees: int) -> float:
    if standard_error == 0:
        return float(difference == 0)
    return _t_tails(math.atan(abs(difference) / standard_error / math.sqrt(degrees)), degrees)


def paired_p(first: np.ndarray, second: np.ndarray) -> float:
    differences = first - second
    if np.abs(differences).max() <= 1e-13 * np.abs(first).max():  # rounding is no evidence
        return 1.0
    return two_sided_p(differences.mean(), differences.std(ddof=1) / np.sqrt(len(first)), len(first) - 1)


def unpaired_p(first: np.ndarray, second: np.ndarray) -> float:
    """Welch's test."""
    shares = [(sample.var(ddof=1) / len(sample), len(sample) - 1) for sample in (first, second)]
    variance = sum(share for share, _ in shares)
    degrees = variance**2 / sum(share**2 / free for share, free in shares) if variance else 1
    return two_sided_p(first.mean() - second.mean(), np.sqrt(variance), max(round(degrees), 1))


def ranks(scores: np.ndarray) -> list[int]:
    """For `scores[policy, run]`, 1 plus the number that paired t-tests find higher, with Holm's correction."""
    pairs = itertools.combinations(range(len(scores)), 2)
    tests = sorted((paired_p(scores[first], scores[second]), first, second) for first, second in pairs)
    result = [1] * len(scores)
    for passed, (p, first, second) in enumerate(tests):
        if p > ALPHA / (len(tests) - passed):
            break
        result[first if scores[first].mean() < scores[second].mean() else second] += 1
    return result
