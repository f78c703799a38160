"""How large each kind of effect is, as a posterior over a grid of variances."""

import math

import numpy as np

LEVEL, TREND, ACTION, STATE, CELL = range(5)
N_KINDS = 5
GRID = tuple(25 / 3**step for step in range(12, -1, -1))
"""From 0.00005, which stands for no effect, to 25. On a logit, 1 is already large."""


class Variances:
    """Collects noisy readings of effects, and weighs each variance on the grid by how well it explains them."""

    def __init__(self) -> None:
        self.grid = np.array(GRID)
        self.misfit = np.zeros((N_KINDS, len(GRID)))
        """With `log(widening)`, twice the negative log likelihood."""
        self.widening = np.ones(self.misfit.shape)
        self.unit = 1.0

    def clear(self, unit: float) -> None:
        """Start afresh, with the grid in multiples of `unit`."""
        self.unit = unit
        for kind in range(N_KINDS):
            for point in range(len(self.grid)):
                self.misfit[kind, point], self.widening[kind, point] = 0.0, 1.0

    def add(self, kind: int, reading: float, precision: float) -> None:
        misfit, widening = self.misfit[kind], self.widening[kind]
        surprise, scale = reading * reading * precision, precision * self.unit
        for point in range(len(misfit)):
            wider = 1 + self.grid[point] * scale
            misfit[point] += surprise / wider
            widening[point] *= wider
        if widening[len(misfit) - 1] > 1e200:  # a product, so that few logarithms are needed
            for point in range(len(misfit)):
                misfit[point] += math.log(widening[point])
                widening[point] = 1.0

    def estimate(self, kind: int, usual: float, none: float) -> tuple[float, float]:
        """A likely variance and a wary one: the posterior's geometric mean, and its mean standard deviation squared.

        The prior is spread around `usual`, with the added weight `none` on there being no effect.
        """
        misfit, least = self.misfit[kind], math.inf
        for point in range(len(misfit)):
            misfit[point] += math.log(self.widening[kind, point])
            least = min(least, misfit[point])
        total = steps = deviations = 0.0
        for point in range(len(misfit)):
            relative = self.grid[point] * self.unit / usual
            prior = math.sqrt(relative) / ((1 + relative) * (1 + relative)) + (none if point == 0 else 0.0)
            weight = prior * math.exp((least - misfit[point]) / 2)
            total += weight
            steps += weight * point
            deviations += weight * math.sqrt(self.grid[point])
        likely = self.grid[0] * math.exp(steps / total * math.log(3))
        return self.unit * likely, self.unit * (deviations / total) * (deviations / total)
