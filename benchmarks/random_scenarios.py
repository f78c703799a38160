"""Randomly drawn scenarios in six families. The first two suit steward's assumptions, and the others break them."""

from typing import Any

import numpy as np
from scipy.special import expit

from abandonbench.model.families import episode_scenario, patience_scenario
from abandonbench.model.scenario import Scenario


def _patience(rng: np.random.Generator, n_types: int, taste: float, scramble: float, **options: Any) -> Scenario:
    """Logits add up over type, state and action, plus noise of size `scramble` in every cell."""
    n_states, n_actions = rng.integers(3, 13), rng.integers(2, 11)
    annoyance = np.linspace(1, 0, n_states)[:, None]
    boldness = rng.random(n_actions)
    negative = rng.normal(-1, 0.5) + rng.uniform(0, 2) * boldness + rng.normal(0, 0.7) * annoyance
    negative = negative + taste * rng.normal(size=(n_types, 1, n_actions))
    leave = rng.uniform(-5, -3) + rng.uniform(1, 4) * annoyance + rng.uniform(0, 1) * boldness
    leave = leave + rng.uniform(0, 0.8) * rng.normal(size=(n_types, 1, 1))
    pay = 1 + rng.uniform(0, 4) * boldness
    return patience_scenario(
        p_negative=expit(negative + scramble * rng.normal(size=(n_states, n_actions))),
        p_leave=expit(leave + scramble * rng.normal(size=(n_states, n_actions))).clip(0.002),
        reward_positive=pay,
        reward_negative=rng.uniform(0, 0.6) * pay,
        shares=rng.dirichlet(np.full(n_types, 4.0)),
        **options,
    )


def additive(rng: np.random.Generator, **options: Any) -> Scenario:
    """Patience models with a few types."""
    return _patience(rng, int(rng.integers(1, 7)), rng.uniform(0, 1), 0.0, **options)


def episodes(rng: np.random.Generator, **options: Any) -> Scenario:
    """Yang's model with any arms and any chances of leaving."""
    means, leave = rng.uniform(0.05, 0.95, rng.integers(2, 11)), np.sort(rng.uniform(0.01, 0.8, 4))[::-1]
    return episode_scenario(means, np.array([[0, 1], [0, 1]]), leave.reshape(2, 2), arrivals="sequential", **options)


def scrambled(rng: np.random.Generator, **options: Any) -> Scenario:
    """An action's effect in one state says little about the next."""
    return _patience(rng, int(rng.integers(1, 4)), rng.uniform(0, 0.5), rng.uniform(0.7, 1.5), **options)


def individuals(rng: np.random.Generator, **options: Any) -> Scenario:
    """Far more types than steward keeps, each with tastes of its own."""
    return _patience(rng, 100, rng.uniform(0.5, 1.5), 0.0, **options)


def unordered(rng: np.random.Generator, **options: Any) -> Scenario:
    """Any MDP: no feedback, no order of states, some rewards below 0, and types with nothing in common."""
    n_states = rng.integers(3, 16)
    cells = (rng.integers(1, 4), n_states, rng.integers(2, 7))
    moves = rng.dirichlet(np.full(n_states, rng.choice([0.1, 1.0])), cells)
    stay = 1 - rng.uniform(0.01, rng.uniform(0.05, 0.4), cells)
    return Scenario.from_arrays(moves * stay[..., None], rng.uniform(-0.3, 1, cells), **options)


def river(rng: np.random.Generator, **options: Any) -> Scenario:
    """A small reward at the start, and a large one that only a long run of the right actions reaches."""
    n_states, n_actions = rng.integers(4, 10), rng.integers(2, 4)
    states, upstream = np.arange(n_states), rng.integers(n_actions, size=n_states)
    moves, reward = np.zeros((n_states, n_actions, n_states)), np.zeros((n_states, n_actions))
    moves[states, :, np.maximum(states - 1, 0)] = 1
    headway = rng.uniform(0.5, 0.9)
    moves[states, upstream] *= 0.1
    moves[states, upstream, states] += 0.9 - headway
    moves[states, upstream, np.minimum(states + 1, n_states - 1)] += headway
    reward[0], reward[0, upstream[0]], reward[-1, upstream[-1]] = 0.05, 0, 1
    return Scenario.from_arrays(moves * (1 - rng.uniform(0.01, 0.04)), reward, start=0, **options)


FAMILIES = (additive, episodes, scrambled, individuals, unordered, river)


def draw(seed: int, count: int = 30) -> list[Scenario]:
    """`count` scenarios of 2,000 users, from each family in turn."""
    families = (FAMILIES[number % len(FAMILIES)] for number in range(count))
    return [
        family(np.random.default_rng([seed, number]), name=f"{family.__name__}-{number}", shuffle_actions=True)
        for number, family in enumerate(families)
    ]
