import tempfile

import pytest

from nbest.errors import InputError
from nbest.files.writing import check_outputs, open_output, write_lines


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(write, tmp_path, mode):
    path = write("out", ["old"])
    path.chmod(mode)
    with open_output(path) as file:
        file.write("new\n")
        assert [other.stat().st_mode & 0o777 for other in tmp_path.iterdir() if other != path] == [0o600]
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new\n", mode)


def test_a_read_only_file_is_refused(write):
    path = write("out", ["old"])
    path.chmod(0o444)
    with pytest.raises(InputError, match="is read-only"):
        write_lines(path, ["new"])
    assert path.read_text() == "old\n"


@pytest.mark.parametrize("target", ["loop", "missing/model.json"])
def test_a_link_that_leads_nowhere_is_refused_before_any_work(cli, tmp_path, target):
    (tmp_path / "loop").symlink_to(target)
    outcome = cli("tune", tmp_path / "unread.txt", "--ref", tmp_path / "unread.ref", "-o", tmp_path / "loop")
    assert outcome.status == 2
    assert "loop: cannot be written" in outcome.err


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(cli, tmp_path, monkeypatch):
    def refuse(**_):  # root may write anywhere, so a folder's mode would not do
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    outcome = cli("tune", tmp_path / "unread.txt", "--ref", tmp_path / "unread.ref", "-o", tmp_path / "model.json")
    assert (outcome.status, "model.json: cannot be written (Permission denied)" in outcome.err) == (2, True)


def test_two_names_for_standard_output_are_one_output():
    with pytest.raises(InputError, match="two outputs would be written to standard output"):
        check_outputs(["-", "/dev/stdout"])
