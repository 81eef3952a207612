"""Which pretrained model suits some texts, and where its files are: in the user's folder, or in a downloaded copy.

A copy is whole if huggingface_hub has stored the model's list of files, and has each of those that is needed. Such a
copy is used without a look at the network. Any other is completed first.
"""

import errno
import functools
import importlib.util
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import numpy as np

from workbench import progress
from workbench.corpora.download import cause_of

if TYPE_CHECKING:
    from huggingface_hub import RepoFile, RepoFolder

ENGLISH = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SAMPLE = 600  # texts of a collection whose language is identified
CLEAR_LEAD = 10  # of another language over English, in log-odds. One short English text in 30 has a smaller one.
MOST_FOREIGN = 0.1  # the share of such texts that an English collection may have

SECONDS_TO_ANSWER = 8
SETTINGS = ("*.json", "*.txt", "*.model", "*.jinja", "README.md")
WEIGHTS = "model*.safetensors"
OLDER_WEIGHTS = "pytorch_model*.bin"  # needed only in a folder that has no others
OTHER_FORMATS = ("onnx", "openvino", "coreml")  # folders with the same model again, for other libraries


class EncoderUnavailable(OSError):
    """A pretrained model is not on this machine, and cannot be downloaded. The message names the cause."""


def _is_english(texts: Sequence[str]) -> bool:
    """Each text is judged alone: in a passage of several, the commonest language would hide the others."""
    import py3langid

    sample = np.random.default_rng(0).permutation(len(texts))[:SAMPLE]
    n_foreign = 0
    for row in sample:
        scores = dict(py3langid.rank(texts[row][:200].lower().encode(errors="replace")))
        n_foreign += max(scores.values()) > scores["en"] + CLEAR_LEAD
    return n_foreign <= MOST_FOREIGN * len(sample)


def encoder_for(*collections: Sequence[str]) -> str:
    """The name of an encoder that can read all the texts. It downloads nothing.

    Parameters
    ----------
    *collections : list of str
        The texts of each domain, such as the source's labeled texts and the target's pool.

    Returns
    -------
    str
        `ENGLISH` if every collection is in English, and otherwise `MULTILINGUAL`.
    """
    return ENGLISH if all(map(_is_english, collections)) else MULTILINGUAL


def installed() -> bool:
    """Whether sentence-transformers is installed. It brings transformers and huggingface_hub."""
    return importlib.util.find_spec("sentence_transformers") is not None


@contextmanager
def without_bars() -> Iterator[None]:
    """Hugging Face's libraries draw progress bars for steps that take no time, such as opening a model."""
    from transformers.utils import logging

    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            logging.enable_progress_bar()


def _cache() -> str | None:
    """Where sentence-transformers keeps its downloads. None stands for Hugging Face's usual folder."""
    return os.environ.get("SENTENCE_TRANSFORMERS_HOME")


def _full_names(name: str) -> list[str]:
    """The names to try. As in sentence-transformers, that library's own models need no owner."""
    return [name] if "/" in name else [f"sentence-transformers/{name}", name]


def _needed(listing: Iterable["RepoFile | RepoFolder"]) -> dict[str, int]:
    """Those of a model's files that PyTorch and the tokeniser read, with their sizes."""
    files = {PurePosixPath(file.path): file for file in listing if not file.path.startswith(OTHER_FORMATS)}
    with_weights = {path.parent for path in files if path.match(WEIGHTS)}
    sizes = {}
    for path, file in files.items():
        weights = WEIGHTS if path.parent in with_weights else OLDER_WEIGHTS
        if any(map(path.match, [*SETTINGS, weights])):
            sizes[file.path] = file.size  # type: ignore[union-attr]
    if not any(file.endswith((".safetensors", ".bin")) for file in sizes):
        raise OSError(errno.ENOENT, "it has no weights that PyTorch reads")
    return sizes


