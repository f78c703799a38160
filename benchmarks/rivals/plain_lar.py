"""LAR written plainly in numba: dense tables, a scan for neighbours, and every sweep over every pair."""

import numba
import numpy as np

NEIGHBOURS, SWEEPS, EPSILON = 30, 100, 0.01


@numba.njit
def nearest(user, arrived, q):
    found, distances, count = np.zeros(NEIGHBOURS, np.int64), np.full(NEIGHBOURS, np.inf), 0
    for other in range(arrived - 1, -1, -1):
        distance = max(abs(q[user, 0] - q[other, 0]), abs(q[user, 1] - q[other, 1]), abs(q[user, 2] - q[other, 2]))
        if other != user and distance < distances[-1]:
            place = min(count, NEIGHBOURS - 1)
            while place > 0 and distances[place - 1] > distance:
                found[place], distances[place] = found[place - 1], distances[place - 1]
                place -= 1
            found[place], distances[place], count = other, distance, min(count + 1, NEIGHBOURS)
    return found[:count]


@numba.njit
def worth(model, values, state, action):
    up, down = values[min(state + 1, len(values) - 1)], values[max(state - 1, 0)]
    return model[state, action, 3] + model[state, action, 0] * up + model[state, action, 1] * down


@numba.njit
def choose(user, state, arrived, q, history, values, rng):
    _, n_states, n_actions, _ = history.shape
    model = np.zeros((n_states, n_actions, 4))
    for other in nearest(user, arrived, q):
        pooled, theirs = model.ravel(), history[other].ravel()
        for cell in range(len(pooled)):
            pooled[cell] += theirs[cell]
    for s in range(n_states):
        for a in range(n_actions):
            visits = max(model[s, a, 0] + model[s, a, 1] + model[s, a, 2], 1.0)
            for column in range(4):
                model[s, a, column] /= visits
    new = np.zeros(n_states)
    for _ in range(SWEEPS):
        for s in range(n_states):
            best = -np.inf
            for a in range(n_actions):
                best = max(best, worth(model, values, s, a))
            new[s] = best
        for s in range(n_states):
            values[s] = new[s]
    if rng.random() < EPSILON:
        return rng.integers(0, n_actions)
    options = np.array([worth(model, values, state, a) for a in range(n_actions)])
    best_actions = np.flatnonzero(options == options.max())
    return best_actions[rng.integers(0, len(best_actions))]


@numba.njit
def play(probability, reward, gaps, types, labels, rng):
    """One run on a patience scenario whose outcomes are up, down and leaving. Return its regret and decisions."""
    n_users, (_, n_states, n_actions, _) = len(types), probability.shape
    history = np.zeros((n_users, n_states, n_actions, 4))  # three counts and the total reward
    q, values = np.full((n_users, 3), 0.5), np.zeros((n_users, n_states))
    q[:, 2] = 0
    states, active = np.full(n_users, n_states - 1), [0]
    regret, decisions, slot = 0.0, 0, 0
    while active:
        actions = [choose(user, states[user], min(slot, n_users), q, history, values[user], rng) for user in active]
        staying = []
        for seat, user in enumerate(active):
            state, action = states[user], actions[seat]
            cell, draw = (types[user], state, labels[action]), rng.random()
            outcome = int(draw >= probability[cell][0]) + int(draw >= 1 - probability[cell][2])
            history[user, state, action, outcome] += 1
            history[user, state, action, 3] += reward[cell][outcome]
            if state == n_states - 1 and action == 0:
                q[user] = history[user, state, 0, :3] / history[user, state, 0, :3].sum()
            regret, decisions = regret + gaps[cell], decisions + 1
            if outcome < 2:
                states[user] = min(state + 1, n_states - 1) if outcome == 0 else max(state - 1, 0)
                staying.append(user)
        slot += 1
        active = staying
        if slot < n_users:
            active.append(slot)
    return regret, decisions
