"""The kinds of scorer that `--scorer` can name. The other modules here serve feature groups."""

from features.scorers.base import Scorer
from features.scorers.kinds.comet import Comet
from features.scorers.kinds.command import Command
from features.scorers.kinds.embedding import Embedding
from features.scorers.kinds.llm import Llm
from features.scorers.kinds.metricx import MetricX

KINDS: dict[str, type[Scorer]] = {kind.kind: kind for kind in (Comet, MetricX, Embedding, Llm, Command)}
