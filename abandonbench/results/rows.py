"""One policy's runs on one scenario, and the standings of several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from abandonbench.engine.job import Cell
from abandonbench.model.bounds import Slopes, asymptotic_slopes
from abandonbench.model.reference_lines import ReferenceLines, reference_lines
from abandonbench.model.scenario import Scenario
from abandonbench.results.statistics import Estimate, estimate, ranks


@dataclass(frozen=True)
class Setting:
    """What results keep of a scenario and a job's size."""

    name: str
    label: str
    version: int
    settings: Mapping[str, Any]
    fingerprint: str
    users: int
    runs: int
    seed: int
    n_states: int
    negative_rewards: bool
    metric: str
    """What leads the table and decides the ranks: `reward_ratio` or `regret`."""
    lines: ReferenceLines | None
    slopes: Slopes | None

    @classmethod
    def of(cls, scenario: Scenario, users: int, runs: int, seed: int) -> "Setting":
        lines = reference_lines(scenario)
        return cls(
            name=scenario.name,
            label=scenario.label,
            version=scenario.version,
            settings=dict(scenario.settings),
            fingerprint=scenario.fingerprint,
            users=int(users),
            runs=int(runs),
            seed=int(seed),
            n_states=scenario.n_states,
            negative_rewards=scenario.reward_range[0] < 0,
            metric="regret" if lines is None or scenario.family == "episodes" else "reward_ratio",
            lines=lines,
            slopes=asymptotic_slopes(scenario),
        )


@dataclass(frozen=True, eq=False)
class Row:
    setting: Setting
    policy: str
    records: np.ndarray = field(repr=False)
    """One record per run; none if the policy failed."""
    reference: bool = False
    error: str = ""

    def has(self, metric: str) -> bool:
        """A leaderboard entry keeps only some of a record's fields."""
        return metric in (self.records.dtype.names or ())

    def estimate(self, metric: str) -> Estimate:
        """Gaps can sum to more than the optimum in a run, but a mean beyond what is possible is noise."""
        result = estimate(self.records[metric] if self.has(metric) else np.empty(0))
        if metric == "reward_ratio":
            return result.clipped(-np.inf if self.setting.negative_rewards else 0, 1)
        never_negative = metric == "regret" or not self.setting.negative_rewards
        return result.clipped(0, np.inf) if never_negative else result

    @property
    def scores(self) -> np.ndarray:
        """Per run, higher being better."""
        return -self.records["regret"] if self.setting.metric == "regret" else self.records["reward_ratio"]


@dataclass(frozen=True)
class Standings:
    """The rows of one setting from best to worst, failed ones last, each with its rank or None."""

    setting: Setting
    ranked: Sequence[tuple[int | None, Row]]

    @property
    def finished(self) -> list[Row]:
        return [row for _, row in self.ranked if not row.error]


def rows_of(cells: Sequence[Cell]) -> list[Row]:
    sizes = dict.fromkeys((cell.scenario, cell.n_users, cell.runs, cell.seed) for cell in cells)
    settings = {size: Setting.of(*size) for size in sizes}
    return [
        Row(
            settings[each.scenario, each.n_users, each.runs, each.seed],
            each.policy.label,
            each.table(),
            each.policy.reference,
            each.error,
        )
        for each in cells
    ]


def standings(rows: Sequence[Row]) -> list[Standings]:
    groups: dict[int, list[Row]] = {}
    for row in rows:
        groups.setdefault(id(row.setting), []).append(row)
    return [_rank(group) for group in groups.values()]


def rank_of(rows: Sequence[Row]) -> dict[Row, int | None]:
    return {row: rank for table in standings(rows) for rank, row in table.ranked}


def _rank(rows: list[Row]) -> Standings:
    ordered = sorted(rows, key=lambda row: np.inf if row.error else -row.scores.mean())
    rivals = [row for row in ordered if not row.reference and len(row.records) > 1]
    rank = dict(zip(rivals, ranks(np.array([row.scores for row in rivals])), strict=True))
    return Standings(rows[0].setting, [(rank.get(row), row) for row in ordered])
