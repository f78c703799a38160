"""Policies by name: built-ins, installed plugins, `mine.py:Mine`, and factories from Python."""

import contextlib
import hashlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from abandonbench import plugins
from abandonbench.errors import InputError, describe, unknown
from abandonbench.policies.base import is_built_in
from abandonbench.policies.references import Reference
from abandonbench.settings import (
    keyword_defaults,
    match_settings,
    parse_settings,
    setting_text,
    split_commas,
)

ENTRY_POINTS = "abandonbench.policies"
BUILT_IN = {
    "lar": "wang.instances:LAR",
    "artdp": "wang.instances:ARTDP",
    "ucb": "index:UCB",
    "kl-ucb": "index:KLUCB",
    "ulcb": "index:ULCB",
    "kl-ulcb": "index:KLULCB",
    "thompson": "thompson:Thompson",
    "psrl": "psrl:PSRL",
    "q-learning": "q_learning:QLearning",
    "steward": "steward.policy:Steward",
    "static": "references:Static",
    "round-robin": "simple:RoundRobin",
    "random": "simple:Random",
    "oracle": "references:Oracle",
}
ALIASES = {"rr": "round-robin"}
OURS, FROM_PYTHON = "built in", "Python"

Factory = Callable[..., Any]


@dataclass(frozen=True)
class PolicySpec:
    """A policy with its parameters, or the reason why it could not be loaded."""

    label: str
    """As the user typed it."""
    name: str
    origin: str
    factory: Factory | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    registered: bool = False
    error: str = ""
    source: bytes | None = field(default=None, repr=False)
    """For `mine.py:Mine`, the file as it was loaded."""

    @property
    def built_in(self) -> bool:
        """Whether all of its code is ours, so that its stored runs cannot be stale."""
        plain = all(isinstance(value, bool | int | float | str | None) for value in self.parameters.values())
        return is_built_in(self.factory) and plain

    @property
    def reference(self) -> bool:
        return inspect.isclass(self.factory) and issubclass(self.factory, Reference)

    @property
    def description(self) -> str:
        return plugins.first_line(self.factory) if self.factory else ""

    @property
    def defaults(self) -> dict[str, Any]:
        return keyword_defaults(self.factory, self._given_by_engine) if self.factory else {}

    @property
    def changed_parameters(self) -> dict[str, Any]:
        defaults = self.defaults
        return {key: value for key, value in sorted(self.parameters.items()) if repr(value) != repr(defaults.get(key))}

    @property
    def _given_by_engine(self) -> int:
        return 1 if self.reference else 2

    def with_parameters(self, parameters: Mapping[str, Any], replacing: bool = False) -> "PolicySpec":
        if self.factory is None:
            return self
        try:
            typed = self.origin != FROM_PYTHON
            given = parameters if replacing else {**self.parameters, **parameters}
            matched = match_settings("parameter", given, self.factory, self._given_by_engine, typed)
        except InputError as error:
            raise InputError(f"{self.label}: {error}") from None
        return replace(self, parameters=matched)

    def source_hash(self) -> str:
        return hashlib.sha256(b"\0".join(self.sources())).hexdigest()[:16]

    def sources(self) -> list[bytes]:
        """The files of the class and its bases, with a file's helper modules or the rest of a policy's own package."""
        factory = getattr(self.factory, "func", self.factory)
        parts = inspect.getmro(factory) if inspect.isclass(factory) else [factory]
        modules = [sys.modules.get(getattr(part, "__module__", "")) for part in parts]
        if self.source is not None:
            modules += plugins.NEIGHBOURS.modules(Path(self.origin).parent).values()
        files = {Path(name) for module in modules if (name := getattr(module, "__file__", None))}
        if modules[0] and modules[0].__package__ not in (None, "", "abandonbench.policies"):
            files |= set(Path(modules[0].__file__ or "").parent.rglob("*.py"))
        if not is_built_in(factory):
            files = {path for path in files if not path.is_relative_to(Path(__file__).parent)}
        sources = {path.read_bytes() for path in files if path.is_file()} | {self.source or b""}
        return sorted(source.replace(b"\r\n", b"\n") for source in sources if source)


PolicyLike = str | Factory | PolicySpec


def registered_names() -> list[str]:
    """A plugin cannot take a built-in's name."""
    return [*BUILT_IN, *sorted(set(plugins.installed(ENTRY_POINTS)) - set(BUILT_IN) - set(ALIASES))]


def registered_policies() -> list[PolicySpec]:
    return [registered_policy(name) for name in registered_names()]


def default_policies() -> list[PolicySpec]:
    """Every registered learner and the non-learners. A plugin that needs parameters cannot run unasked."""
    specs = [spec for spec in registered_policies() if spec.name != "oracle"]
    return [spec for spec in specs if inspect.Parameter.empty not in spec.defaults.values()]


def registered_policy(typed: str) -> PolicySpec:
    """Look a name up among the built-ins and entry points. This never reads a path."""
    name = typed.strip().lower()
    name = ALIASES.get(name, name)
    if name in BUILT_IN:
        factory = pkgutil.resolve_name(f"abandonbench.policies.{BUILT_IN[name]}")
        return PolicySpec(typed, name, OURS, factory, registered=True)
    point = plugins.installed(ENTRY_POINTS).get(name)
    if point is None:
        raise InputError(unknown("policy", typed, registered_names()))
    return _loaded(PolicySpec(typed, name, plugins.origin_of(point), registered=True), point.load)


def resolve_policy(policy: PolicyLike, label: str | None = None) -> PolicySpec:
    """A SPEC such as `ulcb:c=0` or `mine.py:Mine:alpha=2`, a class, or any `factory(problem, rng)`."""
    if isinstance(policy, PolicySpec):
        return replace(policy, label=label or policy.label)
    if isinstance(policy, str):
        spec, typed = _resolve_text(policy)
        try:
            parameters = parse_settings(split_commas(typed))
        except InputError as error:
            raise InputError(f"{policy}: {error}") from None
        return replace(spec, label=label or policy).with_parameters(parameters)
    if not callable(policy):
        raise InputError(f"a policy is a name, a class or a factory, not {policy!r}. Pass the class, not an instance.")
    factory, keywords = (
        (policy.func, policy.keywords) if isinstance(policy, partial) and not policy.args else (policy, {})
    )
    name = getattr(factory, "__name__", type(factory).__name__)
    shown = ",".join(setting_text(key, value) for key, value in keywords.items())
    label = label or f"{name}:{shown}".removesuffix(":")
    return PolicySpec(label, name, FROM_PYTHON, factory).with_parameters(keywords)


def load_from_source(spec: PolicySpec) -> Any:
    return plugins.member(plugins.run_file(Path(spec.origin), spec.source), spec.name)


def _resolve_text(text: str) -> tuple[PolicySpec, str]:
    if parts := plugins.split_file_spec(text):
        path, name, typed = parts
        spec = PolicySpec(text, name, str(path.resolve()), source=path.read_bytes())
        return _loaded(spec, partial(load_from_source, spec)), typed
    name, _, typed = text.partition(":")
    return registered_policy(name), typed


def _loaded(spec: PolicySpec, load: Callable[[], Any]) -> PolicySpec:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            factory = load()
        inspect.signature(factory)
    except (Exception, SystemExit) as error:
        if isinstance(error, InputError) and not spec.registered:
            raise
        return replace(spec, error=f"failed to load: {describe(error)}")
    return replace(spec, factory=factory)
