from combiner.experiment.synthetic import synthetic_corpus
from nbest.arabic import preprocess_lines


def test_the_seed_decides_and_no_source_is_repeated():
    train, test = synthetic_corpus(1, [500, 100])
    assert [train, test] == synthetic_corpus(1, [500, 100]) != synthetic_corpus(2, [500, 100])
    assert len({source for source, _ in train + test}) == 600
    assert train[7] == ("فستفقد جارته القلم.", "So his neighbour will lose the pen.")
    assert train[10] == ("فتحتموه.", "You opened it.")


def test_the_analyser_finds_the_clitics_that_the_english_shows():
    (pairs,) = synthetic_corpus(0, [200])
    split = [line.split() for line in preprocess_lines([source for source, _ in pairs], "D3", buckwalter=True)]
    english = [target.lower().split() for _, target in pairs]
    for clitic, word in {"w+": "and", "s+": "will", "l+": "for", "k+": "like"}.items():
        found = [clitic in tokens for tokens, words in zip(split, english, strict=True) if word in words]
        assert len(found) >= 5
        assert sum(found) >= 0.8 * len(found), clitic
