"""NumPy functions as estimators and losses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Estimator:
    """A rule `function(x)`, where x has a draw in each row and the result has x's shape.

    With an unknown variance it is called as `function(x, s)`, s of shape (draws, 1), and with an unknown covariance
    with the sample covariances, of shape (draws, p, p). `continuous` declares that the rule never jumps, which lets
    `minimax` and `estimate` use its SURE.
    """

    function: Callable[..., ArrayLike]
    continuous: bool = False


def _checked(name: str, result: ArrayLike, shape: tuple[int, ...]) -> Array:
    if np.shape(result) != shape or np.iscomplexobj(result):
        raise ValueError(f"`{name}` must return real numbers of shape {shape}, and returned shape {np.shape(result)}")
    return np.asfortranarray(result, dtype=np.float64)


def bind_estimator(name: str, estimator: Estimator) -> Callable[[Array, Array | None], Array]:
    def call(x: Array, scale: Array | None) -> Array:
        shape = x.shape
        if scale is None:
            return _checked(name, estimator.function(x), shape)
        scale = scale if scale.shape[1] == 1 else scale.reshape(*shape, shape[1])
        return _checked(name, estimator.function(x, scale), shape)

    return call


def bind_loss(name: str, loss: Callable[[Array, Array], ArrayLike]) -> Callable[[Array, Array], Array]:
    def call(estimate: Array, theta: Array) -> Array:
        draws = len(estimate)
        return _checked(name, loss(estimate, theta), (draws,)).reshape(draws, 1)

    return call
