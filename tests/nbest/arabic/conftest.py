import pytest

from nbest.arabic import preprocess_lines
from nbest.arabic.analyzer import Analyzer
from nbest.arabic.lexicon import Lexicon
from nbest.arabic.script import to_arabic


@pytest.fixture(scope="session")
def analyzer():
    return Analyzer(Lexicon())


@pytest.fixture
def scheme():
    """A line given in Buckwalter transliteration, through the shipped ranker and back."""
    return lambda name, line: preprocess_lines([to_arabic(line)], name, buckwalter=True)[0]


@pytest.fixture
def small_lexicon(write):
    """A synthetic lexicon of one noun."""
    write("lexicon/dictPrefixes", "\t\tP0\t\nw\twa\tP0\tand <pos>wa/CONJ+</pos>\n")
    write("lexicon/dictSuffixes", "\t\tS0\t\nh\thu\tS0\this <pos>+hu/POSS_PRON_3MS</pos>\n")
    write("lexicon/dictStems", ";; ziyr_1\nzyr\tziyr\tN\ta large jar\n")
    write("lexicon/tableAB", "P0 N\n")
    write("lexicon/tableAC", "P0 S0\n")
    return write("lexicon/tableBC", "N S0\n").parent
