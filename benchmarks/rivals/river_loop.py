"""river's UCB on `maba`, in a bare Python loop. With delta = 0.5 its index is that of `ucb:c=0`."""

import random

from river import bandit


def play(means, gaps, episodes, seed):
    """One run's regret and decisions. `gaps` is [state][arm]."""
    policy, draw, arms = bandit.UCB(delta=0.5, seed=seed), random.Random(seed).random, list(range(len(means)))
    regret = decisions = 0
    for _ in range(episodes):
        state = present = 1
        while present:
            arm = policy.pull(arms)
            reward = int(draw() < means[arm])
            policy.update(arm, reward)
            regret, decisions = regret + gaps[state][arm], decisions + 1
            state, present = reward, state or reward
    return regret, decisions