def local_folder(name: str) -> Path | None:
    """The folder on this machine that holds the whole model, if there is one."""
    from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    for full_name in _full_names(name):
        with suppress(OSError, ValueError, errors.CachedRepoTreeNotFoundError):
            files = list(_needed(get_cached_repo_tree(full_name, cache_dir=_cache())))
            return Path(snapshot_download(full_name, cache_dir=_cache(), local_files_only=True, allow_patterns=files))
    return None


def _unchecked_folder(name: str) -> Path | None:
    """A copy with the model's card and its weights, to use if the hub cannot say what else belongs to it.

    sentence-transformers fetches the card and the other settings before the weights. `AutoModel` fetches no card.
    """
    from huggingface_hub import try_to_load_from_cache

    for full_name in _full_names(name):
        with suppress(ValueError):  # it is no name
            card = try_to_load_from_cache(full_name, "README.md", _cache())
            if isinstance(card, str):
                copy = Path(card).parent
                if [*copy.glob(WEIGHTS), *copy.glob(OLDER_WEIGHTS)]:
                    return copy
    return None


def _failure(name: str, error: Exception) -> EncoderUnavailable:
    response = getattr(error.__cause__ or error, "response", None)
    cause = error.strerror if getattr(error, "errno", None) else cause_of(response)  # type: ignore[attr-defined]
    return EncoderUnavailable(f"{name} could not be downloaded from Hugging Face: {cause}")


def _find(name: str) -> str:
    """The model's full name on the hub."""
    from huggingface_hub import errors, model_info

    for full_name in _full_names(name):
        try:
            model_info(full_name, timeout=SECONDS_TO_ANSWER)
            return full_name
        except Exception as error:  # a failed connection raises those of the library's HTTP client, which varies
            if type(error) not in (errors.RepositoryNotFoundError, errors.HFValidationError):
                raise _failure(name, error) from error
    raise EncoderUnavailable(f"{name} is not a folder, and Hugging Face has no public model of that name")


def why_unavailable(name: str) -> str | None:
    """Why a model cannot be used here. It downloads nothing, and waits a few seconds at most.

    Parameters
    ----------
    name : str
        A model's name on Hugging Face, or a folder.

    Returns
    -------
    str or None
        The reason, as a clause that can follow "because". None if the model is here or can be downloaded.
    """
    if not installed():
        return "sentence-transformers is not installed"
    try:
        if not (local_folder(name) or _unchecked_folder(name)):
            _find(name)
    except EncoderUnavailable as reason:
        return str(reason)
    return None


def _download(name: str) -> Path:
    """Fetch what the copy lacks, and say beforehand how large the model is."""
    from huggingface_hub import hf_hub_download, list_repo_tree, snapshot_download

    name = _find(name)
    try:
        sizes = _needed(list_repo_tree(name, recursive=True))
        task = f"Downloading {name} ({sum(sizes.values()) / 1e6:,.0f} MB)"
        with progress.terminal_bars():
            progress.announce(task, message=f"{task} from Hugging Face. This happens once.")
            for file in sorted(sizes, key=sizes.__getitem__):
                hf_hub_download(name, file, cache_dir=_cache())
        # This stores the list of files. Alone it would not do: if the hub fails, it hands back any part of a copy.
        with without_bars():
            return Path(snapshot_download(name, cache_dir=_cache(), allow_patterns=list(sizes)))
    except Exception as error:
        raise _failure(name, error) from error


@functools.cache
def _completed(name: str) -> Path:
    try:
        return _download(name)
    except EncoderUnavailable as reason:
        copy = _unchecked_folder(name)
        if copy is None:
            raise
        warnings.warn(f"{reason}. The copy on this machine is used, unchecked.", stacklevel=2)
        return copy


def folder(name: str) -> Path:
    """The folder with the model `name`. The first use downloads it."""
    if not installed():
        raise ImportError("This method needs sentence-transformers. Install it with: pip install sentence-transformers")
    return local_folder(name) or _completed(name)
