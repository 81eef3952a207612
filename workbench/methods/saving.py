"""Models on disk: a zip of JSON and safetensors, so loading runs no code. docs/interface.md gives the format."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from sklearn.utils.validation import check_is_fitted

from workbench.features.problem import label_array
from workbench.features.text import Tokenizer
from workbench.methods import METHODS, registered_name
from workbench.methods.base import Method, tokenizer_of
from workbench.storage.folders import version
from workbench.storage.writing import write_atomically

FORMAT = 1
NOT_SAVED = "<not saved>"  # in place of a parameter that is code: the model predicts, but refuses to be fitted again


class _Unregistered(Exception):
    """The file names a method that is not in METHODS."""


def _parameters(model: Method) -> dict[str, Any]:
    """In place of a pivot rule, the pivots that it chose; in place of given vectors, the pivots' own."""
    parameters = model.get_params(deep=False)
    if callable(tokenizer_of(model)):
        del parameters["tokenizer"]
    if hasattr(model, "pivots_") and not isinstance(parameters.get("pivots"), str | None):
        parameters["pivots"] = model.pivots_
    if not isinstance(parameters.get("vectors"), str | None):
        rows = zip(model.pivots_, model.weights_["decoder"], strict=True) if hasattr(model, "weights_") else None
        parameters["vectors"] = {pivot: row.tolist() for pivot, row in rows if row.any()} if rows else NOT_SAVED
    return parameters


def _encode_parameter(value: Any, arrays: dict[int, np.ndarray]) -> Any:
    try:
        return _encode(value, arrays)
    except TypeError:
        return NOT_SAVED


def _encode(value: Any, arrays: dict[int, np.ndarray]) -> Any:
    if isinstance(value, Method):
        if not (name := registered_name(value)):
            kind = type(value).__name__
            raise TypeError(f'{kind} is not in METHODS, so it could not be loaded. First: wb.METHODS["mine"] = {kind}')
        parameters = [[key, _encode_parameter(part, arrays)] for key, part in _parameters(value).items()]
        state = {key: part for key, part in vars(value).items() if key.endswith("_")}
        return {"method": [name, {"dict": parameters}, _encode(state, arrays)]}
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return {"labels": _encode(value.tolist(), arrays)}
        arrays[id(value)] = value
        return {"transposed" if np.isfortran(value) else "array": str(list(arrays).index(id(value)))}
    if isinstance(value, dict):
        return {"dict": [[_encode(key, arrays), _encode(part, arrays)] for key, part in value.items()]}
    if isinstance(value, list | tuple):
        parts = [_encode(part, arrays) for part in value]
        return parts if isinstance(value, list) else {"tuple": parts}
    if isinstance(value, np.generic | Path):
        return value.item() if isinstance(value, np.generic) else str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"{value!r} cannot be saved. Labels and parameters must be strings, numbers or tuples of those.")


def _decode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return [_decode(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind in ("array", "transposed"):
        return arrays[content] if kind == "array" else arrays[content].T
    content = _decode(content, arrays)
    if kind == "method":
        if content[0] not in METHODS:
            raise _Unregistered(content[0])
        model = METHODS[content[0]](**content[1])
        model.__dict__.update({name: part for name, part in content[2].items() if name.endswith("_")})
        return model
    containers: dict[str, Any] = {"dict": dict, "tuple": tuple, "labels": label_array}
    return containers[kind](content)


def save(model: Method, path: str | os.PathLike) -> None:
    """Write a fitted model to the one file `path`. A tokeniser that is a function is left out: pass it to `load`."""
    if not isinstance(model, Method):
        raise TypeError(
            f"Only the workbench's methods are saved here. For a {type(model).__name__}, use joblib or skops."
        )
    check_is_fitted(model)
    if Path(path).is_dir():
        raise IsADirectoryError(f"{path} is a folder. A model is one file: give it a name of its own.")
    arrays: dict[int, np.ndarray] = {}
    description = {
        "format": FORMAT,
        "workbench": version(),
        "custom_tokenizer": callable(tokenizer_of(model)),
        "model": _encode(model, arrays),
    }
    tensors = {str(i): np.array(a.T if np.isfortran(a) else a, order="C") for i, a in enumerate(arrays.values())}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("model.json", json.dumps(description), zipfile.ZIP_DEFLATED)
        archive.writestr("arrays.safetensors", safetensors.numpy.save(tensors))
    write_atomically(Path(path), buffer.getvalue())


def load(path: str | os.PathLike, tokenizer: Tokenizer = None) -> Method:
    """A model that `save` wrote, in this release or an earlier one."""
    content = Path(path).read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            description = json.loads(archive.read("model.json"))
            newer = description["format"] > FORMAT
            if not newer:
                model = _decode(description["model"], safetensors.numpy.load(archive.read("arrays.safetensors")))
                check_is_fitted(model)
                custom = description["custom_tokenizer"]
    except _Unregistered as error:
        raise ValueError(f"{path} needs its class. Define it, and register it: wb.METHODS['{error}'] = …") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        safetensors.SafetensorError,
        EOFError,
        RuntimeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(f"{path} is damaged, or is not a saved model. Copy it or save it again.") from error
    if newer:
        raise ValueError(f"{path} was saved by a newer workbench (format {description['format']}). Upgrade to load it.")
    if custom != (tokenizer not in (None, tokenizer_of(model))):
        remedy = "Pass the same one: load(path, tokenizer=...)" if custom else "Load it without one"
        raise ValueError(f"{path} was fitted {'with' if custom else 'without'} a custom tokeniser. {remedy}.")
    return model.set_params(tokenizer=tokenizer) if custom else model
