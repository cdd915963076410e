"""The built-in detector's weights: from the model hub, once, or from a folder."""

import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from oddwatch.errors import OddwatchError

if TYPE_CHECKING:
    from oddwatch.objects.detr import Detr

REPOSITORY = "facebook/detr-resnet-50"
REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
FILE = "model.safetensors"
SHA256 = "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81"
ADDRESS = f"huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE}"

_EXTRA = ("huggingface_hub", "onnx", "onnxruntime", "safetensors")


def load_detector(folder: Path | None = None) -> "Detr":
    """The built-in object detector, which a process loads only once.

    Args:
        folder: As for `fetch_weights`.
    """
    return _load(fetch_weights(folder))


@cache
def _load(weights: Path) -> "Detr":
    from oddwatch.objects.detr import Detr

    return Detr(weights)


def fetch_weights(folder: Path | None = None) -> Path:
    """The file of weights, checked against its hash. Raises OddwatchError if it cannot be had.

    Args:
        folder: Where the user keeps the file; nothing is downloaded then. Without it, the file comes from
            the hub's cache, and is downloaded into that if it is not there.
    """
    if not all(map(find_spec, _EXTRA)):
        raise OddwatchError(
            'naming objects needs the "objects" extra: in a clone of oddwatch, run pip install ".[objects]"'
        )
    if folder is None:
        path = _download()
        if not _is_intact(path) and not _is_intact(path := _download(again=True)):
            raise OddwatchError(f"{path}: the download does not have the expected SHA-256, so it is not used")
        return path
    path = folder if folder.is_file() else folder / FILE
    if not _is_intact(path):
        raise OddwatchError(f"{path}: damaged, or not the object detector's weights; they are at {ADDRESS}")
    return path


def _download(again: bool = False) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION, force_download=again))
    except Exception as error:  # the hub lets its HTTP clients' own errors through
        raise OddwatchError(
            f"cannot download the object detector ({_cause(error)}). Without a network, save {ADDRESS}"
            " in a folder and name that as the setting objects_folder"
        ) from None


def _cause(error: BaseException) -> str:
    """Never the error's own text, which may hold the address of a mirror or proxy with its password."""
    from huggingface_hub import is_offline_mode

    if is_offline_mode():
        return "HF_HUB_OFFLINE is set"
    while True:
        if response := getattr(error, "response", None):
            return f"the hub answered with status {response.status_code}"
        if isinstance(error, OSError) and error.strerror:
            return error.strerror
        if (deeper := error.__cause__ or error.__context__) is None:
            return type(error).__name__
        error = deeper


def _is_intact(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == SHA256
    except OSError as error:
        raise OddwatchError(
            f"{path}: cannot read the object detector's weights: {error.strerror}; they are at {ADDRESS}"
        ) from None
