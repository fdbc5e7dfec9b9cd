"""Choosing among translations, and proving that it helped.

`__all__` is the public API. Its names load on first use, so that the command starts at once.
"""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from combiner.decoders.outside import tune_decoder
    from combiner.experiment.translator import CombinedTranslator
    from combiner.model.model import Model
    from combiner.oracle import find_oracle
    from combiner.rescoring.combine import Combiner, combine
    from combiner.rescoring.rewriting import rewrite
    from combiner.significance import compare
    from combiner.significance.table import tabulate
    from combiner.tuning.tune import tune
    from nbest.errors import InputError

__all__ = [
    "CombinedTranslator",
    "Combiner",
    "InputError",
    "Model",
    "combine",
    "compare",
    "find_oracle",
    "rewrite",
    "tabulate",
    "tune",
    "tune_decoder",
]

_MODULES = {
    "CombinedTranslator": "combiner.experiment.translator",
    "Combiner": "combiner.rescoring.combine",
    "InputError": "nbest.errors",
    "Model": "combiner.model.model",
    "combine": "combiner.rescoring.combine",
    "compare": "combiner.significance",
    "find_oracle": "combiner.oracle",
    "rewrite": "combiner.rescoring.rewriting",
    "tabulate": "combiner.significance.table",
    "tune": "combiner.tuning.tune",
    "tune_decoder": "combiner.decoders.outside",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__]


def _refuse_hidden_packages() -> None:
    """`features` and `nbest` are common names, and Python looks in the script's own folder first."""
    for name in ("features", "nbest"):
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent != Path(__file__).resolve().parent.parent / name:
            raise ImportError(f"{spec.origin} hides nbest-combiner's own package {name!r}. Rename it, or move it.")


_refuse_hidden_packages()
