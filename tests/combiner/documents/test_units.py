"""Cutting and aligning: the kernels against plain code, and what splicing guarantees."""

import math
import random
import re
from functools import cache

import numpy as np
import pytest

import combiner
from combiner.documents import alignment
from combiner.documents.alignment import NO_MATCH, sure_matches
from combiner.documents.cuts import Document
from combiner.documents.sentences import Sentences

pytestmark = pytest.mark.slow

COSTS = alignment.COSTS


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Smith met Dr. Jones on 3. Mai.", " It rained.", "\nA heading", "\n\nThe end"],
        ['He said: "Go.', ' Now."', " (She went.)", ' A stray " mark.', " No matter."],
        ["他说：“走吧。”", "“好。”", "再见！", "行。"],
        ["他说 ： “ 走吧 。 ”", "他走了。"],
        ["彼は来た。", "「はい。」", "そうだ。"],
        ["ذهب الولد إلى المدرسة.", " هل عاد؟", " نعم."],
        ["Он пришёл.", " «Да.»", " Всё."],
        ["Il dit : « Pars. »", " Elle part."],
        ["It was late.", "Then, it rained on os.path.Join too.", " See Example.Org/news now."],
        ["<p>See www.Example.Org now.</p>", " <p>Then leave.</p>"],
    ],
)
def test_sentences_end_after_their_closing_marks(sentences):
    found = Sentences.of("".join(sentences))
    assert [found.text[a:b] for a, b in zip(found.starts, found.ends, strict=True)] == [s.strip() for s in sentences]


def clauses(rng, size):
    """Each is a list of made-up words, of which the first tells the clause's number."""
    words = ["".join(rng.choices("abdegiklmnoprstu", k=rng.randint(6, 8))) for _ in range(200)]
    return [[f"id{number}x", *rng.choices(words, k=rng.randint(5, 16))] for number in range(size)]


def translation(rng, original, rate=0.12):
    """A text that rewords some of each clause, and merges, splits, omits and adds sentences."""
    text = rng.choice(["", " ", "\n"])
    for number, words in enumerate(original):
        words = [words[0], *(word[::-1] if rng.random() < 0.25 else word for word in words[1:])]
        if rng.random() < rate / 2:
            continue
        if rng.random() < rate:
            words[3:5] = [words[3] + ".", words[4].capitalize()]
        ending = "\n\n" if number % 5 == 4 else rng.choice([" ", " ", "  "])
        ending = ", and " if rng.random() < rate else "." + ending
        if rng.random() < rate / 3:
            ending += "An added remark stands here. "
        text += "I" + " ".join(words)[1:] + ending
    return text


def clause_numbers(text):
    return list(map(int, re.findall(r"Id(\d+)x", text)))


@pytest.mark.parametrize("seed", range(25))
def test_the_output_is_the_candidates_own_pieces_and_splicing_neither_drops_nor_repeats(seed):
    rng = random.Random(seed)
    original = clauses(rng, 30)
    systems = {name: [translation(rng, original)] for name in "ABCDEFGH"[: rng.choice([3, 8])]}
    scores = {name: [[rng.random() for _ in range(len(Sentences.of(text)))]] for name, (text,) in systems.items()}
    (record,) = combiner.combine(systems, scores={"qe": scores}, split="sentences").explanations
    assert len(record["pieces"]) > 3
    places = dict.fromkeys(systems, 0)
    for span in record.get("spans", ()):
        places[span["system"]] = systems[span["system"]][0].index(span["text"], places[span["system"]]) + 1
    numbers = clause_numbers(record["text"])
    assert numbers == sorted(set(numbers))
    assert set(numbers) >= set.intersection(*(set(clause_numbers(text)) for (text,) in systems.values()))


@pytest.mark.parametrize("seed", range(25))
def test_a_system_that_wins_every_unit_comes_back_byte_for_byte(seed):
    rng = random.Random(seed)
    original = clauses(rng, 20)
    systems = {name: [translation(rng, original)] for name in "ABCDEFGH"[: rng.choice([3, 8])]}
    scores = {"qe": {name: [float(name == "B")] for name in systems}}
    result = combiner.combine(
        systems, scores=scores, weights={"score[qe]": 1}, split=rng.choice(["sentences", "paragraphs"])
    )
    wins_all = all(piece["system"] == "B" for piece in result.explanations[0]["pieces"])
    assert result.texts == systems["B"] if wins_all else len(systems) == 8  # among many, an omission loses its unit


def pieces_of(systems, **keywords):
    (record,) = combiner.combine(systems, split="sentences", **keywords).explanations
    return [piece["text"] for piece in record["pieces"]]


def plain(original):
    return " ".join(" ".join(words).capitalize() + "." for words in original)


def test_nothing_is_cut_where_a_sentence_has_moved_across():
    original = clauses(random.Random(0), 12)
    moved = [*original[:2], *original[3:9], original[2], *original[9:]]
    for systems in ({"A": [plain(original)], "B": [plain(moved)]}, {"A": [plain(moved)], "B": [plain(original)]}):
        assert any({*range(2, 9)} <= {*clause_numbers(piece)} for piece in pieces_of(systems))


@pytest.mark.parametrize("broken", ["", "Sorry, I cannot translate that.", slice(10), slice(150, None)])
def test_a_broken_output_does_not_prevent_the_others_cuts(broken):
    original = clauses(random.Random(0), 200)
    text = plain(original[broken]) if isinstance(broken, slice) else broken
    pieces = pieces_of({"A": [text], "B": [plain(original)], "C": [plain(original).replace("e", "a")]})
    assert list(map(clause_numbers, pieces)) == [[number] for number in range(200)]


