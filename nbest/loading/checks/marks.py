"""Warnings about text that still has a decoder's marks. Each names the `--postprocess` step that removes them."""

import re
from collections.abc import Callable, Mapping, Sequence
from unicodedata import is_normalized

from nbest.errors import listed, log
from nbest.formats.replies import REASONING_MARK
from nbest.loading.postprocess.steps import HTML_ESCAPE, unescape
from nbest.loading.postprocess.subwords import BYTE_PIECE, SPAN, remove_control, remove_control_tokens

Samples = Mapping[str, Sequence[str]]
"""Some lines of each file, by what messages call it."""

_MARKED_SHARE = 0.05
_MARKS = (  # the step, what it removes, how that shows, and the share of lines that may have it by chance
    ("bpe", "subword marks (@@)", r"(?<![^ ])(?![^ ]*@@\w)[^ ]*@@(?: |$)", 0),
    ("bpe", "subword marks (</w>)", "^(?!.*<w>).*</w>$", 0.5),
    ("sentencepiece", "subword marks (▁)", "▁", 0),
    ("sentencepiece", "byte pieces (<0xE2>)", BYTE_PIECE.pattern, 0),
    ("wordpiece", "subword marks (##)", r" ##(?<=\w ##)\w++(?!#)", _MARKED_SHARE),
    ("bytes", "subword marks (Ġ)", r" Ġ[^ ]*+(?: [^ Ġ]++)?+ Ġ", 0.3),
    ("joiners", "subword marks (￭)", "￭", 0),
    ("joiners", "case marks (｟mrk_case_modifier_C｠, ￨C)", "｟mrk_|￨[CULMN](?: |$)", 0),
    ("spans", "phrase spans (|0-1|)", SPAN.pattern, _MARKED_SHARE),
    ("factors", "factors (house|NN)", r"^(?:[^ |]++\|[^ ]++(?: ++|$)){2,}+$", 0.5),
)
_CHAT_MARK = re.compile(rf"{REASONING_MARK.pattern}|<[|｜][\w▁]++[|｜]>")
_NUMBERS_LEFT = re.compile(r" \|\|\| (?:\w++= ?)?-?[0-9]++[-.][0-9]")


def check_marks(systems: Samples, references: Samples, sources: Samples) -> None:
    _check_subwords(systems, references)
    _check_control_tokens(systems, {**references, **sources})
    _check_reasoning(systems, {**references, **sources})
    _check_unicode_forms(systems, references)
    _check_escapes(systems, references)
    _check_tokenization(systems, references)
    if names := _marked(systems, _NUMBERS_LEFT, 0.5):
        log.warning("scores or alignments after `|||` in %s would be scored as words. Cut them off.", listed(names))


def _marked(samples: Samples, pattern: re.Pattern[str], share: float = 0) -> list[str]:
    """The files in which more than this share of the lines has the pattern."""
    return [name for name, lines in samples.items() if sum(map(bool, map(pattern.search, lines))) > share * len(lines)]


def _partition(samples: Samples, test: Callable[[Sequence[str]], bool | None]) -> tuple[list[str], list[str]]:
    """The files for which the test is True, and those for which it is False."""
    results = {name: test(lines) for name, lines in samples.items()}
    return [name for name in results if results[name]], [name for name in results if results[name] is False]


def _flag(steps: str, names: Sequence[str], systems: Samples) -> str:
    return f"--postprocess {steps}" if len(names) == len(systems) else f"--postprocess {names[0]}={steps}"


def _check_subwords(systems: Samples, references: Samples) -> None:
    lines = [line for samples in (systems, references) for lines in samples.values() for line in lines]
    for step, marks, pattern, share in _MARKS:
        if not any(map(re.compile(pattern).search, lines)):
            continue
        if names := _marked(systems, re.compile(pattern), share):
            flag = _flag(step, names, systems)
            verb = "Merge" if marks.startswith(("subword", "byte")) else "Remove"
            log.warning("%s in %s would be scored as words. %s them with %s.", marks, listed(names), verb, flag)
        if origins := _marked(references, re.compile(pattern), share):
            hint = "--postprocess is for systems: give raw references."
            log.warning("%s in %s would be scored as words. %s", marks, listed(origins), hint)


