"""The XML of the WMT tasks since 2021."""

import re
from xml.parsers import expat

from nbest.errors import listed
from nbest.files import limits
from nbest.formats.base import Format, OpenedFile
from nbest.formats.markup.segments import PROLOG, REFERENCE, SOURCE, SYSTEM, Markup, refuse_entities

_ROOT = re.compile(PROLOG + rb"<dataset[\s>]", re.I | re.S)
_ROLES = {"src": (SOURCE, ""), "ref": (REFERENCE, "translator"), "hyp": (SYSTEM, "system")}


class _Reader:
    def __init__(self, file: OpenedFile) -> None:
        self.file, self.markup = file, Markup(file.path)
        self.parser = expat.ParserCreate("utf-8")  # the chunks are UTF-8, whatever the file declares
        self.open: list[tuple[str, dict[str, str]]] = []
        self.text: list[str] | None = None
        self.segment_line = self.test_suites = 0
        self.languages: dict[str, set[str]] = {"ref": set(), "hyp": set()}
        self.translators: dict[str, str] = {}
        """The translator of each document whose <src> names one."""

    def read(self) -> Markup:
        parser = self.parser
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._entity
        try:
            for _, chunk in self.file.chunks():
                parser.Parse(chunk)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            problem = f"is not well-formed XML ({expat.ErrorString(error.code)})"
            hint = "Correct it, or copy the file again if it is cut short."
            raise self.file.error(problem, error.lineno, hint) from None
        for languages in self.languages.values():
            if len(languages) > 1:
                problem = f"has translations into several languages ({listed(sorted(languages))})"
                raise self.file.error(problem, None, "Give a file for one language pair.")
        ref, hyp = self.languages["ref"], self.languages["hyp"]
        if ref and hyp and ref != hyp:
            self.file.notice(f"its references are marked as {min(ref)!r}, and its systems as {min(hyp)!r}")
        self._name_references()
        if self.test_suites:
            self.file.notice(f"test-suite documents ({self.test_suites}) are read like any other")
        return self.markup

    def _name_references(self) -> None:
        """An unnamed <ref> fills the gaps of the translator whom its <src> names, or else of the only one."""
        references = self.markup.versions.get(REFERENCE, {})
        named, unnamed = [name for name in references if name], references.get("", {})
        only = named[0] if len(named) == 1 and not unnamed.keys() & references[named[0]].keys() else ""
        for key in list(unnamed):
            name = only or self.translators.get(key[0], "")
            if name in named and key not in references[name]:
                references[name][key] = unnamed.pop(key)
        if not unnamed:
            references.pop("", None)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        line = self.parser.CurrentLineNumber
        self.open.append((tag, attributes))
        if len(self.open) > limits.NESTING:
            problem = f"is nested deeper than the limit of {limits.NESTING}"
            raise self.file.error(problem, line, "Remove the extra levels.")
        if tag in ("doc", "seg") and "id" not in attributes:
            raise self.file.error(f"<{tag}> has no id", line, "Give each document and segment an id.")
        if tag == "seg":
            if self.text is not None:
                raise self.file.error("<seg> is inside another", line, "Close each segment before the next.")
            self.text, self.segment_line = [], line
        elif tag == "doc":
            self.test_suites += "testsuite" in attributes
        elif tag == "src" and "translator" in attributes:
            self.translators[dict(self.open).get("doc", {}).get("id", "")] = attributes["translator"]
        elif tag in ("ref", "hyp") and "lang" in attributes:
            self.languages[tag].add(attributes["lang"].lower().replace("_", "-").partition("-")[0])

    def _characters(self, text: str) -> None:
        if self.text is not None:
            self.text.append(text)

    def _end(self, tag: str) -> None:
        _, attributes = self.open.pop()
        if tag != "seg":
            return
        text, self.text = "".join(self.text or ()), None
        around = dict(self.open)
        if "supplemental" in around:
            return
        holder = next((name for name in _ROLES if name in around), None)
        if holder is None or "doc" not in around:
            problem = "<seg> is outside the <src>, <ref> or <hyp> of a <doc>"
            raise self.file.error(problem, self.segment_line, "Correct it, or name the format with --input-format.")
        role, naming = _ROLES[holder]
        key = around["doc"]["id"], attributes["id"]
        self.markup.add(role, around[holder].get(naming, ""), key, text, self.segment_line)

    def _entity(self, *_: object) -> None:
        raise refuse_entities(self.file.path, self.parser.CurrentLineNumber)


WMT_XML = Format("wmt-xml", lambda file: _Reader(file).read(), lambda file: bool(_ROOT.match(file.head)), markup=True)
