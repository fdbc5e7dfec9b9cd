"""The kinds of decoder that `train`, `translate`, `tune-joint` and `run` know. Nothing here needs PyTorch."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

from nbest.decoders.base import Decoder, DecoderOptions
from nbest.errors import InputError, listed, look_up
from nbest.files.reading import FilePath

NEURAL = "neural"
KINDS = {
    NEURAL: "nbest.nmt.decoder:NeuralDecoder",
    "phrase": "nbest.phrase.decoder:PhraseDecoder",
}
"""Each class is named and not imported, so that a command loads only what it needs."""


def decoder_class(kind: str) -> type[Decoder]:
    return resolve_name(look_up(KINDS, kind, "kind of decoder"))


def kind_of(model: FilePath) -> str:
    """The kind that wrote this folder. Anything else may be a pretrained neural model, by folder or by name."""
    for kind in KINDS:
        if any((Path(model) / name).is_file() for name in decoder_class(kind).record_files):
            return kind
    return NEURAL


def open_decoder(models: Sequence[FilePath], options: DecoderOptions) -> Decoder:
    """Load one model, or several of one kind that are to decode together."""
    if not models:
        raise InputError("no model to translate with", hint="Give at least one.")
    kinds = list(dict.fromkeys(kind_of(model) for model in models if Path(model).exists())) or [NEURAL]
    if len(kinds) > 1:
        hint = "Translate with each kind apart, and `combine` the n-best lists."
        raise InputError(f"models of different kinds ({listed(kinds)}) cannot decode together", hint=hint)
    kind = decoder_class(kinds[0])
    if unused := [flag for flag in options.flags() if flag not in kind.flags]:
        raise InputError(f"a {kinds[0]} model has no use for {listed(unused)}", hint="Leave it out.")
    return kind([kind.load(model, options) for model in models], options)


def model_files(*folders: FilePath) -> list[Path]:
    """The files that these models are loaded from. Logs, translations and mixing weights beside them do not count."""
    files: set[Path] = set()
    for folder in folders:
        kind = decoder_class(kind_of(folder))
        for pattern in (*kind.record_files, *kind.data_files):
            files.update(path for path in Path(folder).glob(pattern) if path.is_file())
    return sorted(files)
