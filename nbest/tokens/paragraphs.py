"""Paragraphs. A blank line parts them, as in WMT's test sets."""

import re

PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")


def count_paragraphs(text: str) -> int:
    """Blank lines at the start and at the end do not count, and a blank text is one paragraph."""
    return 1 + len(PARAGRAPH_BREAK.findall(text.strip())) if "\n" in text else 1
