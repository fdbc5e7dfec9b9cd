"""Each compiled stage of training against a plain slow version."""

import itertools
import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from nbest.ibm.hmm import LONGEST_JUMP, NULL_PROBABILITY, Links, align_words, posteriors
from nbest.lm.arpa import read_arpa
from nbest.lm.automaton import automaton_of, score_phrases, transitions_of
from nbest.phrase.estimation import estimate_table
from nbest.phrase.extraction import extract_phrases
from nbest.phrase.symmetrization import Alignment, symmetrize
from nbest.phrase.text import Detokenizer, target_tokens
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokens
from nbest.tokens.words import WordVocabulary


def random_corpus(seed, sentences=40):
    """The two sides, and each direction's links."""
    rng = random.Random(seed)
    source, target = ([rng.choices(range(4), k=rng.randint(1, 8)) for _ in range(sentences)] for _ in range(2))

    def links(side, other):
        return [
            [
                -1 if rng.random() < 0.25 else min(max(i + rng.randint(-1, 1), 0), len(there) - 1)
                for i in range(len(here))
            ]
            for here, there in zip(side, other, strict=True)
        ]

    return source, target, links(target, source), links(source, target)


def grow_diag_final_and(of_target, of_source):
    forward = [(j, i) for j, i in enumerate(of_target) if i >= 0]
    backward = [(j, i) for i, j in enumerate(of_source) if j >= 0]
    chosen, before = set(forward) & set(backward), None

    def free(j, i):
        return [all(j != y for y, _ in chosen), all(i != x for _, x in chosen)]

    while chosen != before:
        before = set(chosen)
        for j, i in itertools.product(range(len(of_target)), range(len(of_source))):
            for down, right in ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)):
                if (j, i) in chosen and (j + down, i + right) in forward + backward and any(free(j + down, i + right)):
                    chosen.add((j + down, i + right))
    for link in forward + backward:
        if all(free(*link)):
            chosen.add(link)
    return chosen


def aligned(seed):
    source, target, of_target, of_source = random_corpus(seed)
    tokens = Tokens.of(source), Tokens.of(target)
    links = Links(Tokens.of(of_target).ids, Tokens.of(of_source).ids)
    plain = list(map(grow_diag_final_and, of_target, of_source))
    return tokens, symmetrize(links, tokens[0].offsets, tokens[1].offsets), plain


def plain_occurrences(tokens, links_by_sentence, longest):
    for line, links in enumerate(links_by_sentence):
        n, m = len(tokens[0][line]), len(tokens[1][line])
        corners = links | {(-1, -1), (m, n)}
        spans = (itertools.combinations(range(length + 1), 2) for length in (n, m))
        for (left, right), (top, bottom) in itertools.product(*spans):
            inside = [(left <= i < right, top <= j < bottom) for j, i in links]
            if max(right - left, bottom - top) <= longest and (True, True) in inside and all(a == b for a, b in inside):
                turns = [
                    {(True, False): 0, (False, True): 1}.get((in_order in corners, swapped in corners), 2)
                    for in_order, swapped in (
                        ((top - 1, left - 1), (top - 1, right)),
                        ((bottom, right), (bottom, left - 1)),
                    )
                ]
                starts = tokens[0].offsets[line] + left, tokens[1].offsets[line] + top
                yield *starts, right - left, bottom - top, *turns


@pytest.mark.parametrize("seed", range(4))
def test_symmetrization_and_extraction_equal_the_plain_versions(seed):
    tokens, alignment, plain = aligned(seed)
    assert set(zip(*alignment, strict=True)) == {
        (tokens[0].offsets[line] + i, tokens[1].offsets[line] + j) for line, links in enumerate(plain) for j, i in links
    }
    longest = [1, 2, 4, 7][seed]
    occurrences = extract_phrases(alignment, tokens[0].offsets, tokens[1].offsets, longest)
    assert sorted(zip(*occurrences, strict=True)) == sorted(plain_occurrences(tokens, plain, longest))


def plain_lexical_logprobs(predicted, given, links):
    pairs = [(predicted[p], given[g]) for p, g in links]
    pairs += [(word, None) for place, word in enumerate(predicted) if all(place != p for p, _ in links)]
    pairs += [(None, word) for place, word in enumerate(given) if all(place != g for _, g in links)]
    counts, totals = Counter(pairs), Counter(word for _, word in pairs)
    partners = [[given[g] for p, g in links if p == place] or [None] for place in range(len(predicted))]
    return [
        math.log(np.mean([counts[w, g] / totals[g] for g in gs])) for w, gs in zip(predicted, partners, strict=True)
    ]


