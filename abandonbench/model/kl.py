"""The Bernoulli divergence and the confidence bounds that it gives."""

import math


def kl(mean: float, other: float) -> float:
    """The divergence of Bernoulli(mean) from Bernoulli(other)."""
    if other <= 0 or other >= 1:
        return 0.0 if mean == other else math.inf
    hits = mean * math.log(mean / other) if mean > 0 else 0.0
    return hits + (1 - mean) * math.log((1 - mean) / (1 - other)) if mean < 1 else hits


def kl_lower(mean: float, radius: float) -> float:
    """The smallest `p` with `kl(mean, p) <= radius`."""
    if mean <= 0 or radius <= 0:
        return mean
    if mean >= 1:
        return math.exp(-radius)
    # Both starts lie below the root, from where Newton's steps on a convex function climb without overshooting.
    miss = 1 - mean
    if mean <= 0.5:
        p = mean - math.sqrt(2 * mean * miss * radius)
    else:
        p = mean - min(math.sqrt(radius / 2), radius + math.sqrt(radius * (radius + 2 * miss)))
    if p < mean / 2:
        p = max(p, mean * math.exp((miss * math.log(miss) - radius) / mean))
    while 1e-300 < p < mean:
        step = (kl(mean, p) - radius) * p * (1 - p) / (mean - p)
        p += max(step, 0.0)
        if step <= max(1e-7 * min(p, mean - p), 4e-16 * p):  # the error left is about this step's square
            break
    return min(p, mean)


def kl_upper(mean: float, radius: float) -> float:
    """The largest `p` with `kl(mean, p) <= radius`."""
    return 1 - kl_lower(1 - mean, radius)
