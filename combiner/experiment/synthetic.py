"""A seeded grammar of synthetic Arabic-English sentence pairs. The words and clitics are real; the sense is random.

It has what the schemes are for: conjunctions, prepositions, the future marker, the article and pronouns written onto
words, the spelling changes that they cause, a hamza that is sometimes left out, and words that are rare.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")
Pair = tuple[str, str]
"""Arabic and English."""


def _entries(table: str) -> list[list[str]]:
    return [entry.split() for entry in table.split(",")]


# A slash parts translations, of which one is drawn. Earlier entries are drawn more often.
_PEOPLE = _entries(
    "معلم teacher, طبيب doctor, صديق friend, طالبة student, مدير manager/director, جارة neighbour, طفل child/kid,"
    "مهندس engineer, ممرضة nurse, تاجر merchant/trader, سائق driver, زميل colleague, حارس guard, خالة aunt,"
    "وزير minister, طباخ cook, ضيف guest, شاعر poet, مترجمة translator, فلاح farmer, نجار carpenter, ضابط officer"
)
_THINGS = _entries(
    "كتاب book, سيارة car, حقيبة bag/suitcase, صندوق box, باب door, رسالة letter/message, هاتف phone/telephone,"
    "طاولة table, قميص shirt, صورة picture/photo, مفتاح key, نافذة window, دراجة bicycle/bike, خريطة map, قلم pen,"
    "مصباح lamp, سرير bed, قبعة hat, معطف coat, سلة basket, دفتر notebook, زجاجة bottle,"
    "سوار bracelet, سجادة carpet/rug"
)
_PLACES = _entries(
    "بيت house/home, مدرسة school, مكتب office, حديقة garden, مدينة city/town, غرفة room, مطبخ kitchen, قرية village,"
    "مطعم restaurant, فندق hotel, مصنع factory, مزرعة farm, متجر shop/store, مكتبة library"
)
_ADJECTIVES = _entries(
    "جديد new, كبير big/large, صغير small/little, قديم old, جميل beautiful/pretty, غريب strange,"
    "مشهور famous, نظيف clean"
)
# The stem, which these verbs share between tenses, then the English base form and past.
_THING_VERBS = _entries(
    "فتح open opened, حمل carry carried, غسل wash washed, كسر break broke, ترك leave left, سرق steal stole,"
    "فقد lose lost, رسم draw drew, رفع lift lifted, فحص examine examined, نقل move moved, لمس touch touched,"
    "دفع push pushed, سحب pull pulled, جهز prepare prepared"
)
_PEOPLE_VERBS = _entries(
    "ساعد help helped, شكر thank thanked, قابل meet met, سمع hear heard, راقب watch watched, خدع deceive deceived,"
    "مدح praise praised, شجع encourage encouraged, صدق believe believed, حذر warn warned"
)
_MANNERS = _entries("بسرعة quickly/fast, بهدوء quietly/calmly, بسهولة easily, بحذر carefully, بصعوبة with~difficulty")
_CONJUNCTIONS = _entries("و and, ف so/then")


class _Person(NamedTuple):
    subject: str
    object: str
    possessive: str
    enclitic: str
    past_suffix: str
    future_prefix: str
    future_suffix: str = ""


_HE, _SHE = _Person("he", "him", "his", "ه", "", "ي"), _Person("she", "her", "her", "ها", "ت", "ت")
_PERSONS = [
    _HE,
    _Person("I", "me", "my", "ي", "ت", "أ"),
    _SHE,
    _Person("we", "us", "our", "نا", "نا", "ن"),
    _Person("they", "them", "their", "هم", "وا", "ي", "ون"),
    _Person("you", "you", "your", "كم", "تم", "ت", "ون"),
]


class _Phrase(NamedTuple):
    arabic: str
    english: str
    feminine: bool


class _Grammar:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed).random  # the one method whose stream Python promises to keep

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, items: Sequence[T]) -> T:
        return items[int(len(items) * self.random() ** 2)]

    def word(self, entries: list[list[str]]) -> Pair:
        arabic, english = self.pick(entries)
        return arabic, self.pick(english.split("/")).replace("~", " ")

    def sentence(self) -> Pair:
        arabic, english = self.clause()
        if self.chance(0.4):
            conjunction, gloss = self.word(_CONJUNCTIONS)
            before = self.clause() if self.chance(0.4) else ("", "")
            arabic, english = f"{before[0]} {conjunction}{arabic}".strip(), f"{before[1]} {gloss} {english}".strip()
        if self.chance(0.3):
            arabic = arabic.replace("أ", "ا")
        return f"{arabic}.", f"{english[0].upper()}{english[1:]}."

    def clause(self) -> Pair:
        """Verb, subject, object in Arabic, where a pronoun subject shows only in the verb."""
        verbs, objects = (_THING_VERBS, _THINGS) if self.chance(0.6) else (_PEOPLE_VERBS, _PEOPLE)
        stem, base, past = self.pick(verbs)
        subject = self.noun_phrase(_PEOPLE) if self.chance(0.5) else None
        person = (_SHE if subject.feminine else _HE) if subject else self.pick(_PERSONS)
        if self.chance(0.35):
            verb, action = f"س{person.future_prefix}{stem}{person.future_suffix}", f"will {base}"
        else:
            verb, action = stem + person.past_suffix, past
        if self.chance(0.3):
            enclitic, english = self.object_pronoun(objects, person)
            verb, arabic = _before_enclitic(verb) + enclitic, ""
        else:
            arabic, english, _ = self.noun_phrase(objects)
        adjunct = self.adjunct() if self.chance(0.6) else ("", "")
        return (
            " ".join(filter(None, [verb, subject.arabic if subject else "", arabic, adjunct[0]])),
            " ".join(filter(None, [subject.english if subject else person.subject, action, english, adjunct[1]])),
        )

    def object_pronoun(self, objects: list[list[str]], subject: _Person) -> Pair:
        if objects is _THINGS:
            return self.pick([_HE, _SHE]).enclitic, "it"
        person = self.pick([person for person in _PERSONS if person is not subject])
        return "ني" if person.subject == "I" else person.enclitic, person.object

    def noun_phrase(self, nouns: list[list[str]]) -> _Phrase:
        """Definite, by the article, a pronoun or an owner."""
        noun, english = self.word(nouns)
        feminine, adjective = noun.endswith("ة"), ""
        if self.chance(0.12):
            owner, name = self.word(_PEOPLE)
            english = f"the {name}'s {english}" if self.chance(0.7) else f"the {english} of the {name}"
            return _Phrase(f"{noun} ال{owner}", english, feminine)
        if self.chance(0.3):
            adjective, quality = self.word(_ADJECTIVES)
            adjective, english = f" ال{adjective}{'ة' * feminine}", f"{quality} {english}"
        if self.chance(0.5):
            person = self.pick(_PERSONS)
            arabic = _before_enclitic(noun) + person.enclitic
            return _Phrase(arabic + adjective, f"{person.possessive} {english}", feminine)
        return _Phrase(f"ال{noun}{adjective}", f"the {english}", feminine)

    def adjunct(self) -> Pair:
        if self.chance(0.2):
            return self.word(_MANNERS)
        preposition, gloss, nouns = self.pick(
            [("في ", "in", _PLACES), ("ل", "for", _PEOPLE), ("ب", "with", _THINGS), ("ك", "like", _PEOPLE)]
        )
        arabic, english, _ = self.noun_phrase(nouns)
        if preposition == "ل" and arabic.startswith("ال"):
            arabic = arabic[1:]
        return preposition + arabic, f"{gloss} {english}"


def _before_enclitic(word: str) -> str:
    for ending, bound in (("ة", "ت"), ("وا", "و"), ("تم", "تمو")):
        if word.endswith(ending):
            return word.removesuffix(ending) + bound
    return word


def synthetic_corpus(seed: int, sizes: Sequence[int]) -> list[list[Pair]]:
    """Sets of these sizes. No Arabic sentence occurs twice, within a set or between sets."""
    grammar, seen = _Grammar(seed), set()

    def new_pair() -> Pair:
        while (pair := grammar.sentence())[0] in seen:
            pass
        seen.add(pair[0])
        return pair

    return [[new_pair() for _ in range(size)] for size in sizes]
