"""A pretrained tokenizer's pieces, with the language codes of multilingual models."""

import re
from collections.abc import Sequence
from typing import Any

from nbest.errors import InputError, listed
from nbest.nmt.translator import Pieces

_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}")
"""NLLB's and mBART's."""


class PieceCoder:
    """It places the codes itself: a tokenizer takes an unknown one for <unk>, and a missing one for English."""

    def __init__(self, name: str, tokenizer: Any, source_language: str | None, target_language: str | None) -> None:
        self.tokenizer, self.end, codes = tokenizer, tokenizer.eos_token_id, _language_codes(tokenizer)
        self.separate = getattr(tokenizer, "separate_vocabs", False)
        self.target_vocabulary: dict[str, int] = tokenizer.target_encoder if self.separate else tokenizer.get_vocab()
        self.special = {self.target_vocabulary.get(token) for token in tokenizer.all_special_tokens} | {*codes.values()}
        self.languages = _checked_languages(name, tokenizer, codes, source_language, target_language)
        blank = tokenizer("").input_ids
        self.language_last = bool(blank) and blank[-1] in codes.values()
        self.target_language: int | None = None
        self.target_start: Pieces = []
        if codes:
            tokenizer.tgt_lang = target_language  # M2M-100's reads no target without it
            source, self.target_language = (codes[language] for language in self.languages)
            self.source_frame = ([], [self.end, source]) if self.language_last else ([source], [self.end])
        elif blank[-1:] == [self.end]:
            self.source_frame, self.target_start = (blank[:-1], [self.end]), blank[:-1]
        else:
            problem = "has a tokenizer that puts no end symbol after a text, so no search could tell where one ends"
            raise InputError(problem, path=name, hint="Translate with transformers, and give the output as a SYSTEM.")
        self.source_ending = len(self.source_frame[1])
        self.end = self.target_vocabulary[tokenizer.eos_token]

    def banned(self, outputs: int) -> list[int]:
        """Of a network with this many outputs: special pieces, and outputs that have no piece."""
        allowed = {*self.target_vocabulary.values()} - self.special | {*self.target_start, self.end}
        return sorted(set(range(outputs)) - allowed)

    def encode_sources(self, lines: Sequence[str]) -> list[Pieces]:
        before, after = self.source_frame
        encoded = self.tokenizer(list(lines), add_special_tokens=False, verbose=False).input_ids
        return [[*before, *ids, *after] for ids in encoded]

    def encode_targets(self, lines: Sequence[str]) -> list[Pieces]:
        encoded = self.tokenizer(text_target=list(lines), add_special_tokens=False, verbose=False).input_ids
        return [[*self.target_start, *ids, self.end] for ids in encoded]

    def decode_targets(self, targets: Sequence[Pieces]) -> list[str]:
        plain = [[piece for piece in pieces if piece not in self.special] for pieces in targets]
        if self.separate:  # Marian's own decoding looks for special pieces under the source's ids
            texts = ["".join(map(self.tokenizer.decoder.get, ids)).replace("\u2581", " ") for ids in plain]
        else:
            texts = [self.tokenizer.decode(ids, clean_up_tokenization_spaces=False) for ids in plain]
        return [" ".join(text.split()) for text in texts]


def _language_codes(tokenizer: Any) -> dict[str, int]:
    """Their ids. Some versions of transformers open NLLB's tokenizer as a plain one, which has them all the same."""
    codes = {token: piece for token, piece in tokenizer.get_added_vocab().items() if _CODE.fullmatch(token)}
    codes |= getattr(tokenizer, "lang_code_to_id", {})
    return {code: piece for code, piece in codes.items() if piece != tokenizer.unk_token_id}


def _checked_languages(
    name: str, tokenizer: Any, codes: dict[str, int], source: str | None, target: str | None
) -> list[str]:
    if not codes:
        if hasattr(tokenizer, "src_lang"):
            hint = "NLLB's, M2M-100's and mBART's are understood."
            raise InputError("needs language codes of an unknown kind", path=name, hint=hint)
        if source or target:
            hint = "Leave the languages out. T5's task, or Marian's >>fra<<, is a prefix."
            raise InputError("has no language codes", path=name, hint=hint)
        return []
    if not (source and target):
        hint = (
            "Give --source-language and --target-language, or under [forced] source_language and target_language. "
            f"Its codes are: {listed(sorted(codes))}."
        )
        raise InputError("is multilingual, and must be told both languages", path=name, hint=hint)
    for code in (source, target):
        if code not in codes:
            near = [known for known in sorted(codes) if known.startswith(code[:2].lower())]
            hint = f"Its codes include: {listed(near or sorted(codes))}."
            raise InputError(f"has no language code {code!r}", path=name, hint=hint)
    return [source, target]
