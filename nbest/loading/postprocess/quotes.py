"""Detokenizing by Moses's rules, which know only straight quotes, and by our own for typographic ones."""

import re

_GLUE = "\uffff"
"""Marks where a blank is to be removed. It is a Unicode noncharacter, so no text has it."""
_CLOSERS = {"“": "”", "‘": "’", "„": "“”", "‚": "‘’", "«": "»", "»": "«»", "‹": "›", "›": "‹›", "”": "”"}
"""The closing quotes that can match each opening quote."""
_OPENERS = {
    **dict.fromkeys(("de", "cs", "sk", "sl", "da", "hr", "hu"), "„‚»›"),
    **dict.fromkeys(("bg", "et", "is", "lt", "ru", "uk"), "„‚«‹"),
    **dict.fromkeys(("sv", "fi"), "”»“‘„"),
}
_USUAL_OPENERS = "“‘„‚«‹"
_QUOTE = re.compile("[“”‘’„‚«»‹›]")
_CLITIC = re.compile("s|t|d|m|re|ve|ll|am|all|clock", re.I)
_ELIDING = ("fr", "it", "ca", "ga")


def detokenize(text: str, language: str = "en") -> str:
    return "\n".join(_detokenize_line(line, language) for line in text.split("\n"))


def _detokenize_line(text: str, language: str) -> str:
    from sacremoses import MosesDetokenizer

    tokens = _glue_quotes(text.split(), language) if _QUOTE.search(text) else text.split(" ")
    return re.sub(f" ?{_GLUE} ?", "", str(MosesDetokenizer(language).detokenize(tokens, unescape=False)))


def _glue_quotes(tokens: list[str], language: str) -> list[str]:
    """Mark the side of each quote and apostrophe on which it touches its word."""
    glued: list[str] = []
    opened: list[str] = []
    last = {token: index for index, token in enumerate(tokens)}
    for index, (before, token, after) in enumerate(zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False)):
        left = right = False
        closes = bool(opened) and len(token) == 1 and token in _CLOSERS[opened[-1]]
        if token == "’" and _is_inside_word(before, after, language, closes):
            left = right = True
        elif closes:
            left = bool(opened.pop())
        elif _QUOTE.fullmatch(token):
            # A quote that opens in another language's style shows it by its partner.
            partnered = token in "“‘«‹" and last.get(_CLOSERS[token], -1) > index
            right = token != "’" and (not before or partnered or token in _OPENERS.get(language, _USUAL_OPENERS))
            left = not right
            if right:
                opened.append(token)
        else:
            left = token[0] == "’" and bool(_CLITIC.fullmatch(token[1:]))
            right = token[-1] == "’" and language in _ELIDING and after[:1].isalpha() and token[-2].isalpha()
        if language == "fr" and token in "«»‹›":
            left = right = False
        elif language in ("zh", "ja") and (left or right):
            left = right = True
        glued.append((_GLUE if left else "") + token + (_GLUE if right else ""))
    return glued


def _is_inside_word(before: str, after: str, language: str, could_close: bool) -> bool:
    if not (before[-1:].isalnum() and after[:1].isalpha()):
        return False
    if _CLITIC.fullmatch(after) and (language == "en" or not could_close):
        return True
    if language in _ELIDING:
        return not could_close or len(before) <= 2
    return not could_close and (len(before) == 1 or (language != "en" and before[-1] not in "sxzß"))
