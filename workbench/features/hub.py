"""Where a pretrained encoder's files are: in a folder of the user's, or in a copy downloaded from Hugging Face.

A copy that is already on this machine is used as it is, without a look at the network.
"""

import functools
import importlib.util
import os
import time
from pathlib import Path, PurePosixPath

from workbench import progress

SECONDS_TO_ANSWER = 8
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # the first of these that a model has is downloaded
SETTINGS = ("*.json", "*.txt", "*.model", "README.md")
OTHER_FORMATS = ("onnx", "openvino", "coreml")  # folders with the same model again, for other libraries


class EncoderUnavailable(OSError):
    """An encoder is not on this machine, and cannot be downloaded."""


def installed() -> bool:
    """Whether sentence-transformers, the library that runs the encoders, is installed."""
    return importlib.util.find_spec("sentence_transformers") is not None


def check_installed() -> None:
    """Raise an ImportError that says what to install, unless sentence-transformers is there."""
    if not installed():
        raise ImportError("This method needs sentence-transformers. Install it with: pip install sentence-transformers")


def _cache_folder() -> str | None:
    """Where sentence-transformers keeps its downloads. None stands for Hugging Face's usual folder."""
    return os.environ.get("SENTENCE_TRANSFORMERS_HOME")


def _full_names(name: str) -> list[str]:
    """The names to try. As in sentence-transformers, that library's own models need no owner."""
    if "/" in name:
        return [name]
    return [f"sentence-transformers/{name}", name]


def local_folder(name: str) -> Path | None:
    """The folder on this machine with the encoder `name`, or None if it would have to be downloaded."""
    from huggingface_hub import snapshot_download

    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    for full_name in _full_names(name):
        try:
            # The empty pattern accepts a copy that lacks the model's other formats.
            copy = snapshot_download(full_name, cache_dir=_cache_folder(), local_files_only=True, allow_patterns=[])
        except (OSError, ValueError):
            continue
        if any(any(Path(copy).rglob(pattern)) for pattern in WEIGHTS):
            return Path(copy)
    return None


def _needed(sizes: dict[str, int]) -> dict[str, int]:
    """Those of a model's files that sentence-transformers reads. The weights come last, and so mark a whole copy."""
    paths = [PurePosixPath(file) for file in sizes if not file.startswith(OTHER_FORMATS)]
    settings = [path for path in paths if any(map(path.match, SETTINGS))]
    for pattern in WEIGHTS:
        weights = sorted((path for path in paths if path.match(pattern)), key=lambda path: sizes[str(path)])
        if weights:
            return {str(path): sizes[str(path)] for path in settings + weights}
    return {}


@functools.lru_cache
def _ask_the_hub(name: str, minute: int) -> tuple[str, dict[str, int]] | str:
    """The encoder's full name and its files' sizes, or else the reason why not. An answer lasts for a `minute`."""
    from huggingface_hub import model_info
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    for full_name in _full_names(name):
        try:
            listing = model_info(full_name, files_metadata=True, timeout=SECONDS_TO_ANSWER)
        except (HfHubHTTPError, HFValidationError):
            continue
        except Exception:  # which error a failed connection raises depends on the library's version
            return f"{name} has not been downloaded yet, and Hugging Face cannot be reached"
        files = _needed({file.rfilename: file.size or 0 for file in listing.siblings or []})
        if files:
            return full_name, files
    return f"{name} is not a folder, and Hugging Face offers no model of that name"


def _this_minute() -> int:
    return int(time.monotonic() // 60)


def why_unavailable(name: str) -> str | None:
    """Why an encoder cannot be used here. It downloads nothing, and waits a few seconds at most.

    Parameters
    ----------
    name : str
        A model's name on Hugging Face, or a folder.

    Returns
    -------
    str or None
        The reason, as a clause that can follow "because". None if the encoder is here or can be downloaded.
    """
    if not installed():
        return "sentence-transformers is not installed"
    if local_folder(name):
        return None
    answer = _ask_the_hub(name, _this_minute())
    return answer if isinstance(answer, str) else None


def _size_of(full_name: str, file: str) -> int:
    """For a mirror whose listing has no sizes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    return get_hf_file_metadata(hf_hub_url(full_name, file)).size or 0


def folder(name: str) -> Path:
    """The folder with the encoder `name`. The first use downloads it, and says beforehand how large it is."""
    check_installed()
    from huggingface_hub import hf_hub_download

    present = local_folder(name)
    if present:
        return present
    answer = _ask_the_hub(name, _this_minute())
    if isinstance(answer, str):
        raise EncoderUnavailable(f"{answer}. Check the name and your connection, or give the encoder's folder.")
    full_name, files = answer
    size = sum(files.values()) or _size_of(full_name, list(files)[-1])
    task = f"Downloading the encoder {full_name} ({size / 1e6:,.0f} MB)"
    with progress.terminal_bars():
        progress.announce(task, message=f"{task} from Hugging Face. This happens once.")
        for file in files:
            try:
                hf_hub_download(full_name, file, cache_dir=_cache_folder())
            except Exception as error:
                raise EncoderUnavailable(f"The download of {full_name} stopped ({error}). Try again.") from error
    return local_folder(full_name) or Path(full_name)
