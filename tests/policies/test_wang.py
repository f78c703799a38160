from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache, partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import follow_definition, play, random_mdp

from abandonbench import LEFT, Problem, load_scenario
from abandonbench.policies.base import asks_for_compiling
from abandonbench.policies.wang import (
    ARTDP,
    LAR,
    Estimator,
    Framework,
    OneBackup,
    Planner,
    SimilarUsers,
    ValueIteration,
)


class Definition:
    """Keeps each user's totals and values."""

    def __init__(self, problem, **parameters):
        self.problem, size = problem, (problem.n_states, problem.n_actions)
        vars(self).update(parameters)
        self.moves = defaultdict(lambda: np.zeros((*size, problem.n_states + 1), dtype=int))
        self.rewards = defaultdict(lambda: np.zeros(size))
        self.value = defaultdict(lambda: np.zeros(problem.n_states))
        self.arrived = set()

    def observe(self, user, state, action, feedback, reward, next_state):
        self.moves[user][state, action, -1 if next_state == LEFT else next_state] += 1
        self.rewards[user][state, action] += reward
        self.arrived.add(user)

    def model(self, pool):
        moves = sum((self.moves[user] for user in pool), 0 * self.moves[0])
        visits = np.maximum(moves.sum(axis=-1), 1)
        return sum(self.rewards[user] for user in pool) / visits, moves[..., :-1] / visits[..., None]


@cache
def distance(mine, theirs):
    return max(abs(Fraction(a, sum(mine)) - Fraction(b, sum(theirs))) for a, b in zip(mine, theirs, strict=True))


class PlainLAR(Definition):
    neighbours, sweeps, own = 30, 100, False

    def probe_counts(self, user):
        counts, start = self.moves[user][self.problem.start, 0], self.problem.start
        even = [int(state in self.problem.successors[start]) for state in range(len(counts))]
        return tuple(counts.tolist() if counts.any() else even)

    def values(self, user, state):
        mine = self.probe_counts(user)
        others = sorted(self.arrived - {user}, key=lambda other: (distance(mine, self.probe_counts(other)), -other))
        reward, transition = self.model(others[: self.neighbours] + [user] * self.own)
        for _ in range(self.sweeps):
            self.value[user] = (reward + transition @ self.value[user]).max(axis=1)
        return (reward + transition @ self.value[user])[state]


class PlainARTDP(Definition):
    shared = False

    def values(self, user, state):
        reward, transition = self.model(self.arrived if self.shared else [user])
        self.value[user][state] = (reward + transition @ self.value[user])[state].max()
        return (reward + transition @ self.value[user])[state]


SCENARIOS = {
    "overlapping": (load_scenario("synthetic", actions=3), 45),
    "sequential": (load_scenario("maba-soft"), 100),
    "dense, with negative rewards": (random_mdp(2, states=4, actions=2, least_reward=-1, start=1)[0], 130),
}


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize(
    ("policy", "definition", "parameters"),
    [
        (LAR, PlainLAR, {}),
        (LAR, PlainLAR, {"neighbours": 4, "sweeps": 7}),
        (LAR, PlainLAR, {"neighbours": 1, "sweeps": 2, "own": True}),
        (ARTDP, PlainARTDP, {}),
        (ARTDP, PlainARTDP, {"shared": True}),
    ],
)
def test_every_choice_is_the_definitions(scenario, policy, definition, parameters):
    model, users = SCENARIOS[scenario]
    ours = partial(policy, epsilon=0, **parameters)
    assert follow_definition(model, ours, partial(definition, **parameters), users, meddling=0.3) > 300


@given(st.integers(0, 10**6), st.integers(1, 120))
def test_the_shortcut_gives_the_values_of_plain_ones(seed, sweeps):
    rng = np.random.default_rng(seed)
    problem = Problem.of(load_scenario("synthetic", states=4, actions=6), 1)
    planner, values = ValueIteration(problem, sweeps), np.zeros(4)
    for _ in range(4):
        counts = rng.poisson(rng.choice([0.3, 3, 30]) * np.array([1, 2, 0.1]), (4, 6, 3)).astype(float)
        visits = counts.sum(axis=-1)
        rewards = visits * rng.uniform(-1, 2, (4, 6))
        for _ in range(sweeps + 1):
            following = (counts[..., :2] * values[problem.successors.table][:, None]).sum(axis=-1)
            last, worth = values, (rewards + following) / np.maximum(visits, 1)
            values = worth.max(axis=1)
        values = last
        assert planner.action_values(0, 3, (visits, rewards, counts[..., :2])) == pytest.approx(worth[3], rel=1e-10)


def test_epsilon_is_the_chance_of_a_random_action():
    learner = ARTDP(Problem.of(load_scenario("synthetic"), 1), np.random.default_rng(0), epsilon=0.2)
    learner.observe(0, 5, 2, 1, 12.0, 4)
    counts = Counter(learner.act(0, 5) for _ in range(4000))
    assert [counts[action] for action in range(4)] == pytest.approx([200, 200, 3400, 200], abs=80)


class Myopic(Planner):
    def __init__(self, problem):
        pass

    def action_values(self, user, state, estimate):
        visits, rewards, _ = estimate
        return rewards[state] / np.maximum(visits[state], 1)


class Fond(Estimator):
    """Believes that only the last action pays."""

    compiled = True

    def __init__(self, problem):
        self.visits = np.ones((problem.n_states, problem.n_actions))
        self.rewards = self.visits * (np.arange(problem.n_actions) == problem.n_actions - 1)
        self.moves = np.zeros((*self.visits.shape, problem.successors.table.shape[1]))

    def observe(self, user, state, action, feedback, reward, next_state):
        pass

    def estimate(self, user):
        return self.visits, self.rewards, self.moves


def test_a_plain_python_planner_replaces_lars_alone():
    scenario, mine = load_scenario("synthetic"), partial(Framework, estimator=SimilarUsers, planner=Myopic)
    assert not asks_for_compiling(mine(Problem.of(scenario, 1), np.random.default_rng(0)))
    assert play(scenario, mine, 40)["regret"] == play(scenario, "lar:sweeps=0", 40, interpreted=True)["regret"]


def test_a_compiled_estimator_replaces_artdps_alone():
    scenario, mine = load_scenario("synthetic"), partial(Framework, estimator=Fond, planner=OneBackup, epsilon=0)
    assert asks_for_compiling(mine(Problem.of(scenario, 1), np.random.default_rng(0)))
    assert play(scenario, mine, 50)["regret"] == play(scenario, "static:action=3", 50)["regret"]


@pytest.mark.parametrize("scenario", ["overlapping", "sequential"])
def test_compiled_lar_replaces_neighbours_as_interpreted_lar_does(scenario):
    model, users = SCENARIOS[scenario]
    compiled, interpreted = (
        play(model, "lar:neighbours=5,sweeps=9,epsilon=0.2", users, 2, interpreted=way) for way in (False, True)
    )
    assert np.array_equal(compiled["curve"], interpreted["curve"])
