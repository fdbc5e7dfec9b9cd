"""`comet:MODEL`: unbabel-comet, which runs in an environment of its own because its pins conflict with ours."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from features.models.resources import on_hub
from features.scorers.base import Item, Scorer
from nbest.compute.arrays import Floats
from nbest.compute.programs import Program
from nbest.errors import InputError
from nbest.files.reading import checksum

SETTING = "COMBINER_COMET_PYTHON"
_HOME = "~/.local/share/nbest-combiner/comet"
_PYTHONS = "bin/python", "Scripts/python.exe"
_PYTHON = Path(_HOME, _PYTHONS[os.name == "nt"]).expanduser()
_INSTALL = f'python -m venv "{_PYTHON.parents[1]}" && "{_PYTHON}" -m pip install unbabel-comet "setuptools<81"'
"""COMET imports pkg_resources, which later setuptools lack."""
_SERVER = Path(__file__).with_name("comet_server.py")


def find_python() -> str:
    """The interpreter that has COMET: the setting, that of `comet-score`, or the one that `_INSTALL` makes."""
    if chosen := os.environ.get(SETTING):
        return chosen
    places = [Path(_HOME, python).expanduser() for python in _PYTHONS]
    if program := shutil.which("comet-score"):
        script = Path(program).resolve()
        named = script.read_text(errors="replace").partition("\n")[0].removeprefix("#!").strip()
        # On Windows, conda keeps its Python above the folder of scripts.
        places[:0] = script.with_name("python"), script.with_name("python.exe"), script.parent.parent / "python.exe"
        if Path(named).name.startswith("python"):
            places.insert(0, Path(named))
    if python := next(filter(Path.is_file, places), None):
        return str(python)
    raise InputError(
        f"COMET is not installed: comet-score is not on the PATH, and {SETTING} names no Python that has it",
        hint=f"With Python 3.12 or older, run: {_INSTALL}",
    )


class Comet(Scorer):
    kind = "comet"
    if_cut = "CometKiwi and xCOMET read the translation first, and may have seen little or none of the source."
    _program: Program | None = None

    @cached_property
    def _model(self) -> str:
        """A checkpoint's path, or a name on the hub."""
        if on_hub(self.location, may_be_hub=True) and not self.location.endswith(".ckpt"):
            return self.location
        path = Path(self.location).absolute()
        path = path / "checkpoints/model.ckpt" if path.is_dir() else path
        if not path.is_file():
            hint = "Name a COMET model on the Hugging Face hub, its folder, or its checkpoint."
            raise InputError("does not exist", path=path, hint=hint)
        return str(path)

    @cached_property
    def identity(self) -> str:
        path = Path(self._model)
        files = [path, path.parent.parent / "hparams.yaml"] if path.is_absolute() else []
        return " ".join([*map(checksum, filter(Path.is_file, files)), self._exchange("version")])

    @cached_property
    def _traits(self) -> dict[str, bool]:
        return self._exchange("traits")

    @property
    def reads_references(self) -> bool:
        with self.lock:
            return self._traits["reads_references"]

    def order(self, item: Item) -> tuple:
        """A segment's texts stay together, so that each is encoded once."""
        return len(item[0] or ""), item[0] or "", *super().order(item)

    def compute(self, items: Sequence[Item]) -> Floats:
        traits = self._traits
        self.require(items, source=traits["needs_source"], reference=traits["needs_reference"])
        samples = [
            {"src": (source or "").strip(), "mt": str(text).strip()} | ({} if ref is None else {"ref": ref.strip()})
            for source, text, ref in items
        ]
        return np.array(self._exchange(samples))

    def _exchange(self, request: object) -> Any:
        program, self._program = self._program, None  # after a failure or an interrupt, the next call starts afresh
        if program is None:
            arguments = [find_python(), str(_SERVER), self._model, self.device, str(self.jobs or 0)]
            program = Program(arguments, self.label, subprocess.PIPE)
        program.send(json.dumps(request).encode() + b"\n")
        if not (answer := program.output.readline()).endswith(b"\n"):
            hint = "What it has scored is cached. A gated model needs `hf auth login` and its licence accepted."
            raise program.failure(program.ending(), hint)
        self._program = program
        return json.loads(answer)
