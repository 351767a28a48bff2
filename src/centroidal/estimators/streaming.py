"""Decorators that let an estimator's methods take whatever `opening.opened` does."""

import contextlib
import copy
import functools
import inspect
import numbers
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numpy as np

from centroidal.estimators import checks, opening, sources
from centroidal.estimators.resuming import resumable
from centroidal.rows.spread.blocks import Blocks
from centroidal.rows.spread.store import Block, Summary, add
from centroidal.runtime.device import to_host

Method = TypeVar("Method", bound=Callable[..., Any])
PER_ROW = ("labels_", "embedding_", "_owners")  # attributes with a value for each row of the fit
_NO_MATTER = ("checkpoint", "memory_limit", "verbose", "device", "random_state")  # to the result of a resumed fit


@contextlib.contextmanager
def _resuming(model: Any, X: Blocks) -> Iterator[None]:
    given = model.random_state
    settings = {
        name: getattr(model, name) for name in inspect.signature(type(model)).parameters if name not in _NO_MATTER
    }
    settings |= {"class": type(model).__name__, "seed": given if isinstance(given, numbers.Integral) else None}
    with resumable(X, model.checkpoint, settings, int(checks.as_generator(given).integers(2**62))) as seed:
        model.random_state = given if isinstance(given, numbers.Integral) else seed
        try:
            yield
        finally:
            model.random_state = given


def _device(model: Any) -> Any:
    return vars(model).get("device", "cpu")


def fitting(method: Method) -> Method:
    @functools.wraps(method)
    def fit(self: Any, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        resumes = self.checkpoint is not None
        if self.memory_limit is not None:
            sources.as_limit(self.memory_limit)
        if not resumes and opening.is_plain(X, _device(self)):
            return method(self, X, y, sample_weight)
        with (
            opening.opened(X, sample_weight, self.memory_limit, always=resumes, on=_device(self)) as (data, weights),
            _resuming(self, data) if resumes else contextlib.nullcontext(),
        ):
            method(self, data, y, weights)
            for name in {*PER_ROW, "cluster_centers_"} & set(vars(self)) if data is not X else ():
                setattr(self, name, opening.delivered(getattr(self, name), data))
        return self

    return cast(Method, fit)


def portable(model: Any, name: str = "predict") -> Any:
    """A copy to send to blocks, which come with no column names. k-means goes without scikit-learn."""
    from centroidal.estimators.bare.kmeans import BareKMeans

    bare = (
        object.__new__(BareKMeans) if isinstance(model, BareKMeans) and hasattr(BareKMeans, name) else copy.copy(model)
    )
    dropped = (*PER_ROW, "feature_names_in_", "_sklearn_output_config")
    bare.__dict__ = {key: value for key, value in vars(model).items() if key not in dropped}
    bare.memory_limit = None  # or a block might be cut up again
    if "cluster_centers_" in vars(bare):
        bare.cluster_centers_ = to_host(bare.cluster_centers_)
    return bare


def _open(model: Any, X: Any, weights: Any) -> Any:
    model._check_fitted()
    names = vars(model).get("feature_names_in_")
    return opening.opened(X, weights, vars(model).get("memory_limit"), once=True, names=names, on=_device(model))


def by_rows(method: Method) -> Method:
    """For a method with a result for each row. It runs on each block."""

    @functools.wraps(method)
    def apply(self: Any, X: Any, *more: Any, **named: Any) -> Any:
        if not isinstance(X, Blocks) and opening.is_plain(X, _device(self)):
            return method(self, X, *more, **named)
        with _open(self, X, None) as (data, _):
            if not isinstance(data, Blocks) or more or named:
                return opening.delivered(method(self, data, *more, **named), data)
            self._match_columns(data, data, reset=False)
            result = data.map(getattr(portable(self, method.__name__), method.__name__))
            return result if data is X else result.deliver()

    return cast(Method, apply)


def _total(block: Block, model: Any, name: str) -> Summary:
    if block.weights is not None and not block.weights.any():
        return (np.zeros(1),)
    heaviest = 1.0 if block.weights is None else block.weights.max()  # so that a block's weights are in range
    weights = None if block.weights is None else block.weights / heaviest
    return (np.atleast_1d(getattr(model, name)(block.X, sample_weight=weights)) * heaviest,)


def summed(method: Method) -> Method:
    """For a method whose result, of one number or several, is a weighted sum over the rows."""

    @functools.wraps(method)
    def apply(self: Any, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        if not isinstance(X, Blocks) and opening.is_plain(X, _device(self)):
            return method(self, X, y, sample_weight)
        with _open(self, X, sample_weight) as (data, weights):
            if not isinstance(data, Blocks):
                return method(self, data, y, weights)
            self._match_columns(data, data, reset=False)
            total = data.fold(_total, add, portable(self), method.__name__)[0].tolist()
            return tuple(total) if len(total) > 1 else total[0]

    return cast(Method, apply)
