"""The four parts of an experiment's corpus, read and checked before any work."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from combiner.experiment.config import Config, Files
from combiner.experiment.steps import Text, Work, version
from nbest.errors import InputError, log
from nbest.files.reading import FilePath, read_lines
from nbest.files.writing import write_lines
from nbest.loading.lines import read_aligned

TRAIN, STOPPING, RESCORING, TEST = "train", "dev-stopping", "dev-rescoring", "test"
SOURCE_FILE = "source.txt"
LEAST_SEGMENTS = 10


@dataclass(frozen=True)
class Part:
    source: list[str]
    targets: list[list[str]]
    """[reference][segment]"""

    def __len__(self) -> int:
        return len(self.source)

    def take(self, segments: range | list[int]) -> "Part":
        source, *targets = ([lines[segment] for segment in segments] for lines in (self.source, *self.targets))
        return Part(source, targets)

    def sample(self, percent: float, seed: int) -> "Part":
        """At random, and within every larger sample of the same seed."""
        size = max(1, round(len(self) * percent / 100))
        return self.take(sorted(np.random.default_rng(seed).permutation(len(self))[:size].tolist()))

    @property
    def arguments(self) -> dict[str, Text | list[Text]]:
        """For `store_part`."""
        return {"source": Text(self.source), "targets": [Text(lines) for lines in self.targets]}

    @classmethod
    def load(cls, folder: Path) -> "Part":
        """From the folder of a `store_part` step."""
        source, *targets = map(read_lines, cls.files(folder))
        return cls(source, targets)

    @staticmethod
    def files(folder: Path) -> list[Path]:
        return [folder / SOURCE_FILE, *sorted(folder.glob("ref*.txt"))]


@version(1)
def store_part(work: Work, source: list[str], targets: list[list[str]]) -> None:
    write_lines(work.folder / SOURCE_FILE, source)
    for number, lines in enumerate(targets, 1):
        write_lines(work.folder / f"ref{number}.txt", lines)


def read_corpus(config: Config, folder: Path | None, config_path: FilePath) -> dict[str, Part]:
    """By part. `folder` is the one from --data, and replaces the config's."""
    data, is_arabic = config.data, any(member.scheme for member in config.members.values())
    if data.synthetic:
        from combiner.experiment.synthetic import synthetic_corpus

        if folder:
            raise InputError(
                "has a synthetic corpus, so --data would be ignored", path=config_path, hint="Leave it out."
            )
        sizes = data.synthetic
        pairs = synthetic_corpus(sizes.seed, [sizes.train, sizes.dev, sizes.test])
        train, dev, test = (Part([pair[0] for pair in part], [[pair[1] for pair in part]]) for part in pairs)
    else:
        folder = folder or (Path(config_path).parent / data.folder if data.folder else None)
        if folder is None:
            raise InputError("names no corpus", path=config_path, hint="Give --data DIR, or set data.folder.")
        train, dev, test = (_read_part(data.files(name), folder, is_arabic) for name in ("train", "dev", "test"))
    cut = len(dev) - round(len(dev) * data.rescoring_share)
    parts = {TRAIN: train, STOPPING: dev.take(range(cut)), RESCORING: dev.take(range(cut, len(dev))), TEST: test}
    _check(parts)
    return parts


def _read_part(files: Files, folder: Path, is_arabic: bool) -> Part:
    from nbest.arabic.tokenization import has_arabic

    paths = [folder / name for name in (files.source, *files.targets)]
    if missing := [path for path in paths if not path.is_file()]:
        hint = "Check --data, and `languages` or the file names under [data] in the config."
        raise InputError("this corpus file does not exist", path=missing[0], hint=hint)
    source, *targets = read_aligned(paths)
    if is_arabic and source and not any(map(has_arabic, source)):
        raise InputError(
            "has no Arabic letter",
            path=paths[0],
            hint="The schemes are for Arabic. For another source, leave them out of the config.",
        )
    return Part(source, targets)


def _check(parts: dict[str, Part]) -> None:
    for name, part in parts.items():
        usable = sum(bool(a.strip() and b.strip()) for a, b in zip(part.source, part.targets[0], strict=True))
        if usable < LEAST_SEGMENTS:
            raise InputError(
                f"{name} has {usable} segment(s) with text on both sides, and needs {LEAST_SEGMENTS}",
                hint="Give a larger set" + (", or change data.rescoring_share." if name.startswith("dev") else "."),
            )
    seen: set[tuple[str, str]] = set()
    for name, part in parts.items():
        pairs = list(zip(part.source, part.targets[0], strict=True))
        if (repeated := sum(pair in seen for pair in pairs)) > len(pairs) / 10:
            log.warning(f"{repeated} of the {len(pairs)} pairs of {name} are also in an earlier part of the corpus")
        seen.update(pairs)
