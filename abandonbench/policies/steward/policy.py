"""Steward: when to learn, when to plan, and what to play."""

import numpy as np

from abandonbench.model.scenario import LEFT
from abandonbench.policies.base import Policy, Problem, best_action, check_range, reward_scale
from abandonbench.policies.seats import zero
from abandonbench.policies.steward.mixture import Mixture, add_multiple
from abandonbench.policies.steward.model import Model
from abandonbench.policies.steward.planner import Planner
from abandonbench.policies.steward.tally import EVERYBODY, FIRST_TYPE, N_FEEDBACKS, NEGATIVE, POSITIVE, SILENT, Tally

_MOST_TYPE_OUTCOMES = 4_000_000
"""A large problem gets fewer types, or none, so that their tables hold at most this many outcomes."""
_ENOUGH_NEWS = 0.1
"""A new plan waits until the cells' relative gains in plays add up to this."""
_PLAN_SPACING = 32
"""It also waits for the data to grow by one part in this many, or by a table's size if that is sooner."""
_TYPES_GROWTH, _IDLE_TYPES_GROWTH, _EAGER_USERS = 1.04, 1.2, 500
"""Types are refitted when the data has grown by this factor: less often if this many users have shown no difference."""
_ALLOWED_GROWTH = 1.25


class Steward(Policy):
    """Pools what the data allows, personalises where users differ, and explores where a mistake is cheap."""

    compiled = True

    def __init__(
        self, problem: Problem, rng: np.random.Generator, types: int = 10, share: bool = True, thrifty: bool = True
    ) -> None:
        check_range("types", types, 1, 100)
        self.rng = rng
        self.successors = problem.successors
        self.n_users = problem.n_users
        self.reward_min, self.reward_scale = problem.reward_min, reward_scale(problem)
        cells = (problem.n_states, problem.n_actions)
        self.size = problem.n_actions * (problem.successors.table.size + problem.n_states)
        n_types = min(int(types), _MOST_TYPE_OUTCOMES // (N_FEEDBACKS * self.size))
        self.tally = Tally(problem, FIRST_TYPE + n_types if n_types > 1 else 1)
        self.model = Model(self.tally, bool(share))
        self.mixture = Mixture(self.model, problem.n_users, rng)
        self.planner = Planner(problem, self.model, bool(thrifty))
        self.plays = np.zeros(cells)
        self.allowance = np.zeros(cells)
        """A cell's bonus holds up to this many plays, so that a stale plan cannot explore for long."""
        self.novelty = np.ones(cells)
        self.weight = np.ones(n_types)
        """One over each type's value, so that every user counts alike."""
        self.scores, self.bonuses = np.zeros((2, problem.n_actions))
        self.news = 0.0
        self.observed = self.departed = self.next_plan = self.next_types = 0

    def act(self, user: int, state: int) -> int:
        if user >= self.tally.arrived:
            self.tally.arrived = user + 1
            self.mixture.welcome(user)
        if self.observed >= self.next_plan and self.news >= _ENOUGH_NEWS:
            self.learn()
        worth, bonus, scores = self.planner.worth[state], self.planner.bonus[state], self.scores
        personal = self.mixture.proven
        if personal:
            self.blend(user, state)
        for action in range(len(scores)):
            extra = self.bonuses[action] if personal else bonus[EVERYBODY, action]
            allowed = self.plays[state, action] < self.allowance[state, action]
            scores[action] = (scores[action] if personal else worth[EVERYBODY, action]) + (extra if allowed else 0.0)
        action = best_action(scores, self.rng, 1e-12)
        self.plays[state, action] += 1
        return action

    def blend(self, user: int, state: int) -> None:
        """Fill `scores` and `bonuses` with the types' own, weighed by the belief about this user."""
        zero(self.scores)
        zero(self.bonuses)
        for kind in range(self.mixture.n_types):
            weight = self.mixture.belief[self.mixture.row(user), kind] * self.weight[kind]
            add_multiple(self.scores, self.planner.worth[state, FIRST_TYPE + kind], weight)
            add_multiple(self.bonuses, self.planner.bonus[state, FIRST_TYPE + kind], weight)

    def observe(self, user: int, state: int, action: int, feedback: int, reward: float, next_state: int) -> None:
        kind = POSITIVE if feedback > 0 else NEGATIVE if feedback < 0 else SILENT
        move = self.successors.column(state, next_state) + 1
        scaled = (reward - self.reward_min) * self.reward_scale
        self.tally.add(state, action, kind, move, scaled)
        if self.mixture.n_types > 0:
            outcome = ((state * len(self.scores) + action) * N_FEEDBACKS + kind) * self.tally.n_moves + move
            self.mixture.observe(user, outcome, scaled)
        self.news += self.novelty[state, action]
        self.observed += 1
        self.departed += 1 if next_state == LEFT else 0

    def learn(self) -> None:
        mixture, planner, arrived = self.mixture, self.planner, self.tally.arrived
        self.model.fit_everybody()
        if mixture.n_types > 0 and self.observed >= self.next_types and arrived >= 2 * mixture.n_types:
            mixture.refit()
            idle = not mixture.proven and arrived > _EAGER_USERS
            self.next_types = int(self.observed * (_IDLE_TYPES_GROWTH if idle else _TYPES_GROWTH))
        seen = (self.departed + arrived) / 2
        ahead, lifetime = (self.n_users - seen) / seen, 1 + self.observed / seen
        if mixture.proven:
            self.plan_types(ahead, lifetime)
            self.next_plan = self.next_types
        else:
            planner.plan(EVERYBODY, ahead, lifetime)
            self.next_plan = self.observed + 1 + min(self.size, self.observed // _PLAN_SPACING)
        self.news = 0.0
        for state in range(self.plays.shape[0]):
            for action in range(self.plays.shape[1]):
                self.novelty[state, action] = 1 / (1 + self.plays[state, action])
                self.allowance[state, action] = 1 + self.plays[state, action] * _ALLOWED_GROWTH

    def plan_types(self, ahead: float, lifetime: float) -> None:
        planner, all_earn = self.planner, True
        planner.set_hopes(EVERYBODY, ahead)
        for kind in range(self.mixture.n_types):
            planner.plan(FIRST_TYPE + kind, ahead, lifetime)
            all_earn = all_earn and planner.value[FIRST_TYPE + kind] > 1e-9
        for kind in range(self.mixture.n_types):
            self.weight[kind] = 1 / planner.value[FIRST_TYPE + kind] if all_earn else 1.0
