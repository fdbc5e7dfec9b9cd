import pytest

from nbest.errors import InputError
from nbest.nmt.vocabulary import END, UNKNOWN, Vocabulary

SEGMENTED = ["و+ س+ ينهي_VBP ال+ رئيس_NN جولة_NN +P:3MS تركيا_NNP", "w+ ktAb +P:3MS wld"]


def pieces(vocabulary, line):
    return [vocabulary.decode([[piece]])[0] for piece in vocabulary.encode([line])[0][:-1]]


def test_marks_stay_whole_in_the_smallest_vocabulary():
    found = pieces(Vocabulary.learn(SEGMENTED, 8, keep_marks=True), " ".join(SEGMENTED))
    marks = [piece for piece in found if set(piece) & set("+_")]
    assert marks == ["و+", "س+", "_VBP", "ال+", "_NN", "_NN", "+P:3MS", "_NNP", "w+", "+P:3MS"]


def test_a_large_vocabulary_shrinks_and_never_merges_across_tokens():
    vocabulary = Vocabulary.learn(SEGMENTED * 20, 5000, keep_marks=True)
    assert len(vocabulary) < 200
    assert pieces(vocabulary, SEGMENTED[1]) == SEGMENTED[1].split()


def test_text_comes_back_unchanged_but_for_white_space():
    line = "It's ½ past ﬁve… a\tb\u2028c "
    vocabulary = Vocabulary.learn([line], 100)
    [ids] = vocabulary.encode([line])
    assert ids[-1] == END
    assert UNKNOWN not in ids
    assert vocabulary.decode([ids]) == ["It's ½ past ﬁve… a b c"]


@pytest.mark.parametrize("content", [b"", b"a\nb\n"])
def test_another_kind_of_file_is_refused(write, content):
    with pytest.raises(InputError, match="SentencePiece"):
        Vocabulary.load(write("vocab.txt", content))
