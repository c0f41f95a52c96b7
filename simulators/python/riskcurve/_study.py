"""Turns what a Python user gives into a study."""

import json
import os
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from riskcurve import _native
from riskcurve._functions import Array, Estimator, bind_estimator, bind_loss

PathLike = str | os.PathLike[str]
Study = PathLike | Mapping[str, Any]

LARGE_ARRAY = 10_000


class Options(TypedDict, total=False):
    """What every function that takes a study also takes."""

    set: Mapping[str, Any]
    """Values by dotted key, as `--set` gives them."""
    estimators: Mapping[str, Estimator | Callable[..., ArrayLike]]
    """Rules to add to the study, by name."""
    losses: Mapping[str, Callable[[Array, Array], ArrayLike]]
    """Losses to add: `loss(estimate, theta)` gives one number for each row."""
    plugins: Sequence[PathLike]
    threads: int


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


class _Writer:
    """Writes TOML, and keeps what TOML cannot hold: functions, and large arrays, which are quicker as files."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self.functions: list[tuple[str, str, Callable[..., Any], bool, bool]] = []

    def value(self, value: Any, path: tuple[str, ...]) -> str:
        if isinstance(value, Estimator) or callable(value):
            return self._function(value, path)
        if isinstance(value, Mapping):
            return "{ " + ", ".join(self.assignments(value, path)) + " }"
        if isinstance(value, str | os.PathLike):
            return _quoted(os.fspath(value))
        if hasattr(value, "__array__"):
            return self._array(np.asarray(value), path)
        if isinstance(value, Sequence):
            return "[" + ", ".join(self.value(item, (*path, "")) for item in value) + "]"
        if isinstance(value, int | float):
            return repr(value).lower()
        raise TypeError(f"`{'.'.join(path)}`: a study cannot hold a {type(value).__name__}")

    def assignments(self, table: Mapping[str, Any], path: tuple[str, ...] = ()) -> list[str]:
        return [f"{_quoted(key)} = {self.value(item, (*path, key))}" for key, item in table.items()]

    def _array(self, array: Array, path: tuple[str, ...]) -> str:
        if array.size < LARGE_ARRAY or path[0] == "sweep" or path[-1] == "norm":
            return self.value(array.tolist(), path)
        name = f"array {len(self.arrays) + 1}"
        self.arrays[name] = np.ascontiguousarray(array.reshape(len(array), -1), dtype=np.float64)
        return self.value({"file": name}, path)

    def _function(self, function: Any, path: tuple[str, ...]) -> str:
        if len(path) != 2 or path[0] not in ("estimator", "loss"):
            raise TypeError(f"`{'.'.join(path)}`: only an estimator or a loss can be a function")
        rule = function if isinstance(function, Estimator) else Estimator(function)
        is_loss = path[0] == "loss"
        bound = bind_loss(path[1], rule.function) if is_loss else bind_estimator(path[1], rule)
        kind = f"python-{len(self.functions) + 1}"
        # Nothing tells whether a function has changed, so its saved work is never reused.
        self.functions.append((kind, uuid.uuid4().hex, bound, is_loss, rule.continuous))
        return self.value({"kind": kind}, path)


def open_study(study: Study, options: Options, saved: bool = False) -> _native.Session:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if options.get("threads", 1) < 1:
        raise _native.InputError("`threads` must be at least 1")
    writer = _Writer()
    file, text = ("", "\n".join(writer.assignments(study))) if isinstance(study, Mapping) else (os.fspath(study), None)
    overrides = [
        f"{section}.{_quoted(name)}={writer.value(function, (section, name))}"
        for section, functions in (("estimator", options.get("estimators", {})), ("loss", options.get("losses", {})))
        for name, function in functions.items()
    ]
    overrides += [
        f"{key}={writer.value(value, tuple(key.split('.')))}" for key, value in options.get("set", {}).items()
    ]
    plugins = [os.fspath(plugin) for plugin in options.get("plugins", ())]
    return _native.Session(
        file, text, writer.arrays, saved, overrides, plugins, writer.functions, options.get("threads", 0)
    )
