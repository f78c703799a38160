"""Latent types of user, learned by expectation-maximisation, and the test of whether they are real."""

import math

import numpy as np

from abandonbench.policies.seats import zero
from abandonbench.policies.steward.history import History
from abandonbench.policies.steward.model import Model
from abandonbench.policies.steward.tally import EVERYBODY, FIRST_TYPE, N_FEEDBACKS, POSITIVE, SILENT

_MOST_USERS = 2**16
"""Beliefs are kept about this many of the latest users."""
_PRIOR_USERS = 5.0
_PROOF = 50.0
"""The odds at which the types count as real."""
_DRAWN = 0.35
"""This part of a user's history goes to one type drawn from the belief, or types that start alike would stay alike."""


class Mixture:
    """`belief[row(user), type]` is the posterior over a user's type."""

    def __init__(self, model: Model, n_users: int, rng: np.random.Generator) -> None:
        self.model, self.tally, self.rng = model, model.tally, rng
        self.n_types = max(0, len(self.tally.outcomes) - FIRST_TYPE)
        self.history = History(n_users)
        self.shares = np.ones(self.n_types) / max(self.n_types, 1)
        self.belief = np.zeros((min(n_users, _MOST_USERS), self.n_types))
        n_outcomes = self.tally.outcomes[EVERYBODY].size
        # By outcome and type: the likelihood over that under everybody's model. A reward adds `slope * reward - cost`
        # to its logarithm.
        self.ratio = np.ones((n_outcomes, self.n_types))
        self.log_ratio = np.zeros(self.ratio.shape)
        self.slope, self.cost = np.zeros((2, n_outcomes // self.tally.n_moves, self.n_types))
        self.rewards_tell = False
        self.counts = np.zeros(self.ratio.shape)
        self.rewards = np.zeros(self.slope.shape)
        self.weights = np.zeros(self.belief.shape)
        self.mean_reward = np.zeros(self.n_types)
        self.odds = 1.0
        """How much better the types have foretold outcomes than everybody's model, since they last did worse."""
        self.proven = False

    def row(self, user: int) -> int:
        return user & (_MOST_USERS - 1)

    def welcome(self, user: int) -> None:
        for kind in range(self.n_types):
            self.belief[self.row(user), kind] = self.shares[kind]

    def observe(self, user: int, outcome: int, reward: float) -> None:
        self.history.add(user, outcome, reward)
        belief, ratio = self.belief[self.row(user)], self.ratio[outcome]
        if self.rewards_tell:
            paid = outcome // self.tally.n_moves
            for kind in range(len(belief)):
                belief[kind] *= math.exp(min(max(self.slope[paid, kind] * reward - self.cost[paid, kind], -20.0), 20.0))
        total = 0.0
        for kind in range(len(belief)):
            belief[kind] *= ratio[kind]
            total += belief[kind]
        scale = 1 / total
        for kind in range(len(belief)):
            belief[kind] = belief[kind] * scale + 1e-30
        self.odds = min(max(self.odds * total, 1.0), 1e100)

    def refit(self) -> None:
        self.proven |= self.odds >= _PROOF
        self.assign()
        self.model.fit_types()
        self.tabulate()
        self.infer()

    def assign(self) -> None:
        """Share each user's history out among the types' layers, by the beliefs."""
        history, tally, n_users = self.history, self.tally, min(self.tally.arrived, len(self.belief))
        per_user = 1 / (n_users + _PRIOR_USERS * self.n_types)
        for kind in range(self.n_types):
            self.shares[kind] = _PRIOR_USERS * per_user
        for row in range(n_users):
            draw = self.rng.random()
            for kind in range(self.n_types):
                belief = self.belief[row, kind]
                self.weights[row, kind] = (1 - _DRAWN) * belief + (_DRAWN if 0 <= draw < belief else 0.0)
                self.shares[kind] += belief * per_user
                draw -= belief
        zero(self.counts)
        zero(self.rewards)
        for entry in range(len(history)):
            if history.user[entry] >= self.tally.arrived - n_users:
                weights, outcome = self.weights[self.row(int(history.user[entry]))], history.outcome[entry]
                add_multiple(self.counts[outcome], weights, history.count[entry])
                if self.model.varies[tally.reward_question(outcome // tally.n_moves % N_FEEDBACKS)]:
                    add_multiple(self.rewards[outcome // tally.n_moves], weights, history.reward[entry])
        self.restore_forgotten()
        for kind in range(self.n_types):
            outcomes, rewards = tally.outcomes[FIRST_TYPE + kind].ravel(), tally.rewards[FIRST_TYPE + kind].ravel()
            for outcome in range(len(outcomes)):
                outcomes[outcome] = self.counts[outcome, kind]
            for paid in range(len(rewards)):
                rewards[paid] = self.rewards[paid, kind]

    def restore_forgotten(self) -> None:
        """Share out what the history has dropped as it shares the rest, or the types would unlearn old mistakes."""
        seen, paid_total = self.tally.outcomes[EVERYBODY].ravel(), self.tally.rewards[EVERYBODY].ravel()
        n_moves = self.tally.n_moves
        for paid in range(len(paid_total)):
            times = 0.0
            for outcome in range(paid * n_moves, (paid + 1) * n_moves):
                times += seen[outcome]
            for kind in range(self.n_types if times > 0 else 0):
                kept = self.shares[kind]
                for outcome in range(paid * n_moves, (paid + 1) * n_moves):
                    kept += self.counts[outcome, kind]
                usual = self.shares[kind] * paid_total[paid] / times
                self.mean_reward[kind] = (self.rewards[paid, kind] + usual) / kept
            for outcome in range(paid * n_moves, (paid + 1) * n_moves):
                kept = 0.0
                for kind in range(self.n_types):
                    kept += self.counts[outcome, kind]
                for kind in range(self.n_types if seen[outcome] - kept > 0.5 else 0):
                    added = (seen[outcome] - kept) * (self.counts[outcome, kind] + self.shares[kind]) / (kept + 1)
                    self.counts[outcome, kind] += added
                    self.rewards[paid, kind] += added * self.mean_reward[kind]

    def tabulate(self) -> None:
        """Fill the tables of likelihoods from the model."""
        tally, model = self.tally, self.model
        n_actions = tally.visits.shape[2]
        for paid in range(len(self.slope)):
            cell, feedback = divmod(paid, N_FEEDBACKS)
            state, action = divmod(cell, n_actions)
            question = tally.reward_question(feedback)
            if tally.asked[EVERYBODY, question, state, action] == 0:
                continue
            self.rewards_tell |= bool(model.personal[question])
            for kind in range(self.n_types):
                reach = self.relative(kind, SILENT, state, action, feedback == SILENT)
                if feedback != SILENT:
                    reach *= self.relative(kind, POSITIVE, state, action, feedback == POSITIVE)
                for move in range(tally.n_successors[state] + 1):
                    ratio, outcome = reach, paid * tally.n_moves + move
                    if move < tally.n_successors[state]:
                        ratio *= self.relative(kind, tally.question(feedback, move), state, action, True)
                        reach *= self.relative(kind, tally.question(feedback, move), state, action, False)
                    if tally.outcomes[EVERYBODY, state, action, feedback, move] > 0:
                        self.ratio[outcome, kind] = min(max(ratio, 1e-9), 1e9)
                        self.log_ratio[outcome, kind] = math.log(self.ratio[outcome, kind])
                if model.personal[question]:
                    usual = model.mean[EVERYBODY, question, state, action]
                    mean = model.mean[FIRST_TYPE + kind, question, state, action]
                    self.slope[paid, kind] = (mean - usual) / model.noise[question]
                    self.cost[paid, kind] = self.slope[paid, kind] * (mean + usual) / 2

    def relative(self, kind: int, question: int, state: int, action: int, yes: bool) -> float:
        """The chance of this answer from this type, over that from everybody."""
        if not self.model.personal[question]:
            return 1.0
        chance = self.model.mean[FIRST_TYPE + kind, question, state, action]
        usual = self.model.mean[EVERYBODY, question, state, action]
        return chance / usual if yes else (1 - chance) / (1 - usual)

    def infer(self) -> None:
        """Recompute every belief from the user's history."""
        history, n_users = self.history, min(self.tally.arrived, len(self.belief))
        zero(self.belief[:n_users])
        for entry in range(len(history)):
            if history.user[entry] >= self.tally.arrived - n_users:
                logs, outcome = self.belief[self.row(int(history.user[entry]))], history.outcome[entry]
                add_multiple(logs, self.log_ratio[outcome], history.count[entry])
                if self.rewards_tell:
                    add_multiple(logs, self.slope[outcome // self.tally.n_moves], history.reward[entry])
                    add_multiple(logs, self.cost[outcome // self.tally.n_moves], -history.count[entry])
        for row in range(n_users):
            belief, largest, total = self.belief[row], -math.inf, 0.0
            for kind in range(self.n_types):
                largest = max(largest, belief[kind])
            for kind in range(self.n_types):
                belief[kind] = self.shares[kind] * math.exp(max(belief[kind] - largest, -60.0))
                total += belief[kind]
            for kind in range(self.n_types):
                belief[kind] /= total


def add_multiple(total: np.ndarray, row: np.ndarray, times: float) -> None:
    for each in range(len(total)):
        total[each] += times * row[each]
