"""The rules of `--keep`, which are constraints on a candidate given its source."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from combiner.rules.markup import has_markup, keeps_markup
from combiner.rules.numbers import keeps_numbers
from nbest.compute.arrays import Bools
from nbest.errors import InputError, look_up
from nbest.pool.pool import Corpus
from nbest.tokens.paragraphs import count_paragraphs

Rule = Callable[[str, str], bool]
"""Whether a candidate passes, given its source and its text."""


def keeps_paragraphs(source: str, text: str) -> bool:
    return count_paragraphs(source) == count_paragraphs(text)


RULES: dict[str, Rule] = {"markup": keeps_markup, "numbers": keeps_numbers, "paragraphs": keeps_paragraphs}


def parse_rules(keep: str | Rule | Sequence[str | Rule] | None) -> dict[str, Rule]:
    """The rules, by the names that explanations use for them."""
    rules: dict[str, Rule] = {}
    for entry in [keep] if isinstance(keep, str) or callable(keep) else keep or ():
        if callable(entry):
            rules = joined_rules(rules, {f"keep.{getattr(entry, '__name__', 'rule').strip('<>')}": entry})
        else:
            rules |= {f"keep.{name}": look_up(RULES, name, "--keep rule") for name in str(entry).split(",")}
    return rules


def joined_rules(first: Mapping[str, Rule], more: Mapping[str, Rule]) -> dict[str, Rule]:
    """Functions may share a name, as all lambdas do, so a later one gets a number."""
    rules = dict(first)
    for name, rule in more.items():
        rules[name if rules.get(name, rule) is rule else f"{name}-{len(rules) + 1}"] = rule
    return rules


def passes(rule: Rule, corpus: Corpus, row: int, text: str) -> bool:
    """Whether `text` passes the rule, given the source of this row."""
    system = corpus.pool.systems[corpus.pool.system[row]]
    if (lines := corpus.source_of(system)) is None:
        raise InputError(f"--keep compares with the source, and {system} has none", hint="Give --source FILE.")
    return bool(rule(lines[corpus.pool.segment[row]], text))


def violations(rule: Rule, corpus: Corpus) -> list[Bools]:
    """(candidates,) which break the rule, followed by which also break its weaker form, if it has one."""
    forms = (rule, has_markup) if rule is keeps_markup else (rule,)
    texts = list(corpus.pool.texts)
    broken = [np.array([not passes(form, corpus, row, text) for row, text in enumerate(texts)]) for form in forms]
    if rule is keeps_paragraphs and corpus.pieces:
        broken[0] |= ~corpus.pieces.ends_as_source
    return broken
