import math
from collections import Counter, defaultdict
from functools import partial

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr
from support import follow_definition, random_mdp

from abandonbench import Problem, load_scenario
from abandonbench.model.kl import kl_lower, kl_upper
from abandonbench.policies.index import KLUCB, KLULCB, UCB, ULCB


def kl_root(mean, radius, end):
    """The p furthest from the mean, towards `end`, with kl(mean, p) <= radius."""

    def excess(p):
        return rel_entr(mean, p) + rel_entr(1 - mean, 1 - p) - radius

    nearly = 1 - 1e-16 if end else 1e-300
    return end if mean == end or excess(nearly) <= 0 else brentq(excess, mean, nearly, xtol=1e-14, maxiter=500)


class Definition:
    def __init__(self, problem, kl, by_state, c=4, graded=False, reverse=False, per_user=False):
        vars(self).update(locals())
        self.pulls, self.total = (defaultdict(lambda: np.zeros(problem.n_actions)) for _ in range(2))

    def observe(self, user, state, action, feedback, reward, next_state):
        low, high = self.problem.reward_min, self.problem.reward_max
        self.pulls[user * self.per_user][action] += 1
        self.total[user * self.per_user][action] += (reward - low) / (high - low)

    def values(self, user, state):
        pulls, total = self.pulls[user * self.per_user], self.total[user * self.per_user]
        x = state / (self.problem.n_states - 1) if self.problem.n_states > 1 else 1
        w = (2 * x - 1 if self.graded else 1 if x >= 0.75 else -1) * (-1) ** self.reverse if self.by_state else 1
        log_t = math.log(pulls.sum() + 1)
        extra = self.c * math.log(max(1, log_t))
        if not pulls.all():
            return 1.0 * (pulls == 0)
        if self.kl:
            return [
                kl_root(min(s / n, 1), (abs(w) * log_t + extra) / n, int(w > 0))
                for s, n in zip(total, pulls, strict=True)
            ]
        return total / pulls + w * np.sqrt((log_t + extra) / (2 * pulls))


SCENARIOS = {
    "two arms": (load_scenario("maba"), 30),
    "close arms": (load_scenario("maba-soft", means=[0.52, 0.5, 0.5, 0.1]), 500),
    "overlapping": (load_scenario("synthetic", states=5), 60),
    "negative rewards": (random_mdp(1, states=1, actions=3, least_reward=-2)[0], 200),
}


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize(
    ("policy", "parameters"),
    [
        (UCB, {}),
        (UCB, {"per_user": True}),
        (KLUCB, {"c": 0}),
        (ULCB, {"c": 0}),
        (ULCB, {"graded": True, "reverse": True}),
        (KLULCB, {}),
        (KLULCB, {"graded": True, "c": 0}),
        (KLULCB, {"reverse": True, "per_user": True}),
    ],
)
def test_every_choice_is_the_definitions(scenario, policy, parameters):
    definition = partial(Definition, kl=policy in (KLUCB, KLULCB), by_state=policy in (ULCB, KLULCB), **parameters)
    model, users = SCENARIOS[scenario]
    assert follow_definition(model, partial(policy, **parameters), definition, users) > 500


def test_leases_stay_true_over_a_long_run_and_spare_most_of_the_work():
    computed = []

    class Counting(ULCB):
        def choose(self, first, stance):
            computed.append(stance)
            return super().choose(first, stance)

    decisions = follow_definition(load_scenario("maba"), Counting, partial(Definition, kl=False, by_state=True), 400)
    assert len(computed) < decisions / 4


@pytest.mark.parametrize("mean", [0, 1e-9, 0.001, 0.1, 0.5, 0.51, 0.9, 0.999, 1 - 1e-9, 1])
@pytest.mark.parametrize("radius", [0, 1e-9, 1e-5, 0.01, 0.3, 1, 5, 40, 1e4])
def test_both_kl_bounds_match_a_root_finder(mean, radius):
    assert kl_upper(mean, radius) == pytest.approx(kl_root(mean, radius, 1), abs=1e-10)
    assert kl_lower(mean, radius) == pytest.approx(kl_root(mean, radius, 0), abs=1e-10)


@pytest.mark.parametrize("policy", [UCB, KLUCB, ULCB, KLULCB])
@pytest.mark.parametrize("observed", [0, 1, 5])
def test_equal_arms_tie_uniformly(policy, observed):
    learner = policy(Problem.of(load_scenario("maba", means=[0.5] * 3), 1), np.random.default_rng(0))
    for action in [0, 1, 2] * observed:
        learner.observe(0, 1, action, 1, 1.0, 1)
    counts = Counter(learner.act(0, 1) for _ in range(1500))
    assert [counts[action] for action in range(3)] == pytest.approx([500] * 3, abs=75)
