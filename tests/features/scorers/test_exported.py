import json


def test_features_writes_a_scorers_values(cli, write, counting):
    system, source = write("A", ["one two", "three"]), write("source", ["a", "b"])
    arguments = ["features", system, "--source", source, "--scorer", f"qe={counting.spec}", "-o", "-"]
    lines = cli(*arguments, "--format", "jsonl").out.splitlines()
    assert [value for line in lines for key, value in json.loads(line).items() if "qe" in key] == [2, 1]
    assert "Leave out --scorer" in cli(*arguments, "--format", "parallel").err
