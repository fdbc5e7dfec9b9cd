"""`combiner run`: check everything, run the steps that are not cached, and write the results."""

from contextlib import suppress
from pathlib import Path
from shlex import quote

from combiner.experiment.actions.decoding import LIST_FILE, OUTPUT_FILE
from combiner.experiment.config import Config
from combiner.experiment.corpus import RESCORING, TEST, Part, read_corpus
from combiner.experiment.findings import Findings
from combiner.experiment.packaging import write_translator
from combiner.experiment.plan.combinations import Combinations
from combiner.experiment.plan.decoders import Decoders
from combiner.experiment.report import render_experiment
from combiner.experiment.results import Results, long_name, read_results
from combiner.experiment.steps import Step, finished, with_inputs
from combiner.experiment.workers import open_workers, run_steps
from nbest.arabic import SCHEMES
from nbest.decoders import NEURAL, decoder_class
from nbest.errors import InputError, log, require_extra
from nbest.files.reading import FilePath, iter_lines
from nbest.files.schema import write_json
from nbest.files.writing import write_lines

STEPS, RESULTS_FILE, REPORT_FILE = "steps", "results.json", "report.html"


class Experiment:
    """A config and its corpus, both checked, and the folder of the run. Making one writes nothing."""

    def __init__(self, config: Config, config_path: FilePath, folder: FilePath, data: FilePath | None = None) -> None:
        self.folder = Path(folder)
        _check_folder(self.folder)
        self.root = self.folder.resolve() / STEPS
        _check_extras(config)
        corpus = read_corpus(config, None if data is None else Path(data), config_path)
        self.decoders = Decoders(config, config_path, corpus)
        self.findings = Findings(self.decoders, self.root)
        self.first_steps = with_inputs(self.decoders.dev_outputs())

    def is_cached(self, step: Step) -> bool:
        return finished(self.root / step.key) is not None

    @property
    def is_ranked(self) -> bool:
        """Whether dev BLEU is known. Until it is, the config's order stands in for the ranking of schemes."""
        return all(map(self.is_cached, self.decoders.dev_outputs()))

    def combinations(self) -> Combinations:
        return Combinations(self.decoders, list(self.findings.dev_bleu() if self.is_ranked else self.decoders.models))

    def steps(self) -> list[Step]:
        return with_inputs([*self.first_steps, *self.combinations().targets()])

    def run(self, jobs: int | None = None, device: str = "auto", scheduler: str | None = None) -> Results:
        if NEURAL not in self.decoders.config.kinds:
            if device not in ("auto", "cpu"):
                log.warning(f"--device {device} has no effect, since the run has no neural decoder")
            device = "cpu"
        elif not scheduler:  # a cluster's GPUs are not this machine's
            from nbest.nmt.devices import pick_device

            pick_device(device)
        with open_workers(jobs, device, scheduler) as workers:
            self.root.mkdir(parents=True, exist_ok=True)
            steps = self.steps()
            if cached := sum(map(self.is_cached, steps)):
                log.info(f"{cached} of {len(steps)} steps are cached")
            run_steps(self.first_steps, self.root, workers, len(steps))
            steps = self.steps()
            run_steps(steps, self.root, workers, len(steps))
        combinations = self.combinations()
        results = self.findings.results(combinations)
        for warning in results.significance.warnings:
            log.warning(warning)
        self._remove_earlier_copies()
        self._export(combinations)
        assert results.best_system
        write_translator(self.folder, self.root, self.findings.headline(combinations), results.best_system)
        write_json(self.folder / RESULTS_FILE, results)
        write_lines(self.folder / REPORT_FILE, [render_experiment(results).rstrip()])
        seconds = sum(record.cpu_seconds for step in steps if (record := finished(self.root / step.key)))
        log.info(f"wrote {self.folder / REPORT_FILE}; its steps took {seconds / 60:.1f} CPU minutes in all")
        log.info(f"to translate with {results.best_system}: combiner translate {quote(str(self.folder))} --input FILE")
        return results

    def _remove_earlier_copies(self) -> None:
        """An earlier run in this folder may have had other systems. Files that the user put there stay."""
        with suppress(InputError):
            for name in read_results(self.folder / RESULTS_FILE).test_bleu:
                for copy in (f"outputs/{name}.txt", f"outputs/{long_name(name)}.txt"):
                    (self.folder / copy).unlink(missing_ok=True)
                for part in ("dev", "test"):
                    (self.folder / f"lists/{part}/systems/{name}.nbest").unlink(missing_ok=True)

    def _export(self, combinations: Combinations) -> None:
        """Copies under names that do not change, for the other commands."""
        file, decoders = self.findings.file, self.decoders
        headline = self.findings.headline(combinations)
        if decoders.config.control.epochs:
            headline[long_name(combinations.neural[0])] = decoders.long(combinations.neural[0], TEST)
        copies = {f"outputs/{name}.txt": file(step, OUTPUT_FILE) for name, step in headline.items()}
        for name, part in (("dev", RESCORING), ("test", TEST)):
            for path in Part.files(self.root / decoders.parts[part].key):
                copies[f"lists/{name}/{path.name}"] = path
            for scheme in decoders.models:
                copies[f"lists/{name}/systems/{scheme}.nbest"] = file(decoders.decode(scheme, part, True), LIST_FILE)
        for name, path in copies.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_lines(self.folder / name, iter_lines(path))


def _check_extras(config: Config) -> None:
    for kind, scheme in config.members.values():
        if extra := decoder_class(kind).extra:
            require_extra(extra)
        if scheme and SCHEMES[scheme].needs_analysis:
            require_extra("arabic")


def _check_folder(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError("is a file", path=folder, hint="Name a folder for the run.")
    if not (folder / STEPS).is_dir() and any(folder.iterdir()):
        raise InputError("is in use", path=folder, hint="Name a new or an empty folder, or that of an earlier run.")
