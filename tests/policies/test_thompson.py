import numpy as np
import pytest
from scipy import stats

from abandonbench import LEFT, Problem, Scenario
from abandonbench.policies.thompson import Thompson


def thompson(rewards):
    scenario = Scenario.from_arrays(np.zeros((1, len(rewards), 1)), [rewards])
    return Thompson(Problem.of(scenario, 1), np.random.default_rng(0))


@pytest.mark.parametrize("shape", [1.0, 2.0, 7.0, 1e6])
def test_gamma_draws_are_exact_and_independent(shape):
    policy = thompson([1.0])
    draws = np.array([policy.gamma(shape) for _ in range(60_000)])
    assert stats.kstest(draws, stats.gamma(shape).cdf).pvalue > 0.001
    assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 0.015


def test_an_arm_is_played_as_often_as_its_posterior_is_the_best():
    policy, seen = thompson([0.0, 1.0, 1.0]), np.array([[6, 3], [2, 2], [0, 0]])
    for action, (wins, losses) in enumerate(seen):
        for reward in [1.0] * wins + [0.0] * losses:
            policy.observe(0, 0, action, 0, reward, LEFT)
    best = np.random.default_rng(1).beta(*(seen.T + 1), (200_000, 3)).argmax(axis=1)
    played = [policy.act(0, 0) for _ in range(20_000)]
    assert np.bincount(played) / len(played) == pytest.approx(np.bincount(best) / len(best), abs=0.012)


def test_a_reward_inside_the_range_is_a_success_with_its_scaled_chance():
    policy = thompson([-2.0, 6.0])
    for _ in range(10_000):
        policy.observe(0, 0, 1, 0, 0.0, LEFT)
    assert policy.successes[1] + policy.failures[1] == 10_000
    assert policy.successes[1] / 10_000 == pytest.approx(0.25, abs=0.015)
