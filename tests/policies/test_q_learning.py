from collections import defaultdict
from functools import partial

import numpy as np
import pytest
from support import follow_definition, random_mdp

from abandonbench import LEFT, Problem, load_scenario
from abandonbench.policies.q_learning import QLearning


class Definition:
    """With step 1/N, a Q-value is the mean of its targets."""

    def __init__(self, problem):
        self.actions, self.targets = range(problem.n_actions), defaultdict(list)

    def values(self, user, state):
        return [np.mean(self.targets[state, action] or 0) for action in self.actions]

    def observe(self, user, state, action, feedback, reward, next_state):
        self.targets[state, action].append(reward + (0 if next_state == LEFT else max(self.values(user, next_state))))


@pytest.mark.parametrize("scenario", [load_scenario("synthetic"), random_mdp(0, actions=3, least_reward=-2)[0]])
def test_greedy_choices_follow_the_definition(scenario):
    assert follow_definition(scenario, partial(QLearning, epsilon=0), Definition, users=80, meddling=0.3) > 200


def test_one_choice_in_ten_is_uniform():
    policy = QLearning(Problem.of(load_scenario("synthetic"), 1), np.random.default_rng(0))
    policy.observe(0, 5, 2, 1, 12.0, LEFT)
    shares = np.bincount([policy.act(0, 5) for _ in range(20_000)]) / 20_000
    assert shares == pytest.approx([0.025, 0.025, 0.925, 0.025], abs=0.006)
