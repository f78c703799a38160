"""What the intervals allow us to say."""

from typing import Literal

from abandonbench.data.fitting.findings import Findings
from abandonbench.data.fitting.rules import LEAST_COVER
from abandonbench.data.fitting.uplift import OPTIMAL
from abandonbench.results.statistics import Estimate

Answer = Literal["matters", "does not matter", "cannot tell", "not examined"]

SLIGHT = 0.02
"""A share of reward that is not worth a more complex policy."""
WIDEST_TYPE_MARGIN = 0.2
_FEWEST_LEFT_FOR_NO = 200
_SURPRISING_REPEATS = 0.1
_LADDER = ("best_fixed", "best_fixed_per_type", "best_by_state", OPTIMAL)


def state_worth(findings: Findings) -> Estimate | None:
    """What a rule by state adds, relative to a fixed action, when both know the type."""
    return findings.worth("share", OPTIMAL, "best_fixed_per_type")


def type_worth(findings: Findings) -> Estimate | None:
    """What a rule per type adds, relative to one for all, when both know the state."""
    return findings.worth("share", OPTIMAL, "best_by_state")


def about_state(findings: Findings) -> Answer:
    if findings.states is None:
        return "cannot tell"
    if findings.options.states == 1:
        return "not examined"
    if not state_predicts(findings):
        return "does not matter" if findings.users_left >= _FEWEST_LEFT_FOR_NO else "cannot tell"
    return _answer(findings, "best_fixed_per_type")


def about_type(findings: Findings) -> Answer:
    return _answer(findings, "best_by_state") if findings.scenario.n_types > 1 else "not examined"


def state_predicts(findings: Findings) -> bool:
    return findings.states is not None and findings.states.gain.low > 1e-9


def recommended(findings: Findings) -> str | None:
    """The simplest rule that surely beats the logged practice, unless a richer one surely beats that by over 1%."""
    choice = "logged"
    for name in _LADDER:
        needs_state = name in ("best_by_state", OPTIMAL)
        gains = [findings.worth("gain", name, simpler) for simpler in ("logged", choice)]
        reward = findings.worth("reward", choice)
        enough = SLIGHT / 2 * abs(reward.mean) if reward else 0
        if all(gain and gain.low > 0 and gain.mean > enough for gain in gains) and (
            state_predicts(findings) or not needs_state
        ):
            choice = name
    return None if choice == "logged" else choice


def type_value(findings: Findings, rule: str, kind: int) -> Estimate | None:
    """None where the data does not pin it down."""
    value = findings.worth("type", rule, kind)
    return value if value and value.margin <= WIDEST_TYPE_MARGIN * abs(value.mean) else None


def looks_random(findings: Findings) -> bool:
    seen, expected = findings.repeats
    return abs(seen - expected) <= _SURPRISING_REPEATS + 2 / max(findings.rows_used - findings.users, 1) ** 0.5


def _answer(findings: Findings, simpler: str) -> Answer:
    gain, reward = findings.worth("gain", OPTIMAL, simpler), findings.worth("reward", simpler)
    if gain is None or reward is None:
        return "cannot tell"
    if gain.high < SLIGHT * abs(reward.mean):
        return "does not matter" if findings.varied_share >= LEAST_COVER else "cannot tell"
    return "matters" if gain.low > 0 else "cannot tell"
