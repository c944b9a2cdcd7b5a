"""Draws every method's error against its time, and the 3D boxes' ROC curves, from the studies."""

from argparse import ArgumentParser
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from benchmarks.papers.boxes import STATUS
from benchmarks.papers.ledger import RESULTS, Ledger
from benchmarks.papers.study import SHIPPED, UNSEEN
from training.learning.methods.registry import METHODS, PAPERS

_COLOURS = dict(zip(PAPERS, ("k", "C3", "C0", "C2", "C1", "C4"), strict=True))


def error_against_time(folder: Path) -> Figure:
    figure = Figure((12, 8), layout="constrained")
    axes, key = figure.subplots(1, 2, width_ratios=(3, 1))
    rows = [
        (paper, name, cells)
        for paper in PAPERS
        for name, cells in Ledger(folder / f"{paper}.jsonl").table(UNSEEN).items()
        if name == SHIPPED or cells.get("_method") in METHODS
    ]
    for number, (paper, name, cells) in enumerate(rows, 1):
        score, ms, colour = cells["Error"], cells["ms a slot"], _COLOURS[paper]
        error = 100 * score["errors"] / score["total"]
        is_short = cells.get("_shortened", False)
        axes.vlines(ms, *(100 * (1 - end) for end in score["accuracy_interval"]), colour, alpha=0.4)
        axes.scatter(
            ms, error, 130, "w" if is_short else colour, edgecolors=colour, zorder=number + 2
        )
        ink = colour if is_short else "w"
        axes.text(
            ms,
            error,
            str(number),
            c=ink,
            size=7,
            ha="center",
            va="center_baseline",
            zorder=number + 2.5,
        )
        key.text(0, 1 - number / len(rows), f"{number}  {name}", c=colour, size=7.5)
    key.axis("off")
    axes.set(
        xscale="log",
        yscale="log",
        xlabel="Processor time a slot, ms, with decoding",
        ylabel="Error on unseen sites, %, with its 95% interval",
        title="Hollow points are shortened runs, and not their method's best",
    )
    axes.set_yticks([1, 2, 5, 10, 20, 50])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.25)
    marks = [Line2D([], [], c=_COLOURS[p], marker="o", ls="", label=PAPERS[p]) for p in PAPERS]
    axes.legend(handles=marks, loc="lower right")
    return figure


def roc_curves(folder: Path) -> Figure:
    figure = Figure((6, 4), layout="constrained")
    axes = figure.subplots()
    for name, cells in Ledger(folder / "boxes.jsonl").table(STATUS).items():
        axes.plot(*cells["_roc"], label=name)
    axes.set(xlabel="Free slots read as occupied", ylabel="Occupied slots read as occupied")
    axes.set(xlim=(0, 0.3), ylim=(0.7, 1))
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right")
    return figure


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.papers.plot", description=__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS, help="the studies' --out")
    parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder to draw into")
    options = parser.parse_args()
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "parkweb"})
    for name, draw in (("methods.svg", error_against_time), ("roc.svg", roc_curves)):
        draw(options.results).savefig(options.out / name, metadata={"Date": None})
        print(options.out / name)


if __name__ == "__main__":
    main()