def test_a_source_sentence_that_all_systems_split_is_cut_unless_a_rule_reads_it():
    first, second = "The train arrived very late in the evening.", "We took a taxi to the hotel by the harbour."
    systems = {"A": [f"{first} {second}"], "B": [f"{first} {second}".replace("taxi", "cab")]}
    halves = ["Der Zug kam erst sehr spät am Abend an,", "und wir nahmen ein Taxi zum Hotel am Hafen."]
    sources = {"": [" ".join(halves)]}
    (record,) = combiner.combine(systems, sources=sources, split="sentences").explanations
    assert [piece["source"] for piece in record["pieces"]] == halves
    assert len(pieces_of(systems, sources=sources, keep="numbers")) == 1
    assert len(pieces_of(systems, sources={"": ["Verspätung"]})) == 1  # no unit is left without source


def test_a_quotation_is_spliced_only_where_the_systems_marks_match():
    text = "She said: {}We leave at dawn. Bring warm clothes.{} Nobody answered her."
    scores = {"qe": {"A": [[9, 5, 9]], "B": [[1, 6, 1]]}}
    for marks, expected in (("„“", "thick"), ('""', "warm")):
        systems = {"A": [text.format(*"„“")], "B": [text.format(*marks).replace("warm", "thick")]}
        result = combiner.combine(systems, scores=scores, weights={"score[qe]": 1}, split="sentences")
        assert result.texts == [text.format(*"„“").replace("warm", expected)]


def plain_bits(sentence):
    def length(letter):
        return 5 if letter.isdigit() or letter >= "\u3040" else 2

    letters, bits = [letter for letter in sentence.lower() if letter.isalnum()], set()
    for first in range(len(letters)):
        code = total = 0
        for letter in letters[first:]:
            if total < 10:
                code, total = (code + ord(letter)) * 0x2545F4914F6CDD1D, total + length(letter)
        bits.add((code >> 40) % 2048)
    return bits, 1 + sum(map(length, letters)) / 2


def plain_matches(first, second):
    """Tries every cell. A match is sure if it leads every other match of its boundary by the margin."""
    sides = [
        [plain_bits(text.text[start:end]) for start, end in zip(text.starts, text.ends, strict=True)]
        for text in (first.sentences, second.sentences)
    ]
    size, other_size = map(len, sides)

    @cache
    def score(i, j, height, width):
        if not (height and width):
            return -COSTS.skip if height + width == 1 else -math.inf
        spans = sides[0][i : i + height], sides[1][j : j + width]
        ours, theirs = (set().union(*(bits for bits, _ in span)) for span in spans)
        roots = [math.sqrt(sum(length for _, length in span)) for span in spans]
        length_cost = COSTS.length * (roots[0] - roots[1]) ** 2
        if length_cost > alignment.MOST_LENGTH_COST:
            return -math.inf
        counts = [-2048 * math.log(1 - len(bits) / 2049) for bits in (ours, theirs, ours | theirs)]
        ending = alignment.BREAK_REWARD * min(first.profile.breaks[i + height], second.profile.breaks[j + width])
        merging = COSTS.merge * (height + width - 2)
        return alignment.NGRAM_REWARD * (counts[0] + counts[1] - counts[2]) - length_cost + ending - merging

    steps = [(height, width) for height in range(5) for width in range(5) if height + width]

    @cache
    def best(start, stop, avoided_row=None):
        """The score of the best way from one cell to another."""
        (i, j), last = start, (stop[0] - start[0], stop[1] - start[1])
        fitting = [(h, w) for h, w in steps if h <= last[0] and w <= last[1] and i + h != avoided_row]
        ways = (score(i, j, h, w) + best((i + h, j + w), stop, avoided_row) for h, w in fitting)
        return 0 if start == stop else max(ways, default=-math.inf)

    end, places, margins = (size, other_size), [], []
    for i in range(size + 1):
        totals = sorted((best((0, 0), (i, j)) + best((i, j), end), j) for j in range(other_size + 1))
        places.append(totals[-1][1])
        margins.append(totals[-1][0] - max(totals[-2][0], best((0, 0), end, i) if i else -math.inf))
    matches = [0, *[NO_MATCH] * (size - 1), other_size]
    for i in range(1, size):
        is_beside_skip = any(places[near] == places[i] and margins[near] > 1e-9 for near in (i - 1, i + 1))
        if margins[i] >= COSTS.margin and 0 < places[i] < other_size and not is_beside_skip:
            matches[i] = places[i]
    return matches


@pytest.mark.parametrize("seed", range(6))
def test_the_kernels_agree_with_plain_code(seed, monkeypatch):
    for later_step in ("_match_breaks", "_drop_shifted", "_drop_crossed"):
        monkeypatch.setattr(alignment, later_step, lambda *_: None)
    rng = random.Random(seed)
    original = clauses(rng, 7)
    first, second = (Document(translation(rng, original, 0.25) + "他们走了。") for _ in range(2))
    assert sure_matches(first.profile, second.profile).tolist() == plain_matches(first, second)


def test_a_narrow_band_finds_what_the_whole_table_does(monkeypatch):
    rng = random.Random(0)
    original = clauses(rng, 120)
    first, second = (Document(translation(rng, part)).profile for part in (original, original[:30] + original[55:]))
    banded = sure_matches(first, second)
    monkeypatch.setattr(alignment, "_BANDS", (1000,))
    assert np.array_equal(banded, sure_matches(first, second))
