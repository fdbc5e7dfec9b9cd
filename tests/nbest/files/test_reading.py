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
from nbest.files.reading import read_lines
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


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
def test_a_pipe_that_gives_a_byte_at_a_time(tmp_path, compress):
    os.mkfifo(pipe := tmp_path / "pipe")

    def trickle():
        with pipe.open("wb", buffering=0) as file:
            for byte in compress(CLEAN.encode()):
                file.write(bytes([byte]))

    threading.Thread(target=trickle, daemon=True).start()
    assert read_lines(pipe) == LINES


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_truncation_is_an_error_and_joined_archives_are_read_whole(write, compress):
    packed = compress(CLEAN.encode())
    assert read_lines(write("joined", packed + packed)) == LINES + LINES
    with pytest.raises(InputError, match="truncated"):
        read_lines(write("cut", packed[:-6]))


def test_text_that_only_starts_like_an_archive(write):
    assert read_lines(write("a.gz", "BZh9 is a code\n")) == ["BZh9 is a code"]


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
    with pytest.raises(InputError, match="--encoding utf-16-le"):
        read_lines(path)
    assert read_lines(path, "utf-16-le") == read_lines(write("ref", "one\ntwo\n"), "utf-16-le") == ["one", "two"]


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_unknown_encoding(write, encoding):
    with pytest.raises(InputError, match="unknown encoding"):
        read_lines(write("a", "a\n"), encoding)


def test_what_is_not_a_text_file(tmp_path, write):
    for path, message in [(tmp_path, "folder"), (tmp_path / "no", "No such"), (write("z", b"PK\x03\x04"), "zip")]:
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
