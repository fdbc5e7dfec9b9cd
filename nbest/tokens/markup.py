"""The pattern of markup: placeholders, tags and URLs, which a translation must not alter."""

import re

_URL = r"(?i:https?://|ftp://|mailto:|(?<![a-z0-9.@])www\.)[!#-&(-;=?-Z\[\]_a-z~]{1,2000}"
ATTRIBUTE = r"""([A-Za-z0-9_:.@-]++)(?:\s*+=\s*+("[^"<]*+"|'[^'<]*+'|[^\s"'<>/]++))?"""
_TAG = (
    r"<(?P<closing>/?)(?P<name>[A-Za-z][A-Za-z0-9:._-]*+|[0-9]++)"
    rf"(?P<attributes>(?:\s++{ATTRIBUTE})*+)\s*+(?P<empty>/?)>"
)
# No blank is a flag, and no digit comes before: "50% of" and "100%ig" are text.
_PRINTF = (
    r"%%|%[A-Z][A-Z0-9_]{2,40}%|(?<![0-9])%n|(?<![0-9])%(?:(?P<place>[1-9][0-9]?)\$|\((?P<key>\w++)\))?"
    r"(?P<conversion>#@\w{1,80}+@|[-+#0',]*+(?:[0-9]++|\*)?(?:\.(?:[0-9]++|\*))?"
    r"(?:(?:hh|ll|[hlLzjt])?[diuoxXeEfFgGcsrpvq@]|[bS]|t[A-Za-z]))"
)
_NUMBERED = r"(?P<numbered>%[1-9](?![0-9$]))"
_BRACES = r"[$%]?\{\{[^{}]*+\}\}|[$%]?\{[^{}]*+\}"
_CHOICE = r"\{\s*+(?P<argument>\w++)\s*+,\s*+(?P<kind>plural|selectordinal|select)\s*+,(?:\s*+offset:\s*+[0-9]++)?"
MARKUP = re.compile(
    rf"(?P<choice>{_CHOICE})|(?P<tag>{_TAG})|(?P<url>{_URL})|(?P<printf>{_PRINTF})|{_NUMBERED}|{_BRACES}|(?P<brace>[{{}}])"
)
