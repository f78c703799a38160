"""Steward: when to learn, when to plan, and what to play."""

import numpy as np

from abandonbench.model.scenario import LEFT
from abandonbench.policies.base import Policy, Problem, best_action, check_range, reward_scale
from abandonbench.policies.steward.mixture import Mixture, add_multiple
from abandonbench.policies.steward.model import Model
from abandonbench.policies.steward.planner import Planner
from abandonbench.policies.steward.tally import EVERYBODY, FIRST_TYPE, N_FEEDBACKS, NEGATIVE, POSITIVE, SILENT, Tally

_MOST_TYPE_OUTCOMES = 4_000_000


class Steward(Policy):
    """Pools what the data allows, personalises where users differ, and explores where a mistake is cheap."""

    compiled = True

    enough_news = 0.1
    growth = 0.03
    type_growth = 0.04
    idle_growth = 0.2
    allowed_growth = 0.25
    fairness = 1.0
    curiosity = 0.0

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
        self.novelty = np.ones(cells)
        self.weight = np.ones(n_types)
        self.scores, self.bonuses, self.spread = np.zeros((3, problem.n_actions))
        self.news = 0.0
        self.observed = self.departed = self.next_plan = self.next_types = 0

    def act(self, user: int, state: int) -> int:
        if user >= self.mixture.arrived:
            self.mixture.welcome(user)
        if self.observed >= self.next_plan and self.news >= self.enough_news:
            self.learn()
        worth, bonus, scores = self.planner.worth[state], self.planner.bonus[state], self.scores
        if self.mixture.proven:
            scores.fill(0.0)
            self.bonuses.fill(0.0)
            for kind in range(self.mixture.n_types):
                weight = self.mixture.belief[self.mixture.row(user), kind] * self.weight[kind]
                add_multiple(scores, worth[FIRST_TYPE + kind], weight)
                add_multiple(self.bonuses, bonus[FIRST_TYPE + kind], weight)
            for action in range(len(scores)):
                scores[action] += self.bonuses[action] * (self.plays[state, action] < self.allowance[state, action])
        else:
            for action in range(len(scores)):
                allowed = self.plays[state, action] < self.allowance[state, action]
                scores[action] = worth[EVERYBODY, action] + bonus[EVERYBODY, action] * allowed
        action = best_action(scores, self.rng, 1e-12)
        self.plays[state, action] += 1
        return action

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
        self.departed += next_state == LEFT

    def learn(self) -> None:
        mixture, planner = self.mixture, self.planner
        self.model.fit_everybody()
        if mixture.n_types > 0 and self.observed >= self.next_types and mixture.arrived >= 2 * mixture.n_types:
            mixture.refit()
            idle = not mixture.proven and mixture.arrived > 500
            self.next_types = int(self.observed * (1 + (self.idle_growth if idle else self.type_growth)))
        seen = (self.departed + mixture.arrived) / 2
        ahead = (self.n_users - seen) / seen
        if mixture.proven:
            planner.set_hopes(EVERYBODY, ahead)
            least = 1.0
            for kind in range(mixture.n_types):
                planner.plan(FIRST_TYPE + kind, ahead)
                least = min(least, planner.value[FIRST_TYPE + kind])
            for kind in range(mixture.n_types):
                self.weight[kind] = planner.value[FIRST_TYPE + kind] ** -self.fairness if least > 0 else 1.0
            self.next_plan = self.next_types
        else:
            planner.plan(EVERYBODY, ahead)
            self.next_plan = self.observed + 1 + min(self.size, int(self.growth * self.observed))
        self.news = 0.0
        for state in range(self.plays.shape[0]):
            for action in range(self.plays.shape[1]):
                plays = self.plays[state, action]
                self.novelty[state, action] = 1 / (1 + plays)
                self.allowance[state, action] = 1 + plays * (1 + self.allowed_growth)
