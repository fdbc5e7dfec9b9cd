import pickle

from nbest.errors import InputError, log


def test_notices_and_errors_spell_out_control_characters(cli, write, caplog):
    log.warning("%s is odd", "A\x1b[2J\nB")
    assert caplog.messages == ["A\\x1b[2J\\nB is odd"]
    outcome = cli("combine", write("A\x1b[2J.txt", ["a", "b"]), write("B\x1b[2J.txt", ["a"]))
    assert outcome.status == 2
    assert "\x1b" not in outcome.err
    assert "B\\x1b[2J.txt" in outcome.err


def test_an_error_keeps_its_words_on_the_way_from_another_process():
    error = InputError("is odd", path="A", line=2, hint="Mend it.")
    assert str(pickle.loads(pickle.dumps(error))) == "A, line 2: is odd. Mend it."


def test_a_hint_is_still_given_and_read_as_cure():
    assert InputError("bad", cure="Mend it.").cure == InputError("bad", hint="Mend it.").cure == "Mend it."
