"""NIST's SGML and its XML flavour. Real files are not well-formed, so this looks only for the tags that matter."""

import re
import sys
from collections.abc import Iterator

from nbest.formats.base import Format, OpenedFile
from nbest.formats.markup.segments import PROLOG, REFERENCE, SOURCE, SYSTEM, Markup, refuse_entities

_ROLES = {"srcset": SOURCE, "refset": REFERENCE, "tstset": SYSTEM}
_TAG = re.compile(
    r"<(/?(?:srcset|refset|tstset|doc|seg)|!entity)(?![^\s/>])((?:[^<>\"]++|\"[^\"<]*+\")*)>?|<!--", re.I | re.A
)
_ATTRIBUTE = re.compile(r"""(?<!\w)(\w++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s/]++))""")
_LAYOUT_TAG = re.compile(r"</?(?:p|h1|hl|poster)>", re.I)
_ENTITY = re.compile(
    r"&(?:(amp|lt|gt|quot|apos)|#([0-9]{1,7})|#x([0-9a-fA-F]{1,6}));|<!\[CDATA\[((?:(?!<!\[CDATA\[).)*?)\]\]>", re.S
)
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}


def _is_sgml(file: OpenedFile) -> bool:
    if re.match(PROLOG + rb"<(mteval|srcset|refset|tstset)[\s>]", file.head, re.I | re.S):
        return True
    if re.match(rb"\s*<(\?xml|!doctype|doc\s+(doc)?id)", file.head, re.I) and re.search(rb"<seg[\s>]", file.head, re.I):
        hint = "WMT XML needs a <dataset>, and SGML a <srcset>, <refset> or <tstset>."
        raise file.error("has segments in markup, but no root element that is known", None, hint)
    return False


def read_sgml(file: OpenedFile) -> Markup:
    content = "".join(chunk.decode() for _, chunk in file.chunks())
    tags = list(_tags(file, content))
    markup = Markup(file.path)
    role, set_name, name, document = None, "", "", None
    for index, (tag, match, line) in enumerate(tags):
        attributes = {parts[0].lower(): _decode("".join(parts[1:])) for parts in _ATTRIBUTE.findall(match[2])}
        if tag in _ROLES:
            role, set_name = _ROLES[tag], attributes.get("sysid", attributes.get("refid", ""))
        elif tag == "doc":
            if "docid" not in attributes:
                raise file.error("<doc> has no docid", line, "Give each document an id.")
            document, name = attributes["docid"], attributes.get("sysid", set_name)
        elif tag == "/doc":
            document = None
        elif tag == "seg":
            if role is None or document is None or "id" not in attributes:
                problem = "<seg> needs an id, and a <doc> inside a <srcset>, <refset> or <tstset>"
                raise file.error(problem, line, "Correct it, or name the format with --input-format.")
            if index + 1 == len(tags):
                break
            text = "" if match[2].endswith("/") else content[match.end() : tags[index + 1][1].start()]
            if tags[index + 1][0] != "/seg":
                text = _LAYOUT_TAG.sub("", text)
            key = document, attributes["id"]
            markup.add(role, "" if role == SOURCE else name, key, _decode(text.strip(" \t\n")), line)
    if document is not None and tags[-1][0].removeprefix("/") not in _ROLES:
        raise file.error("ends inside a document", content.count("\n"), "Copy the file again: it is cut short.")
    if markup.versions.keys() == {SYSTEM}:  # wrapping scripts write a tstset whatever the text is
        markup.versions[REFERENCE] = markup.versions[SYSTEM]
    return markup


def _tags(file: OpenedFile, content: str) -> Iterator[tuple[str, re.Match[str], int]]:
    """Each tag outside comments: its name in lower case, its match and its line."""
    line, counted, position, in_segment = 1, 0, 0, False
    while match := _TAG.search(content, position):
        line, counted, position = line + content.count("\n", counted, match.start()), match.start(), match.end()
        if match[1] is None:
            if not in_segment:
                end = content.find("-->", position)
                position = len(content) if end < 0 else end
            continue
        tag = match[1].lower()
        if tag == "!entity":
            raise refuse_entities(file.path, line)
        in_segment = tag == "seg"
        yield tag, match, line


def _decode(text: str) -> str:
    """Decode each entity once. A bare ampersand stays."""

    def character(match: re.Match[str]) -> str:
        if match[1] or match[4] is not None:
            return _NAMED[match[1]] if match[1] else match[4]
        code = int(match[2]) if match[2] else int(match[3], 16)
        return chr(code) if 0 < code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF else match[0]

    return _ENTITY.sub(character, text)


SGML = Format("sgml", read_sgml, _is_sgml, markup=True)
