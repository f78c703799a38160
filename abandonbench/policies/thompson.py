"""Thompson sampling for rewards in a known range (Agrawal and Goyal, 2012, Algorithm 2)."""

import math

import numpy as np

from abandonbench.policies.base import Policy, Problem, best_action, reward_scale


class Thompson(Policy):
    """Beta-Bernoulli Thompson sampling on the reward, blind to the state."""

    compiled = True

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.rng = rng
        self.reward_min, self.reward_scale = problem.reward_min, reward_scale(problem)
        self.successes = np.zeros(problem.n_actions)
        self.failures = np.zeros(problem.n_actions)
        self.odds = np.zeros(problem.n_actions)
        self.until_check = rng.standard_exponential()

    def act(self, user: int, state: int) -> int:
        for action in range(len(self.odds)):  # a Beta draw's odds are a ratio of gamma draws
            self.odds[action] = self.gamma(self.successes[action] + 1) / self.gamma(self.failures[action] + 1)
        return best_action(self.odds, self.rng)

    def observe(self, user: int, state: int, action: int, feedback: int, reward: float, next_state: int) -> None:
        success = 1.0 if self.rng.random() < (reward - self.reward_min) * self.reward_scale else 0.0
        self.successes[action] += success
        self.failures[action] += 1 - success

    def gamma(self, shape: float) -> float:
        """An exact gamma draw for a shape of at least 1, by Marsaglia and Tsang's method.

        That accepts a proposal with chance `exp(-cost)`, and the cost is tiny for a large shape. One exponential draw
        pays a cheap bound on it for proposal after proposal, and the true cost is needed only when that runs out.
        """
        scale = shape - 1 / 3
        spread = 1 / math.sqrt(9 * scale)
        while True:
            t = self.rng.standard_normal() * spread
            if t <= -1:
                continue
            bound = 0.75 * scale * t * t * t * t * (2.0 if t > -0.5 else 1 / (1 + t))
            left = self.until_check
            self.until_check = left - bound if left > bound else self.rng.standard_exponential()
            if left > bound or left > 3 * scale * (t - t * t / 2 + t * t * t / 3 - math.log(1 + t)):
                return scale * (1 + t) * (1 + t) * (1 + t)
