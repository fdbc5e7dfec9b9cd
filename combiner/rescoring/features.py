"""`combiner features`: every candidate with its features, for other tools."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from combiner.model import selection
from combiner.model.matching import match_name
from combiner.model.model import Model
from combiner.model.selection import AUTO, FeatureOptions
from combiner.rescoring.chooser import Chooser
from combiner.rescoring.export import write_list
from combiner.rescoring.lists import pool_list, scored_list
from combiner.rescoring.options import ChoiceOptions
from combiner.rescoring.parallel_text import write_parallel
from combiner.rules.tiers import mark_failures
from features.groups import GROUPS
from features.groups.base import FeatureInputs
from features.metrics import Metric, MetricOptions
from features.scorers import ScorerOptions
from nbest.errors import InputError, check_choice
from nbest.files.writing import check_output, open_whole
from nbest.formats.table import WRITERS
from nbest.loading import Inputs, ReadOptions, load_corpus
from nbest.pool.pool import SystemList


@dataclass(frozen=True)
class FeatureExport:
    output: str
    format: str
    model: str | None
    scorer: Sequence[str] | None
    jobs: int | None
    device: str

    def write(self, inputs: Inputs, reading: ReadOptions, metrics: MetricOptions, features: FeatureOptions) -> None:
        """Write the model's features and its score. Without a model, write the groups that `features` names."""
        check_choice([*WRITERS, "parallel"], self.format, "--format")
        inputs, model = features.config.complete(inputs), None if self.model is None else Model.load(self.model)
        adds_lms = len(features.resources.lms) > len(features.config.models.lms)
        if model and (features.groups != (AUTO,) or features.share or adds_lms or metrics != MetricOptions()):
            problem = "--features, --share, --lm, --tokenize and --lowercase come from the model"
            raise InputError(problem, hint="Leave them out, or leave out --model.")
        if self.format == "parallel" and self.scorer:
            raise InputError("--format parallel holds no scores", hint="Leave out --scorer, or run `combiner score`.")
        if self.format == "parallel":
            write_parallel(self.output, inputs, _as_tuned(reading, model, inputs) if model else reading, self.jobs)
            return
        resources = model.open_resources() if model else features.resources
        scoring = ScorerOptions.of(scorer=self.scorer)
        read = [*inputs.paths(), *resources.files(), *scoring.paths(), self.model, features.config.path]
        check_output(self.output, read)
        with open_whole(self.output) as file:
            if model:
                chooser = Chooser(model, scorer=self.scorer, jobs=self.jobs, device=self.device)
                for block in chooser.blocks(inputs, reading, ChoiceOptions()):
                    write_list(file, self.format, scored_list(block), block.corpus)
            else:
                scorers, inputs = scoring.open(self.device, self.jobs).directed(inputs)
                metric = metrics.make_one(True)
                corpus = scorers.add_scores(mark_failures(load_corpus(inputs, features.complete(reading), self.jobs)))
                scored = FeatureInputs(corpus, resources, metric.settings, self.device, self.jobs, share=features.share)
                write_list(file, self.format, _computed_list(scored, features.groups, metric), corpus)


def _as_tuned(reading: ReadOptions, model: Model, inputs: Inputs) -> ReadOptions:
    """The model's reading options, under the systems' present names, which parallel text keeps."""
    reading, names = model.read_options(reading), list(inputs.systems)
    is_single = len(names) == len(model.systems) == 1
    present = {name: names[0] if is_single else match_name(name, names) for name in model.systems}
    formats = {present.get(system) or system: name for system, name in reading.formats.items()}
    steps = {present.get(system) or system: steps for system, steps in reading.steps.items()}
    return replace(reading, formats=formats, steps=steps)


def _computed_list(inputs: FeatureInputs, asked: Sequence[str], metric: Metric) -> SystemList:
    pool = inputs.corpus.pool
    file_columns = selection.choose_columns(pool, (), inputs.share)
    inputs = replace(inputs, file_columns=selection.used_columns(file_columns))
    groups = selection.choose_groups(asked, inputs, metric, "--model MODEL.json, since it is learned in tuning")
    named = [pair for group in groups for pair in GROUPS[group].compute(inputs).items()]
    selection.require_distinct_names([name for name, _ in named])
    return pool_list(pool, dict(named), None, file_columns)
