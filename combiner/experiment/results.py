"""What an experiment found. These records are results.json. A `bleu` is on the test set unless it says dev."""

from pydantic import Field

from combiner.experiment.config import Config
from combiner.significance.results import ComparisonRecord
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, read_json

ROC_ONE_BEST, ROC, DRC, MULTI_SOURCE, DRC_MULTI_SOURCE = "ROC-1-best", "ROC", "DRC", "multi-source", "DRC-multi-source"
DRC_POOLED = "DRC-pooled"
JOINT_POOLS = (DRC_MULTI_SOURCE, DRC_POOLED)
"""They hold the multi-source list. Their candidates have every neural model's forced score, and the joint beam's."""


def long_name(scheme: str) -> str:
    """Of the second control."""
    return f"{scheme}-long"


class SchemeStatistics(Schema):
    """Of the test source, under a language model of the training source."""

    tokens: int
    oovs: int
    perplexity: float


class CurvePoint(Schema):
    percent: float
    pairs: int
    bleu: dict[str, float]


class OracleResult(Schema):
    bleu: float
    shares: dict[str, float]
    """The share of segments in which each scheme has the best candidate. A tie is divided evenly."""


class RescoringRecord(Schema):
    """What the rescoring part of dev said."""

    method: str
    dev_before: float
    """Of the best single list's first candidates."""
    dev_after: float
    held_out_gain: float | None
    """Over the best single list, by cross-validation. None for a single fit."""
    held_out_margin: float | None
    """Half the width of its 95% interval."""


class RescoredResult(RescoringRecord):
    bleu: float


class Variants(Schema):
    """One pool, rescored without and with forced scores from every scheme's model."""

    plain: RescoredResult
    forced: RescoredResult | None

    @property
    def takes_forced(self) -> bool:
        """By cross-validation on dev."""
        return self.forced is not None and (self.forced.held_out_gain or 0) > (self.plain.held_out_gain or 0)


class Ablation(Schema):
    all_schemes: RescoredResult
    best_schemes: RescoredResult | None
    """None if the best schemes are all of them."""


class JointResult(Schema):
    weights: dict[str, float]
    """Each neural model's share of the mixture. Other kinds of decoder have none."""
    word_reward: float = 0.0
    dev_start: float
    dev_tuned: float
    """Both on the segments of Och's loop."""
    bleu: float


class Ensemble(Schema):
    members: dict[str, float]
    """Each one's BLEU alone."""
    joint_bleu: float
    """In one beam: tuned, or with equal weights where `Results.decoders` is empty."""
    roc_bleu: float


class ControlResult(Schema):
    scheme: str
    seeds: Ensemble
    schemes: Ensemble
    joint: ComparisonRecord
    roc: ComparisonRecord
    """Both compare `schemes` with the baseline `seeds`."""


class LongControl(Schema):
    """The best scheme, trained for longer."""

    name: str
    updates: int
    best_update: int
    """The one whose weights were kept."""
    stopped_improving: bool
    """Whether `control.patience` checkpoints in a row failed to beat it, before the epochs ran out."""
    dev_bleu: float
    decoder: JointResult
    significance: ComparisonRecord
    """Of each combination, and of the scheme's usual model, against this one."""

    @property
    def scheme(self) -> str:
        return self.name.removesuffix(long_name(""))


class Results(Schema):
    format_version: int = Field(default=1, ge=1)
    test_bleu: dict[str, float]
    dev_bleu: dict[str, float]
    """Of each scheme on the whole dev set, best first."""
    expected_bleu: dict[str, float] = Field(default_factory=dict)
    """Of each system on the rescoring part of dev, best first. For a rescored one it is by cross-validation."""
    config: Config
    segments: dict[str, int]
    statistics: dict[str, SchemeStatistics]
    learning_curve: list[CurvePoint]
    oracles: dict[str, OracleResult]
    """Over 1-best outputs and over n-best lists."""
    list_first_bleu: float
    """Of the first candidates in the best scheme's n-best list, whose beam may be wider than the 1-best output's."""
    rescored: dict[str, Variants]
    ablation: dict[str, Ablation]
    privileged: dict[str, JointResult]
    multi_source: JointResult | None
    multi_source_by_kind: dict[str, JointResult] = Field(default_factory=dict)
    """In place of `multi_source` in a run with several kinds of decoder, by the name of the system."""
    drc_best_schemes: RescoredResult | None
    control: ControlResult | None
    decoders: dict[str, JointResult] = Field(default_factory=dict)
    """The tuning of each scheme's own decoder. Empty, like the next, in results from before that was done."""
    long_control: LongControl | None = None
    significance: ComparisonRecord
    best_share_without_joint: dict[str, float]
    """As `best_share` in `significance`, among the systems that use no joint decoding."""

    @property
    def multi_sources(self) -> dict[str, JointResult]:
        return {MULTI_SOURCE: self.multi_source} if self.multi_source else self.multi_source_by_kind

    @property
    def best_system(self) -> str | None:
        return next(iter(self.expected_bleu), None)

    @property
    def best_scheme(self) -> str:
        return next(iter(self.dev_bleu))


def read_results(path: FilePath) -> Results:
    return read_json(path, Results, "results file from `combiner run`")
