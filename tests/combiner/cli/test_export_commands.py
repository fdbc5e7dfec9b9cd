from combiner.model.model import Model


def test_parallel_text_makes_no_folder_named_like_standard_output(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("features", write("A.txt", ["a"]), "--format", "parallel", "-o", "-")
    assert (outcome.status, "-o FOLDER" in outcome.err) == (2, True)
    assert not (tmp_path / "-").exists()


def test_a_feature_setting_beside_a_model_is_refused(cli, write, tmp_path):
    Model(systems=("A",), best_system="A", features=()).save(tmp_path / "model.json")
    outcome = cli("features", write("A.txt", ["a"]), "--model", tmp_path / "model.json", "--lowercase", "-o", "-")
    assert (outcome.status, "--lowercase come from the model" in outcome.err) == (2, True)
