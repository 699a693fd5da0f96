"""Where models are kept, and fetching them once."""

import logging
import os
from pathlib import Path

import platformdirs

from vidspot import progress
from vidspot.errors import ModelMissing

_WEIGHTS = "model.safetensors"


def models_folder() -> Path:
    return Path(os.environ.get("VIDSPOT_MODELS") or platformdirs.user_data_path("vidspot", appauthor=False) / "models")


def weights_of(repository: str) -> Path:
    """The weights of a Hugging Face model. The network is used only when they are not here yet."""
    path = models_folder() / repository.replace("/", "--") / _WEIGHTS
    if not path.is_file():
        from huggingface_hub import hf_hub_download

        # Its notes on tokens and retries would bury the one line that says what to do.
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        progress.report(f"Downloading {repository}, once", 0, 1)
        try:
            hf_hub_download(repository, _WEIGHTS, local_dir=path.parent)
        except Exception as error:  # Its errors come from whichever HTTP library this version uses.
            raise ModelMissing(
                f"the model {repository} is not on this computer and could not be fetched; download "
                f"https://huggingface.co/{repository}/resolve/main/{_WEIGHTS} and save it as {path}"
            ) from error
        progress.report(f"Downloading {repository}, once", 1, 1)
    return path
