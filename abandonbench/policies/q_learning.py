"""Q-learning (Watkins, 1989) as Yang runs it: ε-greedy, step 1/N, no discount."""

import numpy as np

from abandonbench.model.scenario import LEFT
from abandonbench.policies.base import Policy, Problem, best_action, check_range, uniform_index


class QLearning(Policy):
    """ε-greedy Q-learning with one table for all users."""

    compiled = True

    def __init__(self, problem: Problem, rng: np.random.Generator, epsilon: float = 0.1) -> None:
        check_range("epsilon", epsilon, 0, 1)
        self.rng = rng
        self.epsilon = float(epsilon)
        self.worth = np.zeros((problem.n_states, problem.n_actions))
        self.visits = np.zeros_like(self.worth)

    def act(self, user: int, state: int) -> int:
        if self.rng.random() < self.epsilon:
            return uniform_index(self.rng, self.worth.shape[1])
        return best_action(self.worth[state], self.rng)

    def observe(self, user: int, state: int, action: int, feedback: int, reward: float, next_state: int) -> None:
        ahead = 0.0
        if next_state != LEFT:
            ahead = self.worth[next_state, 0]
            for other in range(1, self.worth.shape[1]):
                ahead = max(ahead, self.worth[next_state, other])
        self.visits[state, action] += 1
        self.worth[state, action] += (reward + ahead - self.worth[state, action]) / self.visits[state, action]
