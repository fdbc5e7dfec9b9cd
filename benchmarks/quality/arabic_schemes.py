"""Table 2 of Sadat and Habash (2006) on `mixed`: each scheme's test set under a trigram model of its training set."""

from pathlib import Path

from scipy.stats import spearmanr

from benchmarks.harness import parser_with_data, print_table
from nbest.arabic import SCHEMES
from nbest.arabic.preprocessor import Preprocessor
from nbest.files.reading import iter_lines
from nbest.lm.train import train_lm

NAMES = [name for name in SCHEMES if name != "english"]


def in_every_scheme(path: Path) -> list[tuple[str, ...]]:
    preprocessor = Preprocessor(tuple(SCHEMES[name] for name in NAMES))
    return list(zip(*preprocessor.stream(iter_lines(path)), strict=True))


def main() -> None:
    folder = parser_with_data(__doc__).parse_args().data / "parallel/mixed"
    rows = []
    texts = zip(NAMES, in_every_scheme(folder / "train.ar"), in_every_scheme(folder / "test.ar"), strict=True)
    for name, train, test in texts:
        scores = train_lm(train, order=3).score(test)
        tokens = sum(len(line.split()) for line in test)
        rows.append((name, tokens, int(scores.oovs.sum()), round(scores.perplexity, 1)))
    print_table(["Scheme", "Tokens", "OOVs", "Perplexity"], rows)
    # The paper excepts the two schemes that drop morphology instead of splitting it off.
    _, tokens, oovs, perplexities = zip(*(row for row in rows if row[0] not in ("L1", "L2")), strict=True)
    print(
        f"Rank correlation with tokens, without L1 and L2: OOVs {spearmanr(tokens, oovs).statistic:.2f}, "
        f"perplexity {spearmanr(tokens, perplexities).statistic:.2f}"
    )


if __name__ == "__main__":
    main()
