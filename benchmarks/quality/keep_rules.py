"""What `--keep` does: on real segments with markup added and broken, and on the untouched test halves.

The models are default ones, tuned on the dev halves, or with --untuned none.
"""

import random
from pathlib import Path

import combiner
from benchmarks.harness import parser_with_data, print_table
from nbest.files.reading import read_lines

N_MARKED = 300
MARKUP = {  # each with the ways in which systems break it
    "<b>{count}</b>": ["<b>{Anzahl}</b>", "<b>{count}", "< b >{count}</ b>", "</b>{count}<b>"],
    "%s": ["% s", "", "%S", "%s %s"],
    "%1$d": ["%1 $d", "%d $1"],
    '<a href="https://a.example/help">?</a>': ['<a href="https://a.example/Hilfe">?</a>', "?"],
    "{{user}}": ["{user}", "{{Benutzer}}"],
    "{n, plural, one {# x} other {# y}}": ["{n, Plural, eins {# x} andere {# y}}", "{n, plural, one {# x} other {# y}"],
    "https://a.example/a?b=1": ["https://a.example/a? b=1", "https: //a.example/a?b=1"],
}


def with_markup(text: str, markup: str, rng: random.Random) -> str:
    words = text.split(" ")
    words.insert(rng.randint(0, len(words)), markup)
    return " ".join(words)


def marked(model: combiner.Model | None, systems: dict[str, list[str]], source: list[str]) -> list[int]:
    """The segments with an intact candidate, and those of them won by a broken one without the rule and with it."""
    rng = random.Random(0)
    parts = rng.choices(list(MARKUP), k=N_MARKED)
    intact = {name: [rng.random() < 0.4 for _ in parts] for name in systems}
    outputs = {
        name: [
            with_markup(text, part if whole else rng.choice(MARKUP[part]), rng)
            for text, part, whole in zip(lines, parts, intact[name], strict=False)
        ]
        for name, lines in systems.items()
    }
    sources = {"": [with_markup(line, part, rng) for line, part in zip(source, parts, strict=False)]}
    possible = [segment for segment in range(N_MARKED) if any(flags[segment] for flags in intact.values())]
    results = (combiner.combine(outputs, model, sources=sources, keep=keep).explanations for keep in ((), "markup"))
    return [len(possible), *(sum(not intact[result[n]["system"]][n] for n in possible) for result in results)]


def untouched(task: Path, untuned: bool, show: bool) -> list[object]:
    tokenize, source = "zh" if task.name.endswith("-zh") else "13a", read_lines(task / "test/source.txt")
    dev = sorted(task.glob("dev/systems/*")), sorted(task.glob("dev/ref.*"))
    model = None if untuned else combiner.tune(*dev, tokenize=tokenize).model
    systems = {path.stem: read_lines(path) for path in sorted(task.glob("test/systems/*"))}
    usual, changes = combiner.combine(systems, model, sources={"": source}).texts, []
    for rule in ("markup", "numbers"):
        kept = combiner.combine(systems, model, sources={"": source}, keep=rule).texts
        changed = [case for case in zip(source, usual, kept, strict=True) if case[1] != case[2]]
        changes.append(len(changed))
        for case in changed if show else ():
            print(f"{task.name}, {rule}", *case, sep="\n  ")
    return [task.name, len(source), *changes, *marked(model, systems, source)]


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--untuned", action="store_true")
    parser.add_argument("--show", action="store_true", help="print the source and both winners of each change")
    arguments = parser.parse_args()
    rows = [untouched(task, arguments.untuned, arguments.show) for task in sorted(arguments.data.glob("systems/*"))]
    header = ["Task", "Segments", "Changed by markup", "By numbers", "Marked, with an intact one", "Broken winners"]
    print_table([*header, "With --keep"], rows)


if __name__ == "__main__":
    main()
