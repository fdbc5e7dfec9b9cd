"""Opening a model by folder or name."""

import re
from pathlib import Path

from nbest.errors import InputError, require_extra
from nbest.files.reading import FilePath
from nbest.nmt.devices import pick_device
from nbest.nmt.model import RecurrentModel
from nbest.nmt.settings import CHECKPOINT_FILE, RECORD_FILE
from nbest.nmt.translator import Translator

_HUB_NAME = re.compile(r"(\w[\w.-]*)/\w[\w.-]*")


def load_model(
    name_or_folder: FilePath,
    device: str = "auto",
    prefix: str = "",
    source_language: str | None = None,
    target_language: str | None = None,
) -> Translator:
    """A folder from `combiner train`, or a Hugging Face sequence-to-sequence model by folder or `owner/name`.

    `prefix` goes before each source of a Hugging Face model, such as "translate English to German: " for T5.
    A multilingual one needs the two languages, in its own codes.
    """
    path, place = Path(name_or_folder), pick_device(device)
    if (path / RECORD_FILE).is_file():
        if prefix:
            raise InputError("takes no prefix, which is for pretrained models", path=path, hint="Leave it out.")
        if source_language or target_language:
            raise InputError("takes no languages, which are for multilingual models", path=path, hint="Leave them out.")
        return RecurrentModel.load(path, place)
    if (path / CHECKPOINT_FILE).is_file():
        raise InputError("its training has not finished", path=path, hint="Run the same `combiner train` to resume.")
    hub_name = _HUB_NAME.fullmatch(str(name_or_folder))
    # A mistyped path inside a folder that exists is not sent to the hub.
    if (path / "config.json").is_file() or (hub_name and not Path(hub_name[1]).exists()):
        require_extra("hf")
        from nbest.nmt.pretrained.model import PretrainedModel

        return PretrainedModel(str(name_or_folder), place, prefix, source_language, target_language)
    problem = f"is not a model folder: it has no {RECORD_FILE}" if path.exists() else "does not exist"
    hint = "Give a folder from `combiner train`, or a Hugging Face model's folder or owner/name."
    raise InputError(problem, path=path, hint=hint)
