"""The frequentist risk of estimators of a multivariate normal mean.

A study is the path of a TOML file, or a dict of the same form. Each function returns a pandas DataFrame with the
columns of the command of the same name.
"""

import os
import tempfile
import warnings
import weakref
from collections.abc import Mapping
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from riskcurve import _native
from riskcurve._functions import Estimator
from riskcurve._native import InputError, RunError, cpu_level
from riskcurve._study import Options, PathLike, Study, open_study

__version__ = _native.version
__all__ = [
    "Estimator",
    "InputError",
    "Options",
    "RunError",
    "check",
    "compare",
    "cpu_level",
    "estimate",
    "minimax",
    "run",
]

# The batch means behind each living table that `run` returned. In `attrs` they would stop it being saved.
_results: dict[int, _native.Results] = {}


def run(study: Study, *, out: PathLike | None = None, report: bool = True, **options: Unpack[Options]) -> pd.DataFrame:
    """The risk table. With `out`, the run is saved there and can be resumed; `report` adds the figures."""
    results = open_study(study, options, saved=out is not None).run(None if out is None else os.fspath(out), report)
    for message in results.warnings():
        warnings.warn(message, stacklevel=2)
    table = _frame(results.columns())
    _results[id(table)] = results
    weakref.finalize(table, _results.pop, id(table))
    return table


def compare(source: pd.DataFrame | Study, baseline: str | None = None, **options: Unpack[Options]) -> pd.DataFrame:
    """Which rules dominate the baseline. `source` is a table that `run` returned, a run's folder, or a study to run."""
    if isinstance(source, pd.DataFrame):
        if id(source) not in _results:
            raise InputError("compare needs the very table that `run` returned, a run's folder, or a study")
        results = _results[id(source)]
    elif not isinstance(source, Mapping) and os.path.isdir(source):
        results = _native.load(os.fspath(source))
    else:
        results = open_study(source, options).run(None, False)
    return _frame(results.compare(baseline))


def check(
    study: Study,
    table: PathLike | pd.DataFrame,
    *,
    identical: bool = False,
    update: bool = False,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """How each stored row fares against a rerun. `attrs` has the verdict, as "passed" and "summary"."""
    if isinstance(table, pd.DataFrame):
        if update:
            raise InputError("`update` needs the path of a table")
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            table.to_csv(file.name, index=False)
            return check(study, file.name, identical=identical, **options)
    columns, passed, summary = open_study(study, options).check(os.fspath(table), identical, update)
    result = _frame(columns)
    result.attrs.update(passed=passed, summary=summary)
    return result


def estimate(
    study: Study,
    data: PathLike | pd.DataFrame | ArrayLike,
    *,
    column: str = "",
    label: str = "",
    matrices: Literal["auto", "whole", "diagonal"] = "auto",
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Applies the estimators to data: a file, one observation, or an observation in each row.

    `column` and `label` pick the observations and their names from a file or a DataFrame with an area in each row.
    """
    session = open_study(study, options)
    if isinstance(data, str | os.PathLike):
        columns = session.estimate_file(os.fspath(data), column, label, matrices)
    else:
        if isinstance(data, pd.DataFrame) and column:
            data = (data.set_index(label) if label else data)[column]
        x = np.asarray(data, dtype=np.float64)
        if x.ndim not in (1, 2) or x.size == 0:
            raise InputError(f"data: must have one or two dimensions and some numbers, and has the shape {x.shape}")
        names = [_names(data.columns) if isinstance(data, pd.DataFrame) else [], _names(getattr(data, "index", None))]
        columns = session.estimate_array(np.ascontiguousarray(x.reshape(len(x), -1)), names[0], names[1], matrices)
    return _frame(columns, from_one=("i", "j"))


def minimax(study: Study, **options: Unpack[Options]) -> pd.DataFrame:
    """Proves, verifies or refutes that each estimator is minimax."""
    return _frame(open_study(study, options).minimax())


def _frame(columns: "_native.Columns", from_one: tuple[str, ...] = ()) -> pd.DataFrame:
    """A column in `from_one` counts from 1, and is blank where it holds 0."""

    def decoded(name: str, values: NDArray[Any], levels: list[Any]) -> Any:
        if not levels:
            return values
        if name in from_one:
            return pd.arrays.IntegerArray(values, values == 0)
        if len(values) <= len(levels):
            return [levels[place] for place in values.tolist()]
        choices = pd.Series(levels).array
        return choices.take(values) if len(levels) > 1 else choices.repeat(len(values))

    return pd.DataFrame({name: decoded(name, *column) for name, column in columns.items()}, copy=False)


def _names(index: object) -> list[str]:
    return [str(name) for name in index] if isinstance(index, pd.Index) and not isinstance(index, pd.RangeIndex) else []
