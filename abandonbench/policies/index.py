"""Index policies: UCB and KL-UCB, and Yang's ULCB and KL-ULCB, which explore only while the user is engaged.

An index policy rarely changes its mind. After computing every index we prove for how long the leader must stay ahead,
and until that *lease* runs out a decision costs three comparisons. The choice is always the definition's.
"""

import math

import numpy as np

from abandonbench.policies.base import Policy, Problem, best_action, check_range, reward_scale
from abandonbench.policies.kl import kl_lower, kl_upper

_ROUNDING = 1e-10


class IndexPolicy(Policy):
    """Plays the action with the highest confidence bound, an upper or a lower one by `direction[state]`."""

    compiled = True

    def __init__(
        self, problem: Problem, rng: np.random.Generator, c: float, per_user: bool, direction: np.ndarray
    ) -> None:
        check_range("c", c, 0)
        self.rng = rng
        self.c = float(c)
        self.reward_min, self.reward_scale = problem.reward_min, reward_scale(problem)
        self.stride = problem.n_actions if per_user else 0
        self.pulls = np.zeros(problem.n_actions * (problem.n_users if per_user else 1), dtype=np.int64)
        self.total = np.zeros(len(self.pulls))
        self.observations = 0
        self.indices = np.zeros(problem.n_actions)
        # States with the same direction share a lease.
        self.directions, stance = np.unique(direction, return_inverse=True)
        self.stance = stance.astype(np.uint32)
        self.leader = np.zeros(len(self.directions), dtype=np.uint32)
        self.rival_pulls = np.zeros(len(self.directions), dtype=np.int64)
        self.expiry = np.full(len(self.directions), -1)
        self.least_mean = np.zeros(len(self.directions))

    def act(self, user: int, state: int) -> int:
        stance = self.stance[state]
        leader = self.leader[stance]
        pulls = self.pulls[leader]
        if (
            pulls <= self.expiry[stance]
            and self.observations - pulls == self.rival_pulls[stance]
            and self.total[leader] >= self.least_mean[stance] * pulls
        ):
            return leader
        return self.choose(user * self.stride, stance)

    def observe(self, user: int, state: int, action: int, feedback: int, reward: float, next_state: int) -> None:
        cell = np.uint64(user * self.stride + action)  # unsigned, to skip the test for a negative index
        self.total[cell] += (reward - self.reward_min) * self.reward_scale
        self.pulls[cell] += 1
        self.observations += 1

    def log_weight(self, direction: float) -> float:
        """What multiplies `log t` in the exploration budget."""
        return 1.0

    def index(self, mean: float, radius: float, direction: float) -> float:
        """The bound, with `radius` the budget over the pulls. Its distance from the mean must be concave in that."""
        return mean + direction * math.sqrt(radius / 2)

    def choose(self, first: int, stance: int) -> int:
        direction, indices = self.directions[stance], self.indices
        t = 1
        for action in range(len(indices)):
            t += self.pulls[first + action]
        log_t = math.log(t)
        budget = self.log_weight(direction) * log_t + self.c * math.log(max(1.0, log_t))
        for action in range(len(indices)):
            pulls = self.pulls[first + action]
            if pulls == 0:
                indices[action] = math.inf
            else:
                indices[action] = self.index(self.total[first + action] / pulls, budget / pulls, direction)
        leader = best_action(indices, self.rng)
        if self.stride == 0 and self.pulls[leader] > 0 and budget > 0:
            growth = (self.log_weight(direction) + self.c / max(1.0, log_t)) / (t * budget)
            self.lease(stance, leader, budget, growth)
        return leader

    def lease(self, stance: int, leader: int, budget: float, growth: float) -> None:
        """The leader keeps its place while no rival is observed, for some more pulls, above some mean.

        `growth` bounds the budget's relative rise per observation. By concavity, no bound moves away from or towards
        its mean faster, relatively, than its radius changes.
        """
        direction, pulls = self.directions[stance], self.pulls[leader]
        runner_up, rival_width = -2.0 - abs(self.indices[leader]), 0.0
        for action in range(len(self.indices)):
            if action != leader:
                runner_up = max(runner_up, self.indices[action])
                rival_width = max(rival_width, self.indices[action] - self.total[action] / self.pulls[action])
        margin = self.indices[leader] - runner_up
        if margin <= 0:
            return
        mean = self.total[leader] / pulls
        least_mean = max(0.0, mean - 0.3 * margin)
        worst = self.index(least_mean, budget / pulls, direction)
        if direction > 0:  # rivals' bounds rise with time, and the leader's shrinks with its pulls
            closing = rival_width * growth + (worst - least_mean) / pulls
        else:  # rivals' bounds only fall, and so does the leader's
            closing = (least_mean - worst) * growth
        more = min((worst - runner_up - _ROUNDING) / max(closing, 1e-18), float(pulls))
        self.leader[stance] = leader
        self.rival_pulls[stance] = self.observations - pulls
        self.expiry[stance] = pulls + int(max(more, 0.0))
        self.least_mean[stance] = least_mean


class KLIndexPolicy(IndexPolicy):
    def log_weight(self, direction: float) -> float:
        return abs(direction)

    def index(self, mean: float, radius: float, direction: float) -> float:
        return kl_upper(mean, radius) if direction > 0 else kl_lower(mean, radius)


class UCB(IndexPolicy):
    """Upper confidence bounds, blind to the state."""

    def __init__(self, problem: Problem, rng: np.random.Generator, c: float = 4.0, per_user: bool = False) -> None:
        super().__init__(problem, rng, c, per_user, np.ones(problem.n_states))


class ULCB(IndexPolicy):
    """Upper confidence bounds while the user is engaged, lower ones otherwise (Yang)."""

    def __init__(
        self,
        problem: Problem,
        rng: np.random.Generator,
        c: float = 4.0,
        graded: bool = False,
        reverse: bool = False,
        per_user: bool = False,
    ) -> None:
        engagement = np.arange(problem.n_states) / (problem.n_states - 1) if problem.n_states > 1 else np.ones(1)
        direction = 2 * engagement - 1 if graded else np.where(engagement >= 0.75, 1.0, -1.0)
        super().__init__(problem, rng, c, per_user, -direction if reverse else direction)


class KLUCB(KLIndexPolicy, UCB):
    """UCB with the tighter bounds of the Bernoulli divergence."""


class KLULCB(KLIndexPolicy, ULCB):
    """ULCB with the tighter bounds of the Bernoulli divergence (Yang)."""
