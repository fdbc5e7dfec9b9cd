"""Which files of a neural model's folder, ours or Hugging Face's, are the model."""

from pathlib import Path

from nbest.files.reading import FilePath

CHECKPOINT_FILE = "checkpoint.safetensors"
_PATTERNS = (
    "model.json",
    "*config.json",
    "*.index.json",
    "*token*.json",
    "*vocab*.json",
    "*.safetensors",
    "pytorch_model*.bin",
    "*.model",
    "*.spm",
    "merges.txt",
    "vocab.txt",
)


def model_files(*folders: FilePath) -> list[Path]:
    """The files that these models are loaded from. Logs, translations and mixing weights beside them do not count."""
    return sorted(
        {path for folder in folders for pattern in _PATTERNS for path in Path(folder).glob(pattern) if path.is_file()}
    )
