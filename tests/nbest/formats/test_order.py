import pytest


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (['{"sentence_id": 1, "translations": ["a", "b"], "scores": [[0.7], [0.2]]}'], {}, "rank leaks"),
        ([f"{i} ||| {t} ||| {t}" for i in range(3) for t in (-2, -1, -3)], {}, "in 3 lists"),
        ([f"{t}x\t{t}" for t in (-2, -1) * 3], {"nbest_size": 2}, "the total rises"),
        ([f"{t}x\t{t}" for t in (-1, -2) * 9], {"nbest_size": 2}, ""),
    ],
)
def test_lists_out_of_order(read, told, lines, options, message):
    read(lines, **options)
    assert message in told() if message else not told()


@pytest.mark.parametrize(
    ("extras", "added"),
    [
        ("0-0 0-1 Score= -0.5", {"Score": [-0.5]}),
        (" Score= -0.5 R2L= -2", {"Score": [-0.5], "R2L": [-2]}),
        ("0.1,0.9 1,0 Score= -0.5 ||| WordScores= -1 -2", {"Score": [-0.5]}),
        ("WordScores= -1 -2 Score= -0.5", {"Score": [-0.5]}),
        ("", {}),
        (" ||| WordScores= -1", {}),
    ],
)
def test_marians_extras_leave_the_text(read, columns, extras, added):
    pool = read([f"0 ||| thank you ||| {extras} ||| F0= -0.6 ||| -0.2"])
    assert (list(pool.texts), columns(pool)) == (["thank you"], {"F0": [-0.6], **added, "total": [-0.2]})


def test_an_alignment_without_a_link(read):
    assert list(read(["a b ||| 0-0", "yes ||| ", "no |||"]).texts) == ["a b", "yes", "no"]


def test_a_text_before_several_numbers(read, columns):
    pool = read(["The ferry leaves.\t-0.21\t1.0", "12\t-0.5\t0.9"], nbest_size=1)
    assert (list(pool.texts), columns(pool)) == (
        ["The ferry leaves.", "12"],
        {"total": [-0.21, -0.5], "estim": [1, 0.9]},
    )


def test_costs_draw_a_warning_and_have_a_format(read, columns, told):
    lines = ["0 ||| thank you ||| 0.2", "0 ||| thanks ||| 0.7"]
    assert columns(read(lines, input_format="nematus")) == {"total": [-0.2, -0.7]}
    assert columns(read(["0 ||| a ||| 1 2"], input_format="nematus")) == {"F.0": [-1], "F.1": [-2], "total": [-3]}
    assert not told()
    read(lines)
    assert "line 2: the total rises" in told()
    assert "costs, as Nematus writes them, give --input-format nematus" in told()
