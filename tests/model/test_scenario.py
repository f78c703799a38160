import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abandonbench import LEFT, InputError, Scenario, inspect, load_scenario


@given(st.integers(0, 10**6))
def test_a_scenario_is_refused_exactly_when_some_rule_keeps_a_user_forever(seed):
    rng = np.random.default_rng(seed)
    weights = rng.random((3, 2, 4)) * (rng.random((3, 2, 4)) < [0.5, 0.5, 0.5, 0.3])
    weights[..., 0] += weights.sum(axis=-1) == 0
    transition = (weights / weights.sum(axis=-1, keepdims=True))[..., :3]
    chains = (transition[np.arange(3), rule] for rule in itertools.product(range(2), repeat=3))
    if max(np.abs(np.linalg.eigvals(chain)).max() for chain in chains) > 1 - 1e-9:
        with pytest.raises(InputError, match="can never leave"):
            Scenario.from_arrays(transition, 1.0)
    else:
        assert np.isfinite(inspect(Scenario.from_arrays(transition, 1.0)).optimum).all()


def test_the_refusal_names_the_type_states_and_actions():
    transition = np.full((2, 2, 2, 2), 0.4)
    transition[1, 0, 1], transition[1, 1, 0] = [0, 1], [1, 0]
    with pytest.raises(InputError, match=r"type 'fan' can never leave under action 'b' in state 0, 'a' in state 1"):
        Scenario.from_arrays(transition, 1.0, type_names=["casual", "fan"], action_names=["a", "b"])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_is_no_way_to_leave(dtype):
    with pytest.raises(InputError, match="can never leave"):
        Scenario.from_arrays(np.full((1, 10, 1, 10), 0.1, dtype), 1.0)


@pytest.mark.parametrize(
    ("transition", "reward", "options", "message"),
    [
        (np.full((1, 2, 1, 2), 0.6), 1, {}, "state 0, action '0': the probabilities add up to more than 1"),
        (np.full((1, 2, 1, 2), -0.1), 1, {}, "below 0"),
        (np.full((1, 2, 1, 2), np.nan), 1, {}, "transition is not a finite number"),
        (np.full((1, 2, 1, 3), 0.1), 1, {}, r"must be \[type, state, action, next\]"),
        (np.full((1, 2, 1, 2), 0.1), [[[1, 2, 3]]], {}, "reward has shape"),
        (np.full((1, 2, 2, 2), 0.1), [0, 5], {}, r"reward must be \[type, state, action\]"),
        (np.full((2, 2, 2, 2), 0.1), np.eye(2), {}, r"reward must be \[type, state, action\]"),
        (np.full((1, 2, 1, 2), 0.1), 1, {"start": [0.5, 0.5]}, "start must be the number of one state"),
        (np.full((1, 2, 1, 2), 0.1), 1, {"start": 2}, "start must be a state from 0 to 1"),
        (np.full((1, 2, 1, 2), 0.1), 1, {"shares": [0]}, "share must be above 0"),
        (np.full((1, 2, 2, 2), 0.1), 1, {"action_names": ["a", "a"]}, "two actions are called 'a'"),
    ],
)
def test_bad_arrays(transition, reward, options, message):
    with pytest.raises(InputError, match=message):
        Scenario.from_arrays(transition, reward, **options)


def test_a_user_who_almost_never_leaves_is_refused():
    with pytest.raises(InputError, match="almost never leaves"):
        inspect("maba", settings={"leave": [1e-17, 0, 0, 0]})


def test_successors_are_structural_and_left_is_out_of_range():
    assert [states.tolist() for states in load_scenario("synthetic", states=3).successors] == [[0, 1], [0, 2], [1, 2]]
    assert [states.tolist() for states in load_scenario("maba").successors] == [[0, 1], [0, 1]]
    with pytest.raises(IndexError):
        np.zeros(5000)[LEFT]
