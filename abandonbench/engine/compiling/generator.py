"""The common calls on a `np.random.Generator` that numba lacks. Each draws what NumPy draws."""

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic, lower_cast, overload_method, register_model
from numba.np.random.generator_core import NumPyRandomGeneratorTypeModel

_PLAIN = types.NumPyRandomGeneratorType("generator")


class Generator(types.NumPyRandomGeneratorType):
    def __init__(self) -> None:
        super().__init__("generator")
        self.name = "PolicyGenerator"


register_model(Generator)(NumPyRandomGeneratorTypeModel)


@lower_cast(Generator, types.NumPyRandomGeneratorType)
def _same_bits(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return value


@intrinsic
def _plain(typing_context: Any, rng: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.nrt.incref(builder, _PLAIN, arguments[0])
        return arguments[0]

    return _PLAIN(rng), generate


def _absent(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.Omitted | types.NoneType)


# numba wants an implementation's signature to equal its overload's, annotations included.
@overload_method(Generator, "integers", strict=False)
def _integers(rng: Any, low: Any, high: Any = None, size: Any = None) -> Any:
    if _absent(high):
        return lambda rng, low, high=None, size=None: _plain(rng).integers(0, low, size)
    return lambda rng, low, high=None, size=None: _plain(rng).integers(low, high, size)


@overload_method(Generator, "choice", strict=False)
def _choice(rng: Any, a: Any, p: Any = None) -> Any:
    if not isinstance(a, types.Integer):
        return lambda rng, a, p=None: a[rng.choice(len(a), p=p)]
    if _absent(p):
        return lambda rng, a, p=None: rng.integers(a)

    def weighted(rng: Any, a: Any, p: Any = None) -> Any:
        cumulative = np.cumsum(p)
        if len(p) != a or not abs(cumulative[-1] - 1) < 1e-7:
            raise ValueError("p must have one chance per choice, and add up to 1")
        return np.searchsorted(cumulative / cumulative[-1], rng.random(), side="right")

    return weighted


@overload_method(Generator, "dirichlet", strict=False)
def _dirichlet(rng: Any, alpha: Any) -> Any:
    def draw(rng: Any, alpha: Any) -> Any:
        chances = np.zeros(len(alpha))
        if alpha.max() < 0.1:  # gamma draws would underflow, so break a stick
            rest = 1.0
            for index in range(len(alpha) - 1):
                chances[index] = rest * rng.beta(alpha[index], alpha[index + 1 :].sum())
                rest -= chances[index]
            chances[-1] = rest
            return chances
        for index in range(len(alpha)):
            chances[index] = rng.standard_gamma(alpha[index])
        return chances * (1 / chances.sum())

    return draw


def _any_array(*arguments: Any) -> bool:
    return any(isinstance(argument, types.Array) for argument in arguments)


@overload_method(Generator, "beta", strict=False)
def _beta(rng: Any, a: Any, b: Any, size: Any = None) -> Any:
    def each(rng: Any, a: Any, b: Any, size: Any = None) -> Any:
        drawn = np.zeros((a + b).shape)
        first, second = drawn + a, drawn + b
        for place in range(drawn.size):
            drawn.flat[place] = _plain(rng).beta(first.flat[place], second.flat[place])
        return drawn

    return each if _any_array(a, b) and _absent(size) else lambda rng, a, b, size=None: _plain(rng).beta(a, b, size)


@overload_method(Generator, "normal", strict=False)
def _normal(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    if _any_array(loc, scale) and _absent(size):
        return lambda rng, loc=0.0, scale=1.0, size=None: loc + scale * _plain(rng).standard_normal((loc + scale).shape)
    return lambda rng, loc=0.0, scale=1.0, size=None: _plain(rng).normal(loc, scale, size)
