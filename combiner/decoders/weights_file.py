"""A decoder gets its weights as the user wrote them: the `--init` file, with only the numbers changed."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import compress

from nbest.errors import InputError, listed, log
from nbest.files.reading import FilePath
from nbest.formats.base import is_number
from nbest.formats.moses.labels import group_by_label
from nbest.formats.moses.weights import MosesWeights

_LINE = re.compile(r"(?P<start>\s*(?P<label>[^\s#]\S*?)(?P<separator>\s*=\s*|\s+))(?P<values>[^=#]*)(?P<comment>#.*)?")


class WeightsFile:
    def __init__(self, path: FilePath) -> None:
        if path == "-":
            raise InputError("tuning a decoder reads --init more than once", hint="Give it as a file.")
        self._file = MosesWeights(path)
        self.path, self.lines = path, self._file.text

    def weights(self, columns: Sequence[str], sparse: Collection[str]) -> dict[str, float]:
        """Of each column of the decoder's list; 0 where the file has none."""
        in_file, labels = self._file.of_columns(columns, sparse), group_by_label(columns, sparse)
        others = [name for name in in_file if name not in columns]
        if len(others) == len(in_file):
            problem = f"none of the weights ({listed(in_file, most=5)}) is for a feature of the decoder's list"
            raise InputError(problem, path=self.path, hint=f"Its features are: {listed(labels, most=30)}.")
        stems = {re.sub(r"\.[0-9]+$", "", name) for name in others}
        for label, names in labels.items():
            if label in stems or 0 < sum(name in in_file for name in names) < len(names):
                problem = f"{label} has {len(names)} value(s) in the decoder's list, and another number of weights"
                raise InputError(problem, path=self.path, hint="Give a weight for each.")
        if others:
            log.warning(f"{self.path}: the decoder's list has no feature {listed(others)}, so those are not tuned")
        if added := [label for label, names in labels.items() if names[0] not in in_file]:
            log.info(f"{self.path} has no weight for {listed(added)}; they start at 0, and the decoder is given them")
        return {name: in_file.get(name, 0.0) for name in columns}

    def holding(self, weights: Mapping[str, float], sparse: Collection[str]) -> list[str]:
        """The file's lines with these weights. Those that it lacks follow its last."""
        labels = group_by_label(weights, sparse)
        columns = {name: [name] for name in weights} | labels
        waiting, lines, last, separator = dict(weights), list(self.lines), -1, "= "
        for line in self._file.lines:
            index, match = line.number - 1, _LINE.fullmatch(lines[line.number - 1])
            if match and line.label in columns:
                names = [name for name in columns[line.label] if name in waiting]
                words = re.split(r"(\s+)", match["values"])
                places = compress([place for place, word in enumerate(words) if is_number(word)], line.tuneable)
                for place, name in zip(places, names, strict=False):
                    words[place], separator = repr(waiting.pop(name)), match["separator"]
                lines[index] = match["start"] + "".join(words) + (match["comment"] or "")
            last = max(last, index)
        if last < 0:  # all its weights are in its [weight-file]
            lines.append("[weight]")
            last = len(lines) - 1
        lines[last + 1 : last + 1] = [
            label + separator + " ".join(repr(weights[name]) for name in names)
            for label, names in labels.items()
            if names[0] in waiting
        ]
        return lines
