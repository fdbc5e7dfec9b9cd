"""Features grouped into the few reasons for a choice that a person can follow, and those reasons in words."""

import re
from functools import cache

SYSTEM, ESTIMATE, DECODER, NOT_FINITE = "system", "estimate", "decoder", "not-finite"
DOES_NOT_FIT, PER_DOCUMENT = "does-not-fit", "per-document"

_REASONS = {
    SYSTEM: (r"system\[.*\]|(quality|regression)\.(system|neighbours|leader)", "how good its system usually is"),
    ESTIMATE: (r"(quality|regression)\.(estimate|document)", "the quality estimates"),
    "agreement": (
        r"consensus.*|mbr\..*|score\[mbr\]|(quality|regression)\.(agreement|similarity)",
        "agreement with the others",
    ),
    "posterior": (r"(char-)?posterior\.matches", "wording that a reference is likely to have"),
    "document": (r"document\..*", "wording that fits the rest of the document"),
    "words": (r"regression\.words", "wording that was rated well on the dev set"),
    "translated": (r"quality\.copied", "words left untranslated"),
    "length": (r"length\..*|(quality|regression|(char-)?posterior)\.(length|long|short)", "length"),
    "rank": (r"rank\..*", "its place in its system's list"),
    "fluency": (r"(lm|causal-lm|target-oov)\..*", "fluency under a language model"),
    "alignment": (r"(ibm[12]|forced)\..*", "how well a translation model matches it to the source"),
    "source": (r"source\..*", "how well its system knows the source's words"),
    DECODER: (r"(?!(score|custom)\[).*:.*", "its system and that system's own scores"),
}
"""For each reason, the names of its features, and the words that follow "it won on"."""

_FAULTS = {
    "blank": "is blank",
    "guard.empty": "is blank",
    "copied": "copies the source",
    "guard.copied": "copies the source",
    "guard.truncated": "is far shorter than the other candidates",
    "guard.runaway": "is far longer than the other candidates",
    NOT_FINITE: "has a missing or infinite score",
    DOES_NOT_FIT: "cannot be joined to the pieces beside it",
    PER_DOCUMENT: "is not from the system that was chosen for the document",
}


@cache
def reason_of(feature: str) -> str:
    """The reason that a feature belongs to. A feature that belongs to none is a reason of its own."""
    if feature in _FAULTS or feature.startswith("keep."):
        return feature
    return next((reason for reason, (names, _) in _REASONS.items() if re.fullmatch(names, feature)), feature)


def fault_in_words(reason: str) -> str | None:
    """What follows "it" where this reason rules a candidate out. None for a reason that is only weighed."""
    if reason.startswith("keep."):
        return f"breaks the rule {reason.removeprefix('keep.')}"
    return _FAULTS.get(reason)


def reason_in_words(reason: str) -> str:
    if reason == "fusion":
        return "fusing parts of several candidates"
    if reason in _REASONS:
        return _REASONS[reason][1]
    if fault := fault_in_words(reason):
        return f"the other text {fault}"
    if named := re.fullmatch(r"(score|custom)\[(.*)\]", reason):
        return f"the {'score' if named[1] == 'score' else 'feature'} {named[2]}"
    return f"the feature {reason}"
