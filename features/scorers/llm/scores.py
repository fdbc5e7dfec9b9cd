"""The score in a judge's answer."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate

from features.scorers.llm.server import Answer, Token

_HIGHEST = 100
_NUMBER = r"(?P<number>[-−]?[0-9]++(?:\.[0-9]++)?+)"
_OUT_OF = r"\s*+(?:/|out of)\s*+100(?![0-9])"
_NEXT_WORD = r"(?:points?|for|because|as|since|due|based|and|but|with|on a scale (?:of|from) [01] to 100)\b"
_OTHER_SCALE = r"(?: points?)?[ *_(]*+(?:/|out of|to|or|[-–]) *+(?!100\))[0-9]"
_END = rf"(?:{_OUT_OF}|(?![0-9a-z]|,[0-9]|{_OTHER_SCALE}|[*_]* (?!{_NEXT_WORD})[a-z]))"
"""What follows a labelled number must not make it a count, a range, or a score on another scale."""
_LABEL = r"\b(?:score|rating|answer|(?:give|rate|score) (?:it|this|th(?:e|is) translation))"
_LABELLED = rf"{_LABEL}(?: \([^)\n]*+\))?(?: is| of| as| at| an?)*+[\s:：=*_`\"\[]++{_NUMBER}{_END}"
_ALONE = rf"^(?:[ *_`\"'\[]|<\w+>|\$*\\boxed\{{)*+{_NUMBER}(?:{_OUT_OF}| points)?(?:[ *_`\"'\]}}$%.\r]|</\w+>)*+$"
_FLAGS = re.IGNORECASE | re.MULTILINE
_FORMS = (
    _ALONE,
    _LABELLED,
    rf"(?<![\w.,−-]){_NUMBER}[*_]*+{_OUT_OF}",
    rf"\A\**(?![1-9] ){_NUMBER}\** [-–(] ?[a-z]",
)
"""A number alone on its line, after a label, out of 100, or before a comment. Any other may count something else."""
_FINAL_FORMS = (_ALONE, rf"(?:^[\W_]*+|\b(?:final|overall|total|the|my) |(?=give|rate)){_LABELLED}[\W_]*+$")
"""A line that gives the score of the whole, unlike `Fluency: 90/100`."""
_ECHO = re.compile(r"<((?:source|reference|translation)(?:-[0-9]+)?)>.*?(?:</\1>|\Z)", re.DOTALL)
"""A weak model repeats the prompt's texts, whose numbers are no scores."""
_DIGITS = re.compile("[0-9]+")


def read_score(answer: Answer) -> float:
    """NaN unless the answer states one score from 0 to 100. A final score on its last line overrules those before."""
    text = _ECHO.sub(lambda echo: "|" * len(echo[0]), answer.text)
    found = [match for form in _FORMS for match in re.finditer(form, text, _FLAGS)]
    last_line = text.rfind("\n") + 1
    if any(re.compile(form, _FLAGS).search(text, last_line) for form in _FINAL_FORMS):
        found = [match for match in found if match.start("number") >= last_line]
    scores = {float(match["number"].replace("−", "-")) for match in found}
    if len(scores) != 1 or not 0 <= (score := scores.pop()) <= _HIGHEST:
        return math.nan
    last = max(found, key=lambda match: match.start("number"))
    tokens = _tokens_of(last["number"], answer.text[last.end("number") :], answer.tokens)
    return _expected(int(score), tokens) if tokens else score


def _tokens_of(number: str, after: str, tokens: Sequence[Token]) -> list[Token]:
    """The tokens that spell a whole number. They are sought from the end, since reasoning may come first."""
    numbers = list(_DIGITS.finditer("".join(text for text, _ in tokens)))
    later = len(_DIGITS.findall(after))
    if later >= len(numbers) or (match := numbers[-1 - later])[0] != number:
        return []
    ends = accumulate(len(text) for text, _ in tokens)
    return [t for t, end in zip(tokens, ends, strict=True) if t[0] and match.start() < end < match.end() + len(t[0])]


def _expected(written: int, tokens: Sequence[Token]) -> float:
    """The mean of the scores that the model might have written, weighted by their probabilities.

    Some models write a digit at a time, and we do not see how another first digit would have gone on. So in place of
    the 8 of 85, a 7 stands for 75 and a 1 for 100: for whichever of 7 or 75, and of 1, 15 or 100, is nearest to 85.
    """
    weighted, prefix, reached = [], "", 1.0
    for text, likeliest in tokens:
        probabilities = {token: math.exp(min(logprob, 0)) for token, logprob in likeliest.items()}
        own = probabilities.pop(text, 1.0)
        for token, probability in probabilities.items():
            if match := re.fullmatch(r"[\s▁Ġ]*([0-9]{1,3})[\s.]*", token):
                start = prefix + match[1]
                may_go_on = len(tokens) > 1 and start in ("1", "10")
                endings = [start, *[start + "5"] * (len(tokens) > 1 and len(start) == 1), *["100"] * may_go_on]
                score = min(map(int, endings), key=lambda score: abs(score - written))
                weighted += [(score, reached * probability)] * (score <= _HIGHEST)
        prefix, reached = prefix + "".join(_DIGITS.findall(text)), reached * own
    weighted.append((written, reached))
    total = sum(probability for _, probability in weighted)
    return sum(score * probability for score, probability in weighted) / total if total else written
