"""What each question's answer is likely to be: for everybody, and for each type as a departure from that."""

import math

import numpy as np

from abandonbench.policies.steward.effects import CELL, LEVEL, N_KINDS, TREND, Effects
from abandonbench.policies.steward.tally import EVERYBODY, FIRST_TYPE, POSITIVE, SILENT, TYPICAL, Tally

_LARGEST_LOGIT = 25.0
_LARGEST_VARIANCE = 25.0


class Model:
    """Tables by `[layer, question, state, action]`. A *score* is a chance's logit, or a scaled reward less 1/2."""

    # Prior variances of the level, trend, action, state and cell effects on a logit.
    prior = (9.0, 1.0, 1.0, 0.5, 0.3)
    type_prior = (0.3, 0.1, 0.3, 0.03, 0.03)
    reward_units = 0.05
    """A reward's prior variances, over a logit's."""
    prior_weight = 1.0
    heredity = 0.3
    least_cell_variance = 0.002
    silent_cell_variance = 1.0
    type_floor = 0.03
    taste_floor = 0.05
    type_certainty = 0.3
    after_feedback = 0.1

    def __init__(self, tally: Tally, share: bool) -> None:
        self.tally = tally
        self.share = share
        n_layers, n_questions, n_states, n_actions = shape = tally.asked.shape
        self.fitter = Effects(n_states, n_actions)
        self.effects = np.zeros((n_layers, n_questions, len(self.fitter.kind)))
        self.score = np.zeros(shape)
        self.mean = np.zeros(shape)
        self.mean[EVERYBODY] = 0.5
        self.shared = np.zeros(shape)
        self.own = np.zeros(shape)
        self.noise = np.ones(n_questions)
        self.varies = np.zeros(n_questions, dtype=np.bool_)
        """Whether some cell has given two different answers. Until then there is nothing for types to differ in."""
        self.personal = np.zeros(n_questions, dtype=np.bool_)
        """Whether the types' layers have been fitted."""
        self.expected = np.array(
            [[self.prior_of(each, of_types) for each in range(n_questions)] for of_types in (0, 0, 1)]
        )
        self.variance = self.expected.copy()

    def prior_of(self, question: int, of_types: int) -> np.ndarray:
        variance = np.array(self.type_prior if of_types else self.prior)
        feedback = self.tally.feedback_of(question)
        if self.tally.is_reward(question):
            variance *= self.reward_units
        elif feedback >= POSITIVE:
            variance[[2, 4]] *= self.after_feedback
        if feedback == SILENT and not of_types:
            variance[CELL] *= self.silent_cell_variance / self.prior[CELL]
        return variance

    def is_asked(self, question: int) -> bool:
        feedback = self.tally.feedback_of(question)
        return feedback < 0 or self.tally.heard[feedback]

    def layer_for(self, layer: int, question: int) -> int:
        return layer if self.personal[question] else EVERYBODY

    def fit_everybody(self) -> None:
        """One Newton step for each question, and one update of its variances."""
        self.tally.count_answers(EVERYBODY)
        for question in range(self.tally.n_questions):
            if self.is_asked(question):
                scatter, freedom = self.tally.scatter(question)
                self.varies[question] = scatter > 0
                self.noise[question] = (scatter + self.reward_units) / (freedom + 1)
                self.fit_layers(EVERYBODY, TYPICAL, question)

    def fit_types(self) -> None:
        """The same for the typical user given the types' effects, and then for the types."""
        n_layers = len(self.score)
        for layer in range(FIRST_TYPE, n_layers):
            self.tally.count_answers(layer)
        for question in range(self.tally.n_questions):
            if self.varies[question]:
                if not self.personal[question]:
                    self.start_types(question)
                self.centre(question)
                self.fit_layers(TYPICAL, FIRST_TYPE, question)
                self.fit_layers(FIRST_TYPE, n_layers, question)

    def start_types(self, question: int) -> None:
        self.personal[question] = True
        for layer in range(TYPICAL, len(self.score)):
            for state in range(self.score.shape[2]):
                for action in range(self.score.shape[3]):
                    self.score[layer, question, state, action] = self.score[EVERYBODY, question, state, action]
                    self.mean[layer, question, state, action] = self.mean[EVERYBODY, question, state, action]

    def centre(self, question: int) -> None:
        """Hand what the types' effects have in common to the typical user. Fitting by turns would take long to."""
        n_layers = len(self.score)
        for each in range(self.effects.shape[2]):
            kind, total = self.fitter.kind[each], 0.0
            for layer in range(FIRST_TYPE, n_layers):
                total += self.effects[layer, question, each]
            ratio = self.variance[FIRST_TYPE, question, kind] / self.variance[TYPICAL, question, kind]
            common = (total - ratio * self.effects[TYPICAL, question, each]) / (n_layers - FIRST_TYPE + ratio)
            self.effects[TYPICAL, question, each] += common
            for layer in range(FIRST_TYPE, n_layers):
                self.effects[layer, question, each] -= common

    def fit_layers(self, first: int, last: int, question: int) -> None:
        fitter, is_reward = self.fitter, self.tally.is_reward(question)
        fitter.certainty = self.type_certainty if first == FIRST_TYPE else 1.0
        fitter.squares.fill(0.0)
        fitter.freedom.fill(0.0)
        for layer in range(first, last):
            if layer == TYPICAL:
                self.pool_types(question)
            else:
                self.linearise(layer, question)
            fitter.fit(self.effects[layer, question], self.variance[first, question])
            for state in range(self.score.shape[2]):
                for action in range(self.score.shape[3]):
                    score = fitter.fitted[state, action] + self.base(layer, question, state, action)
                    self.score[layer, question, state, action] = score
                    self.mean[layer, question, state, action] = answer(score, is_reward)
                    self.shared[layer, question, state, action] = fitter.shared[state, action]
                    self.own[layer, question, state, action] = fitter.own[state, action]
        self.learn_variances(first, question)

    def base(self, layer: int, question: int, state: int, action: int) -> float:
        return self.score[TYPICAL, question, state, action] if layer >= FIRST_TYPE else 0.0

    def reading(self, layer: int, question: int, state: int, action: int, is_reward: bool) -> tuple[float, float]:
        """A cell's answers as one Gaussian reading of its score: the precision, and the value."""
        count, guess = self.tally.asked[layer, question, state, action], self.mean[layer, question, state, action]
        if count < 1e-9:
            return 0.0, 0.0
        score = self.score[layer, question, state, action]
        surprise = self.tally.total[layer, question, state, action] - count * guess
        if is_reward:
            return count / self.noise[question], score + surprise / count
        # The floor keeps a Newton step from overshooting, and leaves its fixed point alone.
        weight = max(count * guess * (1 - guess), abs(surprise) / 2)
        return weight, score + surprise / weight

    def linearise(self, layer: int, question: int) -> None:
        is_reward = self.tally.is_reward(question)
        for state in range(self.score.shape[2]):
            for action in range(self.score.shape[3]):
                weight, value = self.reading(layer, question, state, action, is_reward)
                self.fitter.weight[state, action] = weight
                self.fitter.target[state, action] = value - self.base(layer, question, state, action)

    def pool_types(self, question: int) -> None:
        """Each type's readings, less its own effects, are readings of the typical user."""
        fitter, is_reward = self.fitter, self.tally.is_reward(question)
        for state in range(self.score.shape[2]):
            for action in range(self.score.shape[3]):
                precision = total = 0.0
                for layer in range(FIRST_TYPE, len(self.score)):
                    weight, value = self.reading(layer, question, state, action, is_reward)
                    weight /= 1 + weight * self.variance[FIRST_TYPE, question, CELL]
                    precision += weight
                    total += weight * (value - fitter.of_cell(self.effects[layer, question], state, action))
                fitter.weight[state, action] = precision
                fitter.target[state, action] = total / precision if precision > 0 else 0.0

    def learn_variances(self, layer: int, question: int) -> None:
        """MacKay's update, in which the prior counts as a few more effects."""
        variance, expected, of_types = (
            self.variance[layer, question],
            self.expected[layer, question],
            layer == FIRST_TYPE,
        )
        for kind in range(LEVEL if of_types else TREND, N_KINDS):
            prior = expected[kind]
            least = self.least_cell_variance * prior
            if of_types:
                least = prior * (self.taste_floor if question == POSITIVE else self.type_floor)
            if kind == CELL and not of_types and self.tally.feedback_of(question) != SILENT:
                # Where the state matters little, it is unlikely to matter to one action alone.
                prior = min(prior, least + self.heredity * self.fitter.state_variation(self.effects[layer, question]))
            now = variance[kind]
            squares = self.fitter.squares[kind] + self.prior_weight * now
            learned = squares / (self.fitter.freedom[kind] + 2 * self.prior_weight * now / (now + prior))
            variance[kind] = min(max(learned, least), _LARGEST_VARIANCE)


def answer(score: float, is_reward: bool) -> float:
    """The mean answer that a score stands for."""
    if is_reward:
        return score + 0.5
    return 1 / (1 + math.exp(-min(max(score, -_LARGEST_LOGIT), _LARGEST_LOGIT)))
