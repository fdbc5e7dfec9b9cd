import pytest

from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, load_corpus

XML = """<?xml version="1.0" encoding="UTF-16"?>
<dataset id="t"><collection id="general">
<doc id="one"><src lang="de"><p><seg id="1">eins</seg><seg id="2">zwei</seg></p></src>
<ref lang="en" translator="A"><p><seg id="1">one &amp;lt;</seg><seg id="2">two</seg></p></ref>
<ref lang="en" translator="B"><p><seg id="2">
  a pair
  of them
</seg></p></ref>
<hyp lang="en" system="x"><p><seg id="1">x1</seg><seg id="2"/></p></hyp>
<hyp lang="en" system="y"><p><seg id="1">y1</seg><seg id="2">y2</seg></p></hyp>
<supplemental type="clean"><p><seg id="1">not read</seg></p></supplemental></doc>
<doc id="two"><src lang="de"><p><seg id="1">drei</seg></p></src>
<ref lang="en" translator="A"><p><seg id="1">three</seg></p></ref>
<hyp lang="en" system="y"><p><seg id="1">y3</seg></p></hyp>
<hyp lang="en" system="x"><p><seg id="1">x3</seg></p></hyp></doc>
</collection></dataset>
"""

SGML = """<TSTSET setid=t>
<!-- <seg id=9>not read</seg> -->
<DOC docid='two' sysid="s"><p><SEG id=1> R & D <unk> &amp;lt; &#233;
</p></DOC>
<doc sysid="s" docid="one"><seg id="2"><![CDATA[b]]></seg><seg id="1">a < b</seg></doc></TSTSET>
"""


def test_one_xml_file_serves_every_role(write, lists):
    path = write("test.xml", XML.encode("utf-16"))
    corpus = load_corpus(Inputs.of([path], references=[path], sources=path, docs=path))
    assert corpus.pool.systems == ("x", "y")
    assert lists(corpus.pool) == [["x1", "y1"], ["", "y2"], ["x3", "y3"]]
    assert corpus.references == [["one &lt;", "two", "three"], ["", "a pair of them", ""]]
    assert (corpus.source_of("x"), corpus.documents.tolist()) == (["eins", "zwei", "drei"], [0, 0, 1])


def test_a_name_picks_one_of_several_systems(write):
    path = write("test.xml", XML)
    assert list(load_corpus(Inputs.of([f"y={path}"])).pool.texts) == ["y1", "y2", "y3"]
    with pytest.raises(InputError, match="one of: x, y"):
        load_corpus(Inputs.of([f"z={path}"]))


def test_untidy_sgml_is_aligned_by_document_and_id(write):
    corpus = load_corpus(Inputs.of([write("mine.sgm", SGML)], references=[write("test.xml", XML)]))
    assert corpus.pool.systems == ("mine",)
    assert list(corpus.pool.texts) == ["a < b", "b", "R & D <unk> &lt; é"]


@pytest.mark.parametrize(
    "content",
    [
        '<refset><doc docid="d" sysid="A"><seg id="1">a</seg></doc><doc docid="d" sysid="B"><seg id="1">b</doc>',
        '<?xml version="1.0"?>\n<!DOCTYPE mteval SYSTEM "mteval.dtd">\n<mteval>'
        '<refset refid="A"><doc docid="d"><seg id="1">a</seg></doc></refset>'
        '<refset refid="B"><doc docid="d"><seg id="1">b</seg></doc></refset></mteval>',
    ],
)
def test_several_references_in_sgml(write, content):
    assert load_corpus(Inputs.of({"A": ["x"]}, references=[write("ref.sgm", content)])).references == [["a"], ["b"]]


def test_a_system_that_lacks_a_segment(write):
    path = write("test.xml", XML.replace('<seg id="1">x3</seg>', ""))
    with pytest.raises(InputError, match=r"\(x\): lacks 1 of 3 segments: id two/1"):
        load_corpus(Inputs.of([path]))
    assert load_corpus(Inputs.of([path]), ReadOptions.of(allow_missing=True)).pool.texts[4] == ""


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (XML[:-30], "not well-formed"),
        (XML.replace("x1", "R & D"), "line 9: is not well-formed"),
        (XML.replace('doc id="two"', 'doc id="one"'), "is also on line 3"),
        (XML.replace('"en" system="y"', '"fr" system="y"'), "several languages"),
        (XML.replace("hyp", "supplemental"), "holds no system output"),
        ('<!DOCTYPE dataset [<!ENTITY a "b"><!ENTITY c "&a;&a;">]><dataset>&c;</dataset>', "entity"),
        ('<!DOCTYPE mteval [<!ENTITY a "b">]><mteval></mteval>', "entity"),
        ("<dataset>" + "<a>" * 100, "nested deeper"),
        (SGML[:-25], "cut short"),
        (SGML.replace("'two'", "'other'"), "document other is not in"),
    ],
)
def test_bad_files(write, content, message):
    with pytest.raises(InputError, match=message):
        load_corpus(Inputs.of([write("system", content)], references=[write("test.xml", XML)]))


@pytest.mark.parametrize("source", ['<src translator="A">', "<src>"])
def test_each_role_has_its_language_and_an_unnamed_reference_fills_the_gaps(write, source):
    def document(name, source, reference):
        body = f'{source}<seg id="1">s</seg></src>{reference}<seg id="1">r {name}</seg></ref>'
        return f'<doc id="{name}">{body}<hyp lang="n" system="x"><seg id="1">h</seg></hyp></doc>'

    documents = document("a", "<src>", '<ref lang="en" translator="A">') + document("b", source, '<ref lang="en">')
    path = write("set.xml", f"<dataset>{documents}</dataset>")
    assert load_corpus(Inputs.of([path], references=[path])).references == [["r a", "r b"]]
