"""What steward expects of each question before any data, and how the data changes that."""

import math

import numpy as np

from abandonbench.policies.steward.tally import FIRST_TYPE, POSITIVE, SILENT, Tally
from abandonbench.policies.steward.variances import ACTION, CELL, GRID, LEVEL, N_KINDS, TREND, Variances

REWARD_UNIT = 0.05
"""A scaled reward's prior variances, over a logit's."""
_USUAL = (9.0, 2.0, 2.0, 1.0, 1.0)
"""Of the level, trend, action, state and cell effects on a logit."""
_USUAL_FOR_TYPES = (0.4, 0.1, 0.45, 0.01, 0.01)
_AFTER_FEEDBACK = 0.1
"""Given the feedback, the action is expected to matter this much less to where the user goes."""
_HEREDITY, _LEAST_HEREDITY = 0.3, 0.002
_LEAST_APPEAL = 0.2
"""The least variance of the actions' effects on the feedback."""
_EARLY_USERS, _LEAST_FOR_TYPES = 800, 0.01
_NO_EFFECT = 1.0
"""The prior weight on a doubtful kind of effect being absent. The rest of the prior weighs about 1.4."""
_WARINESS = 2.5


class Priors:
    """Variances by `[layer, question, kind]`, with one layer for all types.

    Estimates use `variance`, which falls to almost 0 for effects that the data does not show. Exploration uses `wary`,
    which stays up for as long as such effects are still plausible.
    """

    def __init__(self, tally: Tally, share: bool) -> None:
        self.tally, self.share = tally, share
        self.usual = np.repeat(np.array([_USUAL, _USUAL, _USUAL_FOR_TYPES])[:, None], tally.n_questions, axis=1)
        for question in range(tally.n_questions):
            if tally.is_reward(question):
                self.usual[:, question] *= REWARD_UNIT
            elif tally.feedback_of(question) >= POSITIVE:
                self.usual[:, question, [ACTION, CELL]] *= _AFTER_FEEDBACK
        self.variance, self.wary = self.usual.copy(), self.usual.copy()

    def learn(self, layer: int, question: int, evidence: Variances, state_variation: float) -> None:
        # Where users move on without feedback, nothing suggests that an action does the same in every state.
        structured = self.share and self.tally.feedback_of(question) != SILENT
        # Actions differ in their appeal and their reward. Whether they drive users away directly is an open question.
        actions_matter = question == POSITIVE or self.tally.is_reward(question)
        for kind in range(LEVEL if layer == FIRST_TYPE else TREND, N_KINDS):
            usual, least = self.usual[layer, question, kind], self.least(layer, question, kind)
            if kind == CELL and structured and layer != FIRST_TYPE:
                # Where the state matters little, it is unlikely to matter to one action alone.
                usual = min(usual, _LEAST_HEREDITY * usual + _HEREDITY * state_variation)
            doubtful = structured and (kind == CELL or (kind == ACTION and not actions_matter))
            likely, wary = evidence.estimate(kind, usual, _NO_EFFECT if doubtful else 0.0)
            # The evidence rests on the old variance, so a full step can swing between extremes.
            halfway = (math.sqrt(likely) + math.sqrt(self.variance[layer, question, kind])) / 2
            likely = max(halfway * halfway, least)
            if not self.share and LEVEL < kind < CELL:
                likely = wary = GRID[0] * evidence.unit
            self.variance[layer, question, kind] = likely
            self.wary[layer, question, kind] = max(_WARINESS * wary, likely)

    def least(self, layer: int, question: int, kind: int) -> float:
        if layer != FIRST_TYPE:
            return _LEAST_APPEAL if kind == ACTION and question == POSITIVE else 0.0
        # Types that are held close together never part, so at first they are given room whatever the evidence.
        room = _EARLY_USERS / (_EARLY_USERS + self.tally.arrived) if question == POSITIVE or kind == LEVEL else 0.0
        return self.usual[layer, question, kind] * (_LEAST_FOR_TYPES + room)