def _control_tokens(lines: Sequence[str]) -> list[str]:
    """The first control token of each line that has one. The list is empty if such lines are rare."""
    tokens = []
    for line in lines:
        if (rest := remove_control_tokens(line)) != line:
            tokens.append(line.replace(rest, " ", bool(rest)).split()[0][:30])
    return tokens if len(tokens) > _MARKED_SHARE * len(lines) else []


def _check_control_tokens(systems: Samples, others: Samples) -> None:
    expected = {token for lines in others.values() for token in _control_tokens(lines)}
    unexpected = {name: [t for t in _control_tokens(lines) if t not in expected] for name, lines in systems.items()}
    if names := [name for name in unexpected if unexpected[name]]:
        example = unexpected[names[0]][0]
        problem = f"control tokens such as {example} in {listed(names)} would be scored and written as words"
        log.warning("%s. Remove them with %s.", problem, _flag("control", names, systems))


def _check_reasoning(systems: Samples, others: Samples) -> None:
    """One line is enough, as its reasoning may be many times as long as its answer."""
    expected = {mark for lines in others.values() for line in lines for mark in _CHAT_MARK.findall(line)}
    for name, lines in systems.items():
        for line in map(remove_control_tokens, lines):
            if marks := [mark for mark in _CHAT_MARK.findall(line) if mark not in expected]:
                hint = f"Remove it with {_flag('control', [name], systems)}."
                if _CHAT_MARK.search(remove_control(line)):
                    hint = "--postprocess control cannot tell where the answer is, so remove the rest yourself."
                log.warning("%s in %s looks like reasoning, and would be read as text. %s", marks[0], name, hint)
                break


def _is_composed(lines: Sequence[str]) -> bool | None:
    """Whether a letter and its accents are one character. None if the lines hardly show it."""
    forms = [(is_normalized("NFC", line), is_normalized("NFD", line)) for line in lines]
    composed, other = forms.count((True, False)), sum(not is_nfc for is_nfc, _ in forms)
    return other < composed if composed + other > _MARKED_SHARE * len(lines) else None


def _check_unicode_forms(systems: Samples, references: Samples) -> None:
    composed, others = _partition({**references, **systems}, _is_composed)
    if composed and others:
        hint = "Normalise the references to NFC"
        if not references.keys() & others:
            hint = f"Normalise it with {_flag('nfc', others, systems)}"
        elif not references.keys() & composed:
            hint += f", or give {_flag('nfd', composed, systems)}"
        problem = f"the text is in Unicode's form NFC in {listed(composed, most=3)}, but not in {listed(others)}"
        log.warning("%s, so words that look the same do not match. %s.", problem, hint)


def _check_escapes(systems: Samples, references: Samples) -> None:
    names = _marked(systems, HTML_ESCAPE, _MARKED_SHARE)
    others = references or {name: lines for name, lines in systems.items() if name not in names}
    if names and others and not _marked(others, HTML_ESCAPE):
        escapes = {escape for name in names for line in systems[name] for escape in HTML_ESCAPE.findall(line)}
        step = "unescape" if all(unescape(escape) != escape for escape in escapes) else "html"
        problem = f"escapes such as {min(escapes)} are in {listed(names)}, but not in {listed(others, most=3)}"
        log.warning("%s. Undo them with %s.", problem, _flag(step, names, systems))


def _is_tokenized(lines: Sequence[str]) -> bool | None:
    """Whether commas and final stops stand apart from their words. None if that is unclear."""
    text = "\n".join(line.rstrip() for line in lines) + "\n"
    apart = text.count(" , ") + text.count(" .\n") + text.count(" ，") + text.count(" 。")
    marks = text.count(", ") + text.count(".\n") + text.count("，") + text.count("。")
    return True if apart > 0.7 * marks else False if apart < 0.3 * marks else None


def _check_tokenization(systems: Samples, references: Samples) -> None:
    tokenized, raw = _partition(systems, _is_tokenized)
    tokenized_references, raw_references = _partition(references, _is_tokenized)
    if tokenized and (raw or raw_references):
        problem = f"the text is tokenized in {listed(tokenized)}, but not in {listed(raw_references + raw, most=3)}"
        log.warning("%s. Detokenize it with %s.", problem, _flag("detokenize", tokenized, systems))
    elif raw and tokenized_references:
        problem = f"the text is tokenized in {listed(tokenized_references)}, but not in {listed(raw, most=3)}"
        log.warning("%s. Give raw references, or no --postprocess that detokenizes.", problem)
