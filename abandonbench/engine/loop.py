"""The slot loop. It runs as it stands for an ordinary policy, and under numba for a compiled one.

All its state is in flat arrays, so it can return between slots and carry on later.
"""

from typing import Any, NamedTuple

from abandonbench.model.scenario import LEFT

ARRIVED, ACTIVE = range(2)
Flat = Any  # a one-dimensional array; a memoryview of it when interpreted, since that yields plain numbers quickly


class Tables(NamedTuple):
    """A scenario, by cell (type, state, action) and by outcome (cell, column)."""

    n_actions: int
    n_columns: int
    start: int
    overlapping: bool
    gap: Flat
    threshold: Flat
    alias: Flat
    next_state: Flat
    feedback: Flat
    reward: Flat


class Crowd(NamedTuple):
    """One run's users. The active ones fill the first seats, in order of arrival."""

    counters: Flat
    first_cell: Flat
    action_of_label: Flat
    seat_user: Flat
    seat_state: Flat
    seat_label: Flat
    user_regret: Flat
    outcome_count: Flat


def advance(policy: Any, tables: Tables, crowd: Crowd, draws: Flat, trace: Flat) -> int:
    """Play whole slots while uniform `draws` last, one per decision, and return how many were used.

    A `trace` that is not empty receives each decision's user and outcome.
    """
    n_actions, n_columns, start, overlapping, gap, threshold, alias, next_states, feedback, reward = tables
    counters, first_cell, action_of_label, seat_user, seat_state, seat_label, user_regret, outcome_count = crowd
    arrived, active, used = counters[ARRIVED], counters[ACTIVE], 0
    n_users, n_draws, tracing = len(first_cell), len(draws), len(trace) > 0
    while used + active < n_draws:
        if active == 0 or overlapping:
            if arrived < n_users:
                seat_user[active], seat_state[active] = arrived, start
                arrived += 1
                active += 1
            elif active == 0:
                break

        for seat in range(active):
            label = policy.act(int(seat_user[seat]), int(seat_state[seat]))
            if not 0 <= label < n_actions:
                raise IndexError("act returned an invalid action")
            seat_label[seat] = label

        staying = 0
        for seat in range(active):
            user, state, action = int(seat_user[seat]), int(seat_state[seat]), int(seat_label[seat])
            cell = first_cell[user] + state * n_actions + action_of_label[action]
            # Walker's alias method: the whole part picks a column, the fraction between it and its alias.
            scaled = draws[used] * n_columns
            column = int(scaled)
            outcome = cell * n_columns + column
            outcome += alias[outcome] * (scaled - column >= threshold[outcome])
            user_regret[user] += gap[cell]
            outcome_count[outcome] += 1
            if tracing:
                trace[2 * used], trace[2 * used + 1] = user, outcome
            used += 1
            next_state = int(next_states[outcome])
            policy.observe(user, state, action, feedback[outcome], reward[outcome], next_state)
            if next_state != LEFT:
                seat_user[staying], seat_state[staying] = user, next_state
                staying += 1
        active = staying
    counters[ARRIVED], counters[ACTIVE] = arrived, active
    return used
