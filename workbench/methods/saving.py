"""Models on disk: a zip of JSON and safetensors, so loading runs no code. docs/interface.md gives the format."""

import importlib.metadata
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

from workbench.features.tokens import Tokenizer
from workbench.files import write_atomically
from workbench.methods import METHODS
from workbench.methods.base import Method, label_array

FORMAT = 1


def _encode(value: Any, arrays: dict[int, np.ndarray]) -> Any:
    if isinstance(value, Method):
        names = [name for name, method in METHODS.items() if type(value) is method]
        if not names:
            raise TypeError(f"{type(value).__name__} is not in METHODS, so it could not be loaded. Register it there.")
        parameters = {name: part for name, part in value.get_params(deep=False).items() if name != "tokenizer"}
        state = {name: part for name, part in vars(value).items() if name.endswith("_")}
        return {"method": [names[0], _encode(parameters, arrays), _encode(state, arrays)]}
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
        model = METHODS[content[0]](**content[1])
        model.__dict__.update({name: part for name, part in content[2].items() if name.endswith("_")})
        return model
    containers: dict[str, Any] = {"dict": dict, "tuple": tuple, "labels": label_array}
    return containers[kind](content)


def save(model: Method, path: str | os.PathLike) -> None:
    """Write a fitted model to the one file `path`. A custom tokeniser is left out: pass it to `load`."""
    check_is_fitted(model)
    if Path(path).is_dir():
        raise IsADirectoryError(f"{path} is a folder. A model is one file: give it a name of its own.")
    arrays: dict[int, np.ndarray] = {}
    description = {
        "format": FORMAT,
        "workbench": importlib.metadata.version("workbench"),
        "custom_tokenizer": getattr(model, "tokenizer", None) is not None,
        "model": _encode(model, arrays),
    }
    tensors = {str(i): np.array(a.T if np.isfortran(a) else a, order="C") for i, a in enumerate(arrays.values())}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("model.json", json.dumps(description), zipfile.ZIP_DEFLATED)
        archive.writestr("arrays.safetensors", safetensors.numpy.save(tensors))
    write_atomically(Path(path), buffer.getvalue())


def load(path: str | os.PathLike, tokenizer: Tokenizer | None = None) -> Method:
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
    if custom != (tokenizer is not None):
        remedy = "Pass the same one: load(path, tokenizer=...)" if custom else "Load it without one"
        raise ValueError(f"{path} was fitted {'with' if custom else 'without'} a custom tokeniser. {remedy}.")
    return model.set_params(tokenizer=tokenizer) if custom else model
