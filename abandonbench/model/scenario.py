"""The one model: a population of user types, each a finite absorbing MDP."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from abandonbench.errors import InputError
from abandonbench.model.limits import check_shape
from abandonbench.settings import setting_text

LEFT = 2**31 - 1
"""The next state of a user who has left: far out of any array's range, so that indexing with it fails at once."""

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, kw_only=True)
class Scenario:
    """User types over the same states and actions.

    The four tables broadcast to `[type, state, action, outcome]`. A listed outcome is public even at probability 0:
    it counts among its state's successors and in the range of rewards.
    """

    probability: np.ndarray = field(repr=False)
    feedback: np.ndarray = field(repr=False)
    reward: np.ndarray = field(repr=False)
    next_state: np.ndarray = field(repr=False)
    shares: np.ndarray = field(default_factory=lambda: np.ones(1), repr=False)
    start: int = -1
    arrivals: Literal["overlapping", "sequential"] = "overlapping"
    shuffle_actions: bool = False
    users: int = 2000
    runs: int = 30
    name: str = "custom"
    version: int = 1
    description: str = ""
    source: str = ""
    family: Literal["patience", "episodes", "general"] = "general"
    type_names: Sequence[str] = ()
    action_names: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Only those that the user changed."""

    def __post_init__(self) -> None:
        shape = np.shape(self.probability)
        if len(shape) != 4:
            raise InputError(f"probability must be [type, state, action, outcome], not of shape {shape}")
        check_shape(*shape)
        shares = _table("shares", self.shares, shape[:1], float)
        if not (shares > 0).all():
            raise InputError("every share must be above 0")
        if not isinstance(self.start, int | np.integer):
            raise InputError(f"start must be the number of one state, not {self.start!r}")
        tidy = {
            "probability": _table("probability", self.probability, shape, float),
            "feedback": _table("feedback", self.feedback, shape, np.int8),
            "reward": _table("reward", self.reward, shape, float),
            "next_state": _table("next_state", self.next_state, shape, np.int32),
            # Left alone when whole already, so that a copy keeps the same bits.
            "shares": shares if abs(shares.sum() - 1) < 1e-12 else shares / shares.sum(),
            "start": shape[1] - 1 if self.start == -1 else int(self.start),
            "type_names": _names("type", self.type_names, shape[0]),
            "action_names": _names("action", self.action_names, shape[2]),
        }
        for name, value in tidy.items():
            object.__setattr__(self, name, value)
        self._check_outcomes()
        self._check_everyone_leaves()

    @classmethod
    def from_arrays(cls, transition: ArrayLike, reward: ArrayLike, **options: Any) -> "Scenario":
        """Any absorbing MDP: `transition[type, state, action, next]` and `reward[type, state, action]`.

        A row's missing mass is the chance of leaving. The reward is paid whatever happens next, and there is no
        feedback. With one type, its axis may be left out. `options` are the other fields, such as `shares` or `start`.
        """
        moves = _table("transition", transition, None, float)
        moves = moves[None] if moves.ndim == 3 else moves
        if moves.ndim != 4 or moves.shape[1] != moves.shape[3]:
            raise InputError(f"transition must be [type, state, action, next], not of shape {moves.shape}")
        rewards = _table("reward", reward, None, float)
        if rewards.ndim not in (0, 3, np.ndim(transition) - 1):  # fewer axes could mean several things
            raise InputError(f"reward must be [type, state, action] or one number, not of shape {rewards.shape}")
        check_shape(moves.shape[0], moves.shape[1], moves.shape[2], 1)
        leaving = 1 - moves.sum(axis=-1, keepdims=True)
        # Rows typed or stored in single precision miss 1 by rounding alone, which is no way to leave.
        rounding = 1e-6 if getattr(transition, "dtype", None) == np.float32 else 1e-12
        whole = np.abs(leaving) < rounding
        moves, leaving = moves / np.where(whole, 1 - leaving, 1), np.where(whole, 0, np.maximum(leaving, 0))
        reachable = (moves != 0).any(axis=(0, 2))
        columns = np.argsort(~reachable, axis=1, kind="stable")[:, : reachable.sum(axis=1).max()]
        targets = np.where(np.take_along_axis(reachable, columns, axis=1), columns, LEFT)
        return cls(
            probability=np.concatenate([np.take_along_axis(moves, columns[None, :, None], -1), leaving], axis=-1),
            feedback=np.zeros(1),
            reward=_table("reward", rewards, moves.shape[:3], float)[..., None],
            next_state=np.pad(targets, ((0, 0), (0, 1)), constant_values=LEFT)[:, None],
            **options,
        )

    @property
    def n_types(self) -> int:
        return self.probability.shape[0]

    @property
    def n_states(self) -> int:
        return self.probability.shape[1]

    @property
    def n_actions(self) -> int:
        return self.probability.shape[2]

    @property
    def label(self) -> str:
        """The name, with the settings that the user changed."""
        return " ".join([self.name, *(setting_text(key, value) for key, value in self.settings.items())])

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        return min(0.0, float(self.reward.min())), max(0.0, float(self.reward.max()))

    @cached_property
    def mean_reward(self) -> np.ndarray:
        """`[type, state, action]`."""
        return (self.probability * self.reward).sum(axis=-1)

    @cached_property
    def leaving(self) -> np.ndarray:
        """The chance of leaving, `[type, state, action]`."""
        return (self.probability * (self.next_state == LEFT)).sum(axis=-1)

    @cached_property
    def successors(self) -> tuple[np.ndarray, ...]:
        """For each state, the states that can follow it, in ascending order."""
        listed = (np.unique(self.next_state[:, state]) for state in range(self.n_states))
        return tuple(states[states != LEFT].astype(np.int64) for states in listed)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that a run's numbers depend on, blind to last bits, which differ between platforms."""
        digest = hashlib.sha256(
            repr((self.probability.shape, self.start, self.arrivals, self.shuffle_actions)).encode()
        )
        for table in (self.probability, self.feedback, self.reward, self.next_state, self.shares):
            mantissa, exponent = np.frexp(table.astype(float))
            digest.update((np.ldexp(mantissa.round(12), exponent) + 0.0).astype("<f8").tobytes())
        return digest.hexdigest()[:16]

    def _place(self, cell: np.ndarray) -> str:
        return f"type '{self.type_names[cell[0]]}', state {cell[1]}, action '{self.action_names[cell[2]]}'"

    def _check_outcomes(self) -> None:
        stray = (self.next_state != LEFT) & ((self.next_state < 0) | (self.next_state >= self.n_states))
        for wrong, cause in (
            (self.probability < 0, "a probability is below 0"),
            (self.probability.sum(axis=-1) > 1 + _ROUNDING, "the probabilities add up to more than 1"),
            (self.probability.sum(axis=-1) < 1 - _ROUNDING, "the probabilities add up to less than 1"),
            (np.abs(self.reward) > 1e100, "a reward is beyond ±1e100"),
            (np.abs(self.feedback) > 1, "feedback must be 1, -1 or 0"),
            (stray, "a next state does not exist"),
        ):
            if wrong.any():
                raise InputError(f"{self._place(np.argwhere(wrong)[0])}: {cause}")
        if not 0 <= self.start < self.n_states:
            raise InputError(f"start must be a state from 0 to {self.n_states - 1}, not {self.start}")
        if self.arrivals not in ("overlapping", "sequential"):
            raise InputError(f"arrivals must be 'overlapping' or 'sequential', not {self.arrivals!r}")

    def _check_everyone_leaves(self) -> None:
        """Wang's Assumption 1: no set of states may have, in each, an action that surely stays in the set."""
        keeps = self.leaving == 0
        trapped = keeps.any(axis=2)
        while trapped.any():
            cell = np.nonzero(keeps)
            stays = trapped[cell[0][:, None], np.minimum(self.next_state[cell], self.n_states - 1)]
            keeps[cell] = (stays | (self.probability[cell] == 0)).all(axis=1)
            if np.array_equal(trapped, keeps.any(axis=2)):
                kind = int(np.argmax(trapped.any(axis=1)))
                states = np.flatnonzero(trapped[kind])
                moves = [
                    f"'{self.action_names[int(keeps[kind, state].argmax())]}' in state {state}" for state in states
                ]
                raise InputError(
                    f"a user of type '{self.type_names[kind]}' can never leave under action "
                    f"{', '.join(moves[:5])}{' …' * (len(moves) > 5)}. Give one of these a chance of leaving."
                )
            trapped = keeps.any(axis=2)


def _table(name: str, values: ArrayLike, shape: tuple[int, ...] | None, dtype: type) -> np.ndarray:
    """A read-only copy of finite numbers, broadcast to `shape`."""
    try:
        table = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a rectangular array of numbers") from None
    if not np.isfinite(table).all():
        raise InputError(f"{name} is not a finite number at {np.argwhere(~np.isfinite(table))[0].tolist()}")
    try:
        return np.broadcast_to(table.astype(dtype, copy=False), table.shape if shape is None else shape)
    except ValueError:
        raise InputError(f"{name} has shape {table.shape}, which does not fit {shape}") from None


def _names(kind: str, names: Sequence[str], count: int) -> tuple[str, ...]:
    texts = tuple(map(str, names if len(names) else range(count)))
    if len(texts) != count:
        raise InputError(f"there are {len(texts)} {kind} names for {count} {kind}s")
    if len(set(texts)) != count:
        raise InputError(f"two {kind}s are called '{next(text for text in texts if texts.count(text) > 1)}'")
    return texts
