"""Draw systems.svg from the table of gain against the number of systems in results.md. Needs matplotlib."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

HERE = Path(__file__).parent
TITLES = {"Gain in BLEU": "Tuned on BLEU", "Errors removed, %": "Tuned on ratings, with 95% intervals"}


def cells(label: str) -> list[str]:
    page = (HERE.parent / "results.md").read_text(encoding="utf-8")
    return re.search(rf"^\| {label} \| (.*) \|$", page, re.MULTILINE)[1].split(" | ")


def main() -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 11})
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    sizes = ["1", *cells("Systems")]
    for panel, (label, title) in zip(panels, TITLES.items(), strict=True):
        parts = [cell.partition(" ± ") for cell in ["0", *cells(label)]]
        gains, margins = [float(gain) for gain, _, _ in parts], [float(margin or 0) for _, _, margin in parts]
        panel.axhline(0, color="#888", linewidth=0.8)
        panel.errorbar(sizes, gains, margins, marker="o", color="#3f51b5", ecolor="#aab2dd")
        panel.set(title=title, xlabel="Number of systems", ylabel=label)
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(HERE / "systems.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
