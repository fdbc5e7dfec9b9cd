import bz2
import gzip
import io
import lzma
import os
import sys
import threading

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from xopen import xopen

from nbest.errors import InputError
from nbest.files.reading import EncodingError, Encodings, read_lines
from nbest.loading.lines import read_aligned

LINES = ["ذهب الولد", "", "a\tb  c ", "naïve 😀"]
CLEAN = "".join(f"{line}\n" for line in LINES)


def zstd(data):
    buffer = io.BytesIO()
    with xopen(buffer, "wb", format="zst", threads=0) as file:
        file.write(data)
    return buffer.getvalue()


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd]


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_text_as_people_save_it(write, compress, codec, end):
    for text in (CLEAN.replace("\n", end), end.join(LINES)):
        mark = "\ufeff" if codec == "utf-16-be" else ""
        assert read_lines(write("ملف مع blank", compress((mark + text).encode(codec)))) == LINES


def test_only_lf_ends_a_line(write):
    assert read_lines(write("a", "a\rb\nc\u2028d\ne\u0085f\x0c\n")) == ["a\rb", "c\u2028d", "e\u0085f\x0c"]


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_standard_input_follows_the_same_rules(monkeypatch, compress):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(compress(b"a b\rc\td\n")))))
    assert read_lines("-") == ["a b\rc\td"]
    assert not sys.stdin.closed


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
def test_a_pipe_that_gives_a_few_bytes_at_a_time(tmp_path, compress):
    os.mkfifo(pipe := tmp_path / "pipe")

    def trickle():
        with pipe.open("wb", buffering=0) as file:
            data = compress(CLEAN.encode())
            for start in range(0, len(data), 7):
                file.write(data[start : start + 7])

    threading.Thread(target=trickle, daemon=True).start()
    assert read_lines(pipe) == LINES


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_truncation_is_an_error_and_joined_archives_are_read_whole(write, compress):
    packed = compress(CLEAN.encode())
    assert read_lines(write("joined", packed + packed)) == LINES + LINES
    with pytest.raises(InputError, match="truncated"):
        read_lines(write("cut", packed[:-6]))


def test_a_suffix_that_does_not_fit_the_content(write):
    with pytest.raises(InputError, match=r"a\.gz: .*Not a gzipped file.*suffix"):
        read_lines(write("a.gz", "plain text, unpacked on the way\n"))


def test_a_byte_order_mark_draws_a_notice(write, told):
    assert read_lines(write("ref", "\ufeffa b\n")) == ["a b"]
    assert "byte-order mark" in told()


def test_other_encodings_need_the_flag(write, tiny_chunks):
    lines = ["ascii"] * 200 + ["ذهب الولد إلى المدرسة"]
    path = write("hyp", "\n".join(lines).encode("cp1256"))
    with pytest.raises(InputError, match=r"hyp, line 201: not valid UTF-8.*--encoding"):
        read_lines(path)
    assert read_lines(path, "cp1256") == lines
    assert read_lines(write("ref", lines), "cp1256") == lines


def test_utf16_without_a_mark_is_not_taken_for_utf8(write):
    path = write("hyp", "one\ntwo\n".encode("utf-16-le"))
    with pytest.raises(InputError, match=r"line 1: has a NUL byte.*--encoding .*utf-16-le"):
        read_lines(path)
    assert read_lines(path, "utf-16-le") == read_lines(write("ref", "one\ntwo\n"), "utf-16-le") == ["one", "two"]


def test_a_stray_nul_in_a_corpus_is_text(write):
    assert read_lines(write("corpus", "a line\n" * 200 + "a\0b\n"))[-1] == "a\0b"


def test_an_encoding_for_one_file_is_exact(write, told, monkeypatch):
    path, other = write("a=b.txt", "学习\n".encode("gb18030")), write("other", "ascii\n")
    assert read_lines(other, "gb18030") == ["ascii"]
    assert not told()
    assert read_lines(path, "gb18030") == ["ѧϰ"]
    assert f"give --encoding {path}=gb18030" in told()
    monkeypatch.chdir(path.parent)
    encodings = Encodings.of(["./a=b.txt=gb18030", "latin-1"])
    assert read_lines(path, encodings) == ["学习"]
    assert read_lines(write("latin", b"caf\xe9"), encodings) == ["café"]
    with pytest.raises(EncodingError, match="not valid ASCII"):
        read_lines(path, f"{path}=ascii")
    encodings.check([None, other, path])
    with pytest.raises(InputError, match=r"a=b\.txt, which is not an input"):
        encodings.check([other])


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030"])
def test_a_mark_is_dropped_under_an_exact_encoding(write, codec):
    path = write("a", f"\ufeff{CLEAN}".encode(codec))
    assert read_lines(path, f"{path}={codec}") == LINES


def test_the_last_of_two_encodings_counts(write, told):
    assert read_lines(write("a", b"caf\xe9"), Encodings.of(["cp1251", "latin-1"])) == ["café"]
    assert "only latin-1 counts" in told()


@pytest.mark.parametrize("encoding", ["klingon", "hex", "a="])
def test_unknown_encoding(write, encoding):
    with pytest.raises(InputError, match="unknown encoding"):
        read_lines(write("a", "a\n"), encoding)


def test_what_is_not_a_text_file(tmp_path, write):
    for path, message in [(tmp_path, "folder"), (tmp_path / "no", "No such"), (write("z", b"PK\3\4\0"), "not text")]:
        with pytest.raises(InputError, match=message):
            read_lines(path)


def test_limit_on_a_line(write, monkeypatch, tiny_chunks):
    monkeypatch.setattr("nbest.files.limits.LINE_BYTES", 2000)
    assert len(read_lines(write("cr", "short\r" * 1000))) == 1000
    with pytest.raises(InputError, match="line 2: is longer than the limit"):
        read_lines(write("long", "a\n" + "b" * 3000))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("aé😀 \u2028", max_size=9), min_size=1), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_chunk_boundaries_change_nothing(write, monkeypatch, lines, codec):
    monkeypatch.setattr("nbest.files.reading.CHUNK_BYTES", 5)
    assert read_lines(write("a", "".join(f"{line}\r\n" for line in lines).encode(codec))) == lines


def test_blank_lines_at_the_end_go_only_if_that_makes_the_counts_agree(write, told):
    assert read_aligned([write("a", "x\n\n"), write("b", "y\n\n")]) == [["x", ""], ["y", ""]]
    assert not told()
    assert read_aligned([write("a", "x\n\n \n\n"), write("b", "y\nz")]) == [["x", ""], ["y", "z"]]
    assert "dropped 2 blank lines" in told()
    with pytest.raises(InputError, match=r"b: has 2 lines, but .*a has 3 lines"):
        read_aligned([write("a", "x\n\ny\n"), write("b", "y\nz\n")])
