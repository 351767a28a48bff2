"""`save` and `load`. docs/saving.md describes the format."""

import dataclasses
import math
import operator
import os
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators import checks
from centroidal.estimators.bare.kmeans import BareKMeans
from centroidal.estimators.streaming import PER_ROW
from centroidal.files import archive
from centroidal.methods.minibatch import Stream
from centroidal.runtime.device import to_host

# What may be loaded: its module, and the axes of the arrays that have to agree. * is any.
_CLASSES: dict[str, tuple[str, dict[str, str]]] = {
    "KMeans": ("kmeans", {"cluster_centers_": "kd"}),
    "MiniBatchKMeans": ("minibatch", {"cluster_centers_": "kd"}),
    "KCenter": ("kcenter", {"cluster_centers_": "kd", "center_indices_": "k"}),
    "MahalanobisKMeans": ("mahalanobis", {"cluster_centers_": "kd", "precision_cholesky_": "dd"}),
    "GaussianMixture": ("mixture", {"means_": "kd", "weights_": "k", "precisions_cholesky_": "*"}),
    "KernelKMeans": (
        "kernel",
        {"sites_": "mw", "dual_coef_": "mk", "_norms": "k", "_axes": "mr", "_offsets": "r", "_origin": "*"},
    ),
    "SpectralClustering": ("spectral", {"sites_": "mw", "site_labels_": "m"}),
    "TableModel": ("table_model", {"origin": "d", "unit": "d", "ranges": "td", "cluster_centers_": "kd"}),
}
_GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")


def _lies_elsewhere(value: Any) -> bool:
    return type(to_host(value)) is not np.ndarray


def _encode(value: Any, arrays: dict[str, NDArray[Any]], name: str) -> Any:
    """JSON. Whatever it has no form for is an object with one key, which says what it is."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, os.PathLike) or name == "device":
        value = value and str(value)
    if value is None or isinstance(value, (bool, int, str)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": str(value)}
    if isinstance(value, (list, tuple)):
        return [_encode(item, arrays, name) for item in value]
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays, key) for key, item in value.items()}}
    if isinstance(value, np.random.Generator):
        return {"generator": _encode(dict(value.bit_generator.state), arrays, name)}
    if isinstance(value, np.random.RandomState):
        return {"random_state": _encode(value.get_state(legacy=False), arrays, name)}
    if isinstance(value, Stream):
        return {"stream": _encode(dataclasses.asdict(value), arrays, name)}
    if (kind := type(value).__name__.removeprefix("Bare")) in _CLASSES and type(value).__module__.startswith(
        "centroidal."
    ):
        state = {key: item for key, item in vars(value).items() if not (key in PER_ROW and _lies_elsewhere(item))}
        return {"model": [kind, _encode(state, arrays, name)]}
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else to_host(value))
    if array.ndim == 1 and all(isinstance(item, str) for item in array[:1]) and array.dtype.kind in "OU":
        return {"strings": array.tolist()}
    if array.dtype.kind not in "fiub":
        raise TypeError(f"Cannot save {name}={value!r}: a saved model holds data, never code or other objects.")
    arrays[key := f"{len(arrays)}_{name.strip('_')}"] = array
    return {"array": key}


def _check_shapes(model: Any, axes: dict[str, str]) -> None:
    """Compiled code trusts these."""
    given = "precomputed" in (vars(model).get("kernel"), vars(model).get("affinity"))
    sizes = {"d": operator.index(model.n_features_in_), "t": 3} | (
        {"m": model.n_features_in_, "w": 0} if given else {"w": model.n_features_in_}
    )
    for name, letters in axes.items():
        array = getattr(model, name)
        if array.dtype.kind not in ("i" if name.endswith(("labels_", "indices_")) else "fiub"):
            raise ValueError(f"{name} holds {array.dtype}")
        for letter, size in zip(letters, array.shape, strict=True) if letters != "*" else ():
            if sizes.setdefault(letter, size) != size or (letter in "kmd" and not size):
                raise ValueError(f"{name} has the shape {array.shape}")
    count = vars(model).get("n_components", vars(model).get("n_clusters", 1))
    if "site_labels_" in axes and not 0 <= model.site_labels_.min() <= model.site_labels_.max() < count < 2**31:
        raise ValueError("site_labels_ do not match n_clusters")
    if "radius_" not in vars(model) and type(count) is not int:  # KCenter may ignore it
        raise ValueError(f"the count of clusters is {count!r}")


def _check_table_model(model: Any) -> None:
    names = (*model.columns, *model.fields)
    if not (model.fields and all(isinstance(name, str) for name in names) and isinstance(model.width, int | None)):
        raise ValueError("its columns are not names")
    if model.estimator.n_features_in_ != len(model.columns):
        raise ValueError("its estimator takes other columns")


def _model(bare: bool, name: str, state: dict[str, Any]) -> Any:
    module, axes = _CLASSES[name]
    kind: Any = (
        BareKMeans if bare and name == "KMeans" else getattr(import_module(f"centroidal.estimators.{module}"), name)
    )
    if any(key.startswith("__") or callable(getattr(kind, key, None)) for key in state):
        raise ValueError("an attribute has the name of a method")
    model = object.__new__(kind) if name == "TableModel" else kind()  # a later parameter gets its default
    vars(model).update(state)
    _check_shapes(model, axes)
    if name == "TableModel":
        _check_table_model(model)
    if name == "KernelKMeans":
        model._kernel(model.sites_, checks.as_tolerance(model.gamma_, "gamma_"))  # checks its parameters
    return model


def _bits(state: dict[str, Any]) -> Any:
    return getattr(np.random, _GENERATORS[_GENERATORS.index(state["bit_generator"])])()


def _decode(value: Any, arrays: archive.Arrays, bare: bool) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays, bare) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "dict":
        return {key: _decode(item, arrays, bare) for key, item in content.items()}
    content = _decode(content, arrays, bare)
    if tag == "generator":
        generator = np.random.default_rng(_bits(content))
        generator.bit_generator.state = content
        return generator
    if tag == "random_state":
        state = np.random.RandomState(_bits(content))
        state.set_state(content)
        return state
    makers: dict[str, Any] = {
        "float": float,
        "array": arrays.__getitem__,
        "strings": lambda names: np.array(names, object),
        "stream": lambda fields: Stream(**fields),
        "model": lambda pair: _model(bare, *pair),
    }
    return makers[tag](content)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, or a `TableModel`, to one .npz file: whole or not at all, and with no pickle.

    A model with a callable among its parameters cannot be saved. The file holds the model's attributes, which for
    `KCenter`, `KernelKMeans` and `SpectralClustering` include rows of the data. It leaves out labels that are not in
    memory: those of a fit on Dask, or of a streamed one that needed a file for them.
    """
    if type(model).__name__ not in _CLASSES or not type(model).__module__.startswith("centroidal."):
        raise TypeError(f"Only Centroidal's own models can be saved, not {type(model).__name__}.")
    if not dataclasses.is_dataclass(model):
        model._check_fitted()
    arrays: dict[str, NDArray[Any]] = {}
    archive.write(Path(path), _encode(model, arrays, "model"), arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save`, or the command's ``--save``, has written. A damaged or newer file raises ValueError."""
    return read_model(Path(path), bare=False)


def read_model(path: Path, bare: bool) -> Any:
    """If `bare`, a `KMeans` comes without scikit-learn's base classes."""
    model, arrays = archive.read(path)
    try:
        return _model(bare, *_decode(model["model"], arrays, bare))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {error!r:.200}") from error
