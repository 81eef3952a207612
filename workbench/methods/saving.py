"""Models on disk: a zip of JSON and safetensors, so loading runs no code. docs/interface.md gives the format."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from sklearn.utils.validation import check_is_fitted

from workbench.aliases import Classifier, Fields
from workbench.features import hub, sentences
from workbench.features.problem import label_array
from workbench.features.sentences import Encoder
from workbench.features.text import FORMAT_1_TOKENIZERS, Tokenizer
from workbench.features.vectors import are_given
from workbench.methods import METHODS, registered_name
from workbench.methods.base import LARGE_PARAMETERS, Method, tokenizer_of
from workbench.methods.blend import Blend
from workbench.methods.pretrained import Pretrained
from workbench.storage.folders import version
from workbench.storage.writing import read_versioned, write_atomically

FORMAT = 2  # see `from_format_1`
NOT_SAVED = "<not saved>"  # in place of a parameter that is code: the model predicts, but refuses to be fitted again
BLEND = "<blend>"  # the name of a model from the label loop, which is no method to choose
REMEDY = "It may not be a saved model. Copy it or save it again."
_OTHER_DAMAGE = (EOFError, RuntimeError, LookupError, TypeError, ValueError)


class _Unregistered(Exception):
    """The file names a method that is not in METHODS."""


def _parameters(model: Method) -> dict[str, object]:
    """In place of a pivot rule, the pivots that it chose; in place of given vectors, the pivots' own."""
    parameters = model.get_params(deep=False)
    if callable(tokenizer_of(model)):
        del parameters["tokenizer"]
    if hasattr(model, "pivots_") and not isinstance(parameters.get("pivots"), str | None):
        parameters["pivots"] = model.pivots_
    if are_given(parameters.get("vectors")):
        parameters["vectors"] = NOT_SAVED
        if hasattr(model, "weights_"):
            rows = zip(model.pivots_, model.weights_["decoder"], strict=True)
            parameters["vectors"] = {pivot: row.tolist() for pivot, row in rows if row.any()}
    if "model" in parameters:
        parameters |= _without_vectors({"model": parameters["model"]})
    if parameters.get("teacher_options"):
        parameters["teacher_options"] = _without_vectors(parameters["teacher_options"])
    return parameters


def _without_vectors(settings: Mapping[str, object]) -> dict[str, object]:
    """At any depth, an encoder or word vectors are saved only as a name. A dictionary would give the texts away."""
    kept = dict(settings)
    for name, value in settings.items():
        is_large = str(name).rpartition("__")[2] in LARGE_PARAMETERS
        if is_large and not isinstance(value, str | Path | Method | None):
            kept[name] = NOT_SAVED
        elif isinstance(value, dict):
            kept[name] = _without_vectors(value)
    return kept


def _encode_parameter(value: object, arrays: dict[int, np.ndarray]) -> object:
    try:
        return _encode(value, arrays)
    except TypeError:
        return NOT_SAVED


def _encode(value: object, arrays: dict[int, np.ndarray]) -> object:
    if isinstance(value, Method):
        name = BLEND if type(value) is Blend else registered_name(value)
        if not name:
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
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Path):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"{value!r} cannot be saved. Labels and parameters must be strings, numbers or tuples of those.")


