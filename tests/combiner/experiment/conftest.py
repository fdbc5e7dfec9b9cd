import pytest

from combiner.cli import run


@pytest.fixture(scope="session")
def tiny(fixtures, tmp_path_factory):
    """A config that has every kind of step: the stored one, which ends in [control], with the longer training."""
    path = tmp_path_factory.mktemp("config") / "tiny.toml"
    path.write_text((fixtures / "experiment" / "tiny.toml").read_text() + "epochs = 8\npatience = 2\n")
    return path


@pytest.fixture(scope="session")
def unbroken(tiny, tmp_path_factory):
    """The folder of a finished run in one process. Tests must not change it."""
    folder = tmp_path_factory.mktemp("unbroken")
    assert run(["run", str(tiny), "-o", str(folder), "--jobs", "1", "--device", "cpu", "--quiet"]) == 0
    return folder
