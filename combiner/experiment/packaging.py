"""Copying what a run's systems need out of its steps, into a translator that stands by itself."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from combiner.experiment.actions.building import model_folder
from combiner.experiment.actions.decoding import MIX_FILE
from combiner.experiment.actions.rescoring import MODEL_FILE
from combiner.experiment.steps import Step
from combiner.experiment.translator import FOLDER, RECORD_FILE, StoredDecoder, StoredSystem, TranslatorRecord
from combiner.model.model import Model
from nbest.decoders import model_files
from nbest.files.schema import write_json


def write_translator(run: Path, root: Path, systems: Mapping[str, Step], best: str) -> None:
    """`systems` has the step that gives each one's test output, and `root` the steps' folders."""
    partial = run / f".partial-{FOLDER}"
    shutil.rmtree(partial, ignore_errors=True)
    copier = _Copier(root, partial)
    record = TranslatorRecord(best=best, systems={name: copier.system(name, step) for name, step in systems.items()})
    write_json(partial / RECORD_FILE, record)
    # The record comes last, so a folder that has one is whole. Other files that the user put beside it stay.
    (run / FOLDER).mkdir(exist_ok=True)
    (run / FOLDER / RECORD_FILE).unlink(missing_ok=True)
    for path in sorted(partial.iterdir(), key=Path.is_file):
        shutil.rmtree(run / FOLDER / path.name, ignore_errors=True)
        path.replace(run / FOLDER / path.name)
    partial.rmdir()


class _Copier:
    """Each method copies what a step made, and says where it now is."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root, self._folder = root, folder

    def system(self, name: str, step: Step) -> StoredSystem:
        if "test" not in step.arguments:
            return StoredSystem(decoders={name: self._decoder(step)})
        inputs = step.arguments["test"]
        return StoredSystem(
            decoders={key: self._decoder(decoding) for key, decoding in inputs["lists"].items()},
            model=self._combination(name, step),
            forced={key: self._model(forcing.arguments["model"]) for key, forcing in inputs["forced"].items()},
            joint=self._mix(inputs["mix"]),
        )

    def _decoder(self, step: Step) -> StoredDecoder:
        models, mix, search = (step.arguments[key] for key in ("models", "mix", "search"))
        return StoredDecoder(models=list(map(self._model, models)), weights=self._mix(mix), search=search)

    def _model(self, step: Step) -> str:
        folder = model_folder(self._root / step.key)
        for path in model_files(folder):
            self._copy(path, f"models/{folder.name}/{path.name}")
        return f"models/{folder.name}"

    def _mix(self, step: Step | None) -> str | None:
        return self._copy(self._root / step.key / MIX_FILE, f"weights/{step.name}.json") if step else None

    def _combination(self, name: str, step: Step) -> str:
        def copy_resource(location: str, _: bool) -> str:
            path = Path(location)
            return str(self._folder / self._copy(path, f"resources/{path.parent.stem}{path.suffix}"))

        model, target = Model.load(self._root / step.key / MODEL_FILE), self._folder / f"combinations/{name}.json"
        target.parent.mkdir(parents=True, exist_ok=True)
        resources = model.open_resources().relocated(copy_resource).store(target.parent)
        write_json(target, model.model_copy(update={"resources": resources}))
        return f"combinations/{name}.json"

    def _copy(self, source: Path, name: str) -> str:
        if not (target := self._folder / name).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
        return name
