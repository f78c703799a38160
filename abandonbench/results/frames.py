"""Results as pandas data frames."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from abandonbench.engine.record import SCORES, checkpoints
from abandonbench.results.documents import flat_summaries
from abandonbench.results.rows import Row
from abandonbench.results.statistics import margin_of_error


def summary_frame(rows: Sequence[Row]) -> pd.DataFrame:
    return pd.DataFrame(flat_summaries(rows)).astype({"rank": "Int64"})


def runs_frame(rows: Sequence[Row]) -> pd.DataFrame:
    return _stack(rows, lambda row: {"run": np.arange(len(row.records)), **{key: row.records[key] for key in SCORES}})


def curves_frame(rows: Sequence[Row]) -> pd.DataFrame:
    return _stack(rows, lambda row: {"users": checkpoints(row.setting.users), **_regret(row.records["curve"])})


def states_frame(rows: Sequence[Row]) -> pd.DataFrame:
    def columns(row: Row) -> dict[str, Any]:
        regret, decisions = _regret(row.records["regret_by_state"]), row.records["decisions_by_state"].mean(axis=0)
        return {"state": np.arange(row.setting.n_states), **regret, "decisions": decisions}

    return _stack(rows, columns)


def _regret(values: np.ndarray) -> dict[str, np.ndarray]:
    mean, margin = values.mean(axis=0), margin_of_error(values)
    return {"regret": mean, "regret_low": np.maximum(mean - margin, 0), "regret_high": mean + margin}


def _stack(rows: Sequence[Row], columns: Callable[[Row], dict[str, Any]]) -> pd.DataFrame:
    frames = [
        pd.DataFrame({"scenario": row.setting.label, "policy": row.policy, **columns(row)})
        for row in rows
        if not row.error
    ]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["scenario", "policy"])
