"""Where models are kept, and fetching them once."""

import hashlib
import logging
import os
from pathlib import Path

import platformdirs

from vidspot import progress
from vidspot.errors import ModelMissing


def models_folder() -> Path:
    return Path(os.environ.get("VIDSPOT_MODELS") or platformdirs.user_data_path("vidspot", appauthor=False) / "models")


def weights_of(repository: str, name: str = "model.safetensors") -> Path:
    """A file of a Hugging Face model. The network is used only when it is not here yet."""
    path = models_folder() / repository.replace("/", "--") / name
    if not path.is_file():
        from huggingface_hub import hf_hub_download

        # Its notes on tokens and retries would bury the one line that says what to do.
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        progress.report(f"Downloading {repository}, once", 0, 1)
        try:
            hf_hub_download(repository, name, local_dir=path.parent)
        except Exception as error:  # Its errors come from whichever HTTP library this version uses.
            raise ModelMissing(
                f"the model {repository} is not on this computer and could not be fetched; download "
                f"https://huggingface.co/{repository}/resolve/main/{name} and save it as {path}"
            ) from error
        progress.report(f"Downloading {repository}, once", 1, 1)
    return path


def check_digest(path: Path, sha256: str, repository: str) -> None:
    """Indexes and detectors are comparable only under the very same weights."""
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
            raise ModelMissing(f"{path}: is damaged or is not {repository}; delete it and run again")
