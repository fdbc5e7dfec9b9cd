import shutil
from pathlib import Path

import pytest

from features.models.config import FeatureConfig, read_config
from features.models.resources import Resources, SourceSide, StoredResources
from nbest.errors import InputError
from nbest.pool.pool import ALL_SYSTEMS

CONFIG = """
lms = ["en.arpa.gz"]
causal_lms = { hub = "distilbert/distilgpt2" }
forced = { back = { model = "nmt", reverse = true } }
[systems.A]
lm = "a.arpa"
tables = "a.npz"
"""
FILES = ["en.arpa.gz", "a.arpa", "a.npz", "nmt/model.json", "nmt/weights.safetensors"]


@pytest.fixture
def stored(write, tmp_path):
    for name in FILES:
        write(f"project/{name}", name)
    record = read_config(write("project/c.toml", CONFIG)).resources().store(tmp_path / "project/tuned")
    return StoredResources.model_validate_json(record.model_dump_json())


def test_a_project_can_be_moved(stored, tmp_path):
    moved = Path(shutil.move(tmp_path / "project", tmp_path / "moved")).resolve()
    (moved / "nmt/train.log").write_text("more")
    resources = stored.open(moved / "tuned")
    assert sorted(resources.files()) == sorted(moved / name for name in FILES)
    assert resources.causal_lms["hub"].model == "distilbert/distilgpt2"
    assert resources.forced["back"].reverse
    assert resources.store(moved / "tuned") == stored


@pytest.mark.parametrize("name", FILES)
def test_changed_or_missing_resource_is_refused_by_name(stored, tmp_path, name):
    path = tmp_path / "project" / name
    path.write_text("other")
    with pytest.raises(InputError, match=f"{name}: this resource has changed"):
        stored.open(tmp_path / "project/tuned")
    path.unlink()
    with pytest.raises(InputError, match=f"{name}: .* missing"):
        stored.open(tmp_path / "project/tuned")


def test_mixing_weights_in_a_model_folder_are_no_part_of_the_model(write):
    weights = write("nmt/pytorch_model.bin", "")
    write("nmt/mix.json", "{}")
    assert Resources(forced=[weights.parent]).files() == [weights]


def test_example_config():
    folder = Path(__file__).absolute().parents[3] / "configs"
    config = read_config(folder / "features.toml")
    assert config.sources == {ALL_SYSTEMS: folder / "dev/source.ar", "segmented": folder / "dev/source.segmented"}
    assert (config.docs, config.scores["qe:D3"]) == (folder / "dev/docs.txt", folder / "dev/D3.qe")
    assert config.models.side_of("D3").tables == str(folder / "models/D3-en.npz")


def test_stored_config_and_record_still_agree(fixtures):
    folder = fixtures / "resources"
    record = StoredResources.model_validate_json((folder / "stored.json").read_text())
    assert read_config(folder / "config.toml").resources().store(folder) == record
    assert len(record.open(folder).files()) == 3


def test_lms_from_flags_are_named_after_their_files(write):
    paths = [write("a/news.arpa.gz", ""), write("b/news.arpa", ""), write("my lm.bin", "")]
    assert list(FeatureConfig().resources([*paths, paths[0]]).lms) == ["news", "news-2", "my_lm"]
    assert list(read_config(write("c.toml", 'lms.own = "b/news.arpa"')).resources(paths[:2]).lms) == ["own", "news"]


def test_models_of_another_scheme_are_not_inherited():
    resources = Resources(
        source={"lm": "raw.arpa", "tables": "raw.npz"}, systems={"A": {"tables": "a.npz"}, "B": {"scheme": "D3"}}
    )
    assert resources.side_of("A") == SourceSide(lm="raw.arpa", tables="a.npz")
    assert resources.side_of("B") == SourceSide(scheme="D3")
    assert resources.side_of("C") == resources.source


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format_version = 2", "format_version 2"),
        ("[lm]", "unknown key 'lm'"),
        ("[systems.A]\ntable = 'x'", "unknown key 'systems.A.table'"),
        ("lms.a = 3", "lms.a"),
        ("lms.a = ''", "lms.a"),
        ("lms.a = 'absent.arpa'", "absent.arpa: this resource does not exist"),
        ("source.tables = '.'", "not a plain file"),
        ("forced.a = 'c.toml'", "not a folder"),
        ("forced.a = 'models/absent'", "models/absent: this resource does not exist"),
        ("forced.a = 'models'", "holds no model"),
    ],
)
def test_faults_are_named(text, message, write):
    write("models/notes.md", "")
    with pytest.raises(InputError, match=message):
        read_config(write("c.toml", text)).resources()