def test_the_scores_of_a_table_equal_the_formulas():
    (source, target), alignment, _ = aligned(5)
    occurrences = extract_phrases(Alignment(*alignment), source.offsets, target.offsets, 2)
    vocabulary = WordVocabulary.collect(Texts.of("abcd"))[0]
    table = estimate_table(occurrences, alignment, (source.ids, target.ids), (vocabulary, vocabulary), True)
    backward = plain_lexical_logprobs(source.ids, target.ids, list(zip(*alignment, strict=True)))
    forward = plain_lexical_logprobs(target.ids, source.ids, list(zip(*alignment[::-1], strict=True)))
    seen = defaultdict(list)
    for i, j, n, m, previous, _ in zip(*(part.tolist() for part in occurrences), strict=True):
        pair = tuple(source.ids[i : i + n]), tuple(target.ids[j : j + m])
        seen[pair].append((sum(backward[i : i + n]), sum(forward[j : j + m]), previous))
    sizes = Counter(map(len, seen.values()))
    discount = (sizes[1] + 1) / (sizes[1] + 2 * sizes[2] + 3)

    def smoothed(pair, given):
        rivals = [other for other in seen if other[given] == pair[given]]
        lower_order = sum(other[1 - given] == pair[1 - given] for other in seen) / len(seen)
        return (len(seen[pair]) - discount + discount * len(rivals) * lower_order) / sum(len(seen[r]) for r in rivals)

    assert len(table.scores) == len(seen)
    for pair, instances in seen.items():
        phrase = table.look_up(np.array(pair[0]), np.arange(len(pair[0]), 0, -1), 2)[0, len(pair[0]) - 1]
        rows = range(*table.offsets[phrase : phrase + 2])
        (row,) = (r for r in rows if tuple(target.ids[table.target_start[r] :][: table.target_length[r]]) == pair[1])
        lexical = np.max(instances, axis=0)
        expected = [math.log(smoothed(pair, 1)), lexical[0], math.log(smoothed(pair, 0)), lexical[1]]
        assert table.scores[row] == pytest.approx(expected, abs=1e-4)
        prior = (np.bincount(occurrences.previous) + 1) / (len(occurrences.previous) + 3)
        turns = np.bincount([turn for *_, turn in instances], minlength=3) + 1.5 * prior
        assert np.exp(table.orientations[table.reordering[row], :3]) == pytest.approx(turns / turns.sum(), abs=1e-5)


@pytest.mark.parametrize(("m", "n"), [(1, 1), (4, 3), (3, 11)])
def test_forward_backward_equals_a_sum_over_all_alignments(m, n):
    rng = np.random.default_rng(n)
    emission, null, jumps = rng.random((m, n)), rng.random(m).astype(np.float32), rng.random(2 * LONGEST_JUMP + 2)
    expected, expected_jumps = np.zeros((m, n + 1)), np.zeros(len(jumps))

    def kind(jump):
        return jump + LONGEST_JUMP if abs(jump) <= LONGEST_JUMP else -1

    for path in itertools.product(range(-1, n), repeat=m):
        probability, place, kinds = 1.0, 0, []
        for j, i in enumerate(path):
            if i < 0:
                probability *= NULL_PROBABILITY * float(null[j])
                continue
            jump = jumps[kind(i - place)] / sum(jumps[kind(other - place)] for other in range(n))
            probability *= (1 - NULL_PROBABILITY) * jump * emission[j, i]
            place, kinds = i, [*kinds, kind(i - place)]
        expected[np.arange(m), path] += probability
        np.add.at(expected_jumps, kinds, probability)
    total, counts, links = expected[0].sum(), np.zeros(len(jumps)), np.zeros(m, np.int32)
    posteriors(emission, null, jumps, counts, links)
    assert np.column_stack([emission, null]) == pytest.approx(expected / total, abs=1e-6)
    assert counts == pytest.approx(expected_jumps / total, abs=1e-6)
    assert (links % (n + 1)).tolist() == expected.argmax(axis=1).tolist()


def test_alignment_finds_a_swap_whatever_the_threads(monkeypatch):
    monkeypatch.setattr("nbest.ibm.hmm._BLOCK_CELLS", 500)
    rng = random.Random(0)
    sentences = [rng.sample(range(30), 5) for _ in range(300)]
    source, target = Tokens.of(sentences), Tokens.of([[b, a, *rest] for a, b, *rest in sentences])
    for jobs in (1, 3):
        assert [side.tolist() for side in align_words(source, target, jobs=jobs)] == [[1, 0, 2, 3, 4] * 300] * 2


def test_the_state_machine_scores_a_pruned_model_as_back_off_does(write):
    lines = ["\\data\\", "ngram 1=6", "ngram 2=2", "ngram 3=1", "\\1-grams:", "-2 <unk>", "-99 <s> -0.3", "-1 </s>"]
    lines += ["-0.5 a -0.2", "-0.6 b", "-0.7 c -0.4", "\\2-grams:", "-0.1 a b -0.15", "-0.2 c a", "\\3-grams:"]
    model = read_arpa(write("lm.arpa", [*lines, "-0.05 a b c", "\\end\\"]))  # it lacks the suffix `b c`
    sentences = [list(words) for words in itertools.product(range(3, 6), repeat=4)]
    tokens, scores = Tokens.of([[1, *words, 2] for words in sentences]), np.zeros(len(sentences))
    score_phrases(automaton_of(transitions_of(model)), tokens.ids, tokens.offsets, scores)
    expected = model.score(" ".join("abc"[word - 3] for word in words) for words in sentences).log10
    assert scores / math.log(10) + 99 == pytest.approx(expected, abs=1e-4)


def test_tokens_are_put_together_again_in_any_language():
    lines = [
        "",
        "Tom's \"cat\" (3.5 kg) isn't well-fed...",
        "« Où ? » l'a-t-il dit",
        "他说：“好的。”",
        "a/b|c [x] $5, 👩‍🚀!",
    ]
    tokenized = [line.split() for line in target_tokens(lines, lowercase=False, tokenized=False)]
    assert [len(tokens) for tokens in tokenized] == [0, 12, 6, 8, 13]
    vocabulary = sorted({token for tokens in tokenized for token in tokens})
    ids = Tokens.of([list(map(vocabulary.index, tokens)) for tokens in tokenized])
    assert list(Detokenizer(vocabulary, tokenized=False)(ids)) == lines
