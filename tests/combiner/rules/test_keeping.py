import pytest

from combiner.rules.markup import keeps_markup
from combiner.rules.numbers import keeps_numbers

DELETE = "Delete <b>{count}</b> files from %s?"
PLURAL = "{n, plural, one {# file of {user}} other {# files of {user}}}"
SELECT = "{sex, select, female {She} other {They}} left"


@pytest.mark.parametrize(
    ("source", "text", "kept"),
    [
        (DELETE, "Aus %s <b>{count}</b> Dateien löschen?", True),
        (DELETE, "<b>{Anzahl}</b> Dateien aus %s löschen?", False),
        (DELETE, "<b>{count}</b> Dateien aus % s löschen?", False),
        (DELETE, "<b>{count} Dateien aus %s löschen?", False),
        (DELETE, "</b>{count}<b> Dateien aus %s löschen?", False),
        (DELETE, "< b>{count}</b> Dateien aus %s löschen?", False),
        (DELETE, "<b>{count}</b> Dateien aus %s %s löschen?", False),
        (DELETE, "<b>{count}}</b> Dateien aus %s löschen?", False),
        ("%s has %d", "%2$d hat %1$s", True),
        ("%1$s has", "%s hat", False),
        ("%s has %d", "%d hat %s", False),
        ("%(name)s: %.2f%%", "%.2f%% für %(name)s", True),
        ("%(name)s: %.2f%%", "%(name)s: %.2f%", False),
        ("%1 of %2", "%2 中的 %1", True),
        ("%1 of %2", "%1 von", False),
        ("50% of them, 100% sure", "50 % der Leute, 100%ig", True),
        ("5% more", "%5 daha", True),
        ("Hi {{ name }}, ${x}", "${x}: Hallo {{name}}", True),
        ("Hi {{name}}, ${x}", "Hallo {name}, ${x}", False),
        ("{0:.2f} at {d, date, short}", "{0:.2f} am {d, Datum, kurz}", False),
        (PLURAL, "{n, plural, one {# plik {user}} few {# pliki {user}} other {# plików {user}}}", True),
        (PLURAL, "{n, plural, other {{user}的#个文件}}", True),
        (PLURAL, "{n, plural, eins {# Datei von {user}} other {# Dateien von {user}}}", False),
        (PLURAL, "{n, Plural, one {# Datei von {user}} other {# Dateien von {user}}}", False),
        (PLURAL, "{n, plural, one {Datei von {user}} other {Dateien von {user}}}", False),
        (PLURAL, "{n, plural, one {# Datei von {user}} other {# Dateien von {user}}", False),
        (SELECT, "{sex, select, female {Sie} other {Er}} ging", True),
        (SELECT, "{sex, select, weiblich {Sie} other {Er}} ging", False),
        ('<a href="/a" title="Home">go</a><br/>', "<a title='Start' href='/a'>los</a><br />", True),
        ('<a href="/a">go</a>', '<a href="/b">los</a>', False),
        ('<img alt="Photo of {name}">', '<img alt="Foto von {Name}">', False),
        ("<p><b>a<br></b></p>", "<p><b>a<br></p></b>", False),
        ("a < b and b > c, I <3 it", "a<b 且 b > c", True),
        ("plain", "ein <unk>", False),
        ("See https://a.example/x?y=1.", "见https://a.example/x?y=1。", True),
        ("See (www.a.example/help)", "Siehe „www.a.example/help“", True),
        ("See https://a.example/help", "Siehe https://a.example/hilfe", False),
    ],
)
def test_markup(source, text, kept):
    assert keeps_markup(source, text) is kept


@pytest.mark.parametrize(
    ("source", "text", "kept"),
    [
        ("1,234,567.50 euros", "1.234.567,50 Euro", True),
        ("1,234,567.50 euros", "1 234 567,50 euros", True),
        ("1,234,567.5", "١٬٢٣٤٬٥٦٧٫٥", True),
        ("1234567", "१२,३४,५६७", True),
        ("10,000 m2", "１００００ m²", True),
        ("on 03/12/2020 at 09:05", "am 12.3.2020 um 9.05 Uhr", True),
        ("2020-03-12", "2020年3月12日", True),
        ("100 and 200", "100，200", True),
        ("5 rooms of 100", "5 100er", True),
        ("退回20万元", "returned 200,000 yuan", True),
        ("£7.5 million", "750万英镑", True),
        ("5 million", "5 miljoonaa", True),
        ("by 5.30pm", "bis 17:30 Uhr", True),
        ("it is his", "it&#39;s his", True),
        ("20万", "20,000", False),
        ("120 dollars", "210 Dollar", False),
        ("120 dollars", "Dollar", False),
        ("dollars", "5 Dollar", False),
        ("1.5", "15", False),
        ("1.05", "1,5", False),
        ("3.5", "5,3", False),
        ("0.125", "125", False),
        ("1,000", "100", False),
        ("7 and 7", "7", False),
        ("%s has %d", "%2$d hat %1$s", True),
    ],
)
def test_numbers(source, text, kept):
    assert keeps_numbers(source, text) is kept
