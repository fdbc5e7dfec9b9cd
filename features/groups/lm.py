"""The `lm` and `target-oov` groups: what n-gram models of the target language make of a candidate."""

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues
from features.models.resources import NgramLm
from nbest.compute.arrays import Ints
from nbest.lm.loading import load_lm
from nbest.lm.model import LanguageModel, LineScores
from nbest.lm.report import warn_of_mismatch
from nbest.pool.texts import Texts
from nbest.tokens.words import Tokenization


def candidate_words(inputs: FeatureInputs, tokenization: Tokenization) -> tuple[Texts, Ints]:
    return inputs.once(("words", tokenization), lambda: tokenization.split(inputs.corpus.pool.texts))


def open_lm(inputs: FeatureInputs, spec: NgramLm) -> LanguageModel:
    return inputs.resources.once(spec, lambda: load_lm(spec.path, spec.tokenize, spec.lowercase))


def check_coverage(inputs: FeatureInputs, model: str, text: str, oovs: int, words: int, settings: str) -> None:
    """Warn of a model that does not fit the text, judging by the first block."""
    inputs.resources.once(("coverage", model, text), lambda: warn_of_mismatch(model, text, oovs, words, settings))


def lm_columns(inputs: FeatureInputs) -> FeatureValues:
    columns: FeatureValues = {}
    for name, spec in inputs.resources.lms.items():
        scores = _scores(inputs, spec)
        columns[f"lm.{name}.logprob"] = scores.logprob
        columns[f"lm.{name}.log-ppl"] = scores.log_perplexity
    return columns


def target_oov_columns(inputs: FeatureInputs) -> FeatureValues:
    return {
        f"target-oov.{name}": _scores(inputs, spec).oovs.astype(float) for name, spec in inputs.resources.lms.items()
    }


def _scores(inputs: FeatureInputs, spec: NgramLm) -> LineScores:
    model = open_lm(inputs, spec)
    scores = inputs.once(spec, lambda: model.score_words(*candidate_words(inputs, model.tokenization)))
    settings = "tokenize and lowercase in --config"
    check_coverage(inputs, spec.path, "the candidates", int(scores.oovs.sum()), int(scores.words.sum()), settings)
    return scores


def _target_lm(inputs: FeatureInputs) -> str | None:
    return None if inputs.resources.lms else "--lm FILE"


GROUPS = FeatureGroup("lm", lm_columns, [_target_lm]), FeatureGroup("target-oov", target_oov_columns, [_target_lm])