def _decode(value: object, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return [_decode(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind in ("array", "transposed"):
        return arrays[content] if kind == "array" else arrays[content].T
    content = _decode(content, arrays)
    if kind == "method":
        name, parameters, state = content
        if name not in (BLEND, *METHODS):
            raise _Unregistered(name)
        model = Blend() if name == BLEND else METHODS[name](**parameters)
        model.__dict__.update({key: part for key, part in state.items() if key.endswith("_")})
        return model
    containers: Fields = {"dict": dict, "tuple": tuple, "labels": label_array}
    return containers[kind](content)


def save(model: Classifier, path: str | os.PathLike) -> None:
    """Write a fitted model to one file, which holds no code and no text.

    It does hold the words and n-grams that the model reads. By default, each of those occurs in two or more texts.

    Parameters
    ----------
    model : Method
        Your own tokeniser is left out, as is an encoder that is not a name or a folder. Give them to `load`.
    path : str or Path
    """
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


def load(path: str | os.PathLike, tokenizer: Tokenizer = None, model: Encoder | None = None) -> Method:
    """Open a model that `save` wrote, in this release or an earlier one. No code in the file is run.

    Parameters
    ----------
    path : str or Path
    tokenizer : function, optional
        The one that the model was fitted with, if that was your own.
    model : optional
        The encoder that it was fitted with, if that was a function, a dictionary or a SentenceTransformer, or if its
        folder has moved.

    Returns
    -------
    Method
        The fitted model.
    """
    path = Path(path)
    content = path.read_bytes()

    def build(fields: Fields) -> tuple[Method, int, bool]:
        with _unzipping(path, content) as archive:
            arrays = safetensors.numpy.load(archive.read("arrays.safetensors"))
        decoded = _decode(fields["model"], arrays)
        check_is_fitted(decoded)
        return decoded, fields["format"], fields["custom_tokenizer"]

    with _unzipping(path, content) as archive:
        description = archive.read("model.json")
    try:
        loaded, file_format, has_own_tokenizer = read_versioned(description, path, FORMAT, build, REMEDY)
    except _Unregistered as error:
        raise ValueError(f"{path} needs its class. Define it, and register it: wb.METHODS['{error}'] = …") from None

    is_given = tokenizer not in (None, tokenizer_of(loaded))
    if has_own_tokenizer and not is_given:
        raise ValueError(f"{path} was fitted with a custom tokeniser. Pass the same one: load(path, tokenizer=...).")
    if is_given and not has_own_tokenizer:
        raise ValueError(f"{path} was fitted without a custom tokeniser. Load it without one.")
    if has_own_tokenizer:
        loaded.set_params(tokenizer=tokenizer)
    if file_format == 1:
        from_format_1(loaded)
    with_encoders = [part for part in getattr(loaded, "parts_", [loaded]) if isinstance(part, Pretrained)]
    for part in with_encoders:
        _give_encoder(part, model, path)
    if model is not None and not with_encoders:
        raise ValueError(f"{path} has no encoder. Load it without one.")
    return loaded


@contextmanager
def _unzipping(path: Path, content: bytes) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, safetensors.SafetensorError, *_OTHER_DAMAGE) as error:
        raise ValueError(f"{path} is damaged. {REMEDY}") from error


def _give_encoder(loaded: Pretrained, encoder: Encoder | None, path: Path) -> None:
    if encoder is not None:
        loaded.set_params(model=encoder)
    elif loaded.model == NOT_SAVED:
        raise ValueError(
            f"{path} was fitted with an encoder that is not saved: a function, a dictionary of vectors or a "
            "SentenceTransformer. Pass the same one: load(path, model=...)."
        )
    if not sentences.is_pretrained(loaded.model):
        return
    if not loaded.encoder_:
        raise ValueError(f"{path} was fitted with a function or a dictionary of vectors. Pass the same one.")
    if not sentences.is_name(loaded.model) or (
        hub.installed() and hub.local_folder(str(sentences.resolved(loaded.model)))
    ):
        loaded.check_encoder()  # one that is still to be downloaded is checked on its first use


def from_format_1(model: Method) -> None:
    """Change in place a model that was saved in format 1, so that it predicts as it did."""
    parameters = model.get_params(deep=False)
    if "tokenizer" in parameters and not callable(model.tokenizer):
        usual = "thesis" if hasattr(model, "vocabulary_") else "words"
        # The oldest files name no tokeniser. They have been given today's default, which format 1 may not know.
        as_it_was = f"{model.tokenizer}-1"
        model.tokenizer = as_it_was if as_it_was in FORMAT_1_TOKENIZERS else f"{usual}-1"
    if registered_name(model) == "aan" and model.start == "random":
        model.start = "short-word2vec"  # which is what "random" did
    if parameters.get("word2vec") == "gensim-quick":
        model.word2vec = "compiled"  # the same settings, should it be fitted again
    if parameters.get("keep_labels") is False and len(model.classes_) > 2:
        model.keep_labels = True  # with more than two classes they were always kept
    if isinstance(model, Pretrained):
        # Its weights were not recorded, and the prefix went by the encoder's name.
        by_name = "query: " if "e5-" in str(model.model).lower() else ""
        model.encoder_ = {"prefix": by_name if model.prefix is None else model.prefix, "at most": model.max_tokens}
