"""Which weights a scorer's location stands for, and in what precision they run."""

from pathlib import Path

from features.models.resources import on_hub
from nbest.decoders import model_files
from nbest.errors import InputError, require_extra
from nbest.files.reading import checksum


def weights_identity(location: str) -> str:
    """Changes whenever the model does: a folder's checksums, or a hub model's revision."""
    if files := model_files(location, *Path(location).glob("[0-9]_*")):  # a sentence encoder's parts are numbered
        return " ".join(map(checksum, files))
    if not on_hub(location, may_be_hub=True):
        problem = "holds no model" if Path(location).exists() else "does not exist"
        raise InputError(problem, path=location, hint="Name a model's folder, or its name on the Hugging Face hub.")
    require_extra("hf")
    from huggingface_hub import hf_hub_download

    try:
        return f"{location}@{Path(hf_hub_download(location, 'config.json')).parent.name}"
    except Exception as error:  # the hub client's errors have no common base across its versions
        raise InputError(
            f"{location!r} is not a folder, and the Hugging Face hub did not give a model of that name",
            hint="Check the name and the network connection, or name a folder that holds the model.",
        ) from error


def precision(device: str) -> str:
    """A CPU computes in float32, and a GPU in the type that the weights are stored in."""
    require_extra("hf")
    if device != "cpu":
        from nbest.nmt.devices import pick_device

        device = pick_device(device).type
    return "float32" if device == "cpu" else "as stored"
