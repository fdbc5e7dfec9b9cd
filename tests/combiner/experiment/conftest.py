import pytest

from combiner.cli import run


@pytest.fixture(scope="session")
def tiny(fixtures):
    """A config that has every kind of step."""
    return fixtures / "experiment" / "tiny.toml"


@pytest.fixture(scope="session")
def unbroken(tiny, tmp_path_factory):
    """The folder of a finished run in one process. Tests must not change it."""
    folder = tmp_path_factory.mktemp("unbroken")
    assert run(["run", str(tiny), "-o", str(folder), "--jobs", "1", "--device", "cpu", "--quiet"]) == 0
    return folder
