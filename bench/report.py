"""Prints results as Markdown tables, and writes report.md and chart.svg beside them."""

import argparse
import json
import os
import platform
import statistics
from pathlib import Path
from typing import NamedTuple

from .chart import chart
from .results import FOLDER
from .targets import CEILINGS, SUITES, TARGETS


class Ratio(NamedTuple):
    suite: str
    shape: str
    workload: str
    peer: str
    value: float
    target: float | None


def medians(samples):
    """{(workload, unit): {store: median}}, in the order measured."""
    grouped = {}
    for workload, unit, store, figure in samples:
        grouped.setdefault((workload, unit), {}).setdefault(store, []).append(figure)
    return {
        line: {store: statistics.median(figures) for store, figures in stores.items()}
        for line, stores in grouped.items()
    }


def ratios(suite, shape, workload, unit, figures):
    is_high_better = unit.endswith("/s") or unit == "x"
    for target in TARGETS[suite](shape, workload):
        peers = [peer for peer in target.peers if peer in figures]
        if peers and target.subject in figures:
            best = (max if is_high_better else min)(peers, key=figures.get)
            ours, theirs = figures[target.subject], figures[best]
            value = ours / theirs if is_high_better else theirs / ours
            yield Ratio(suite, shape, workload, best, value, target.ratio)


def number(figure):
    if figure >= 1e6:
        return f"{figure / 1e6:.2f}M"
    if figure >= 1e4:
        return f"{figure / 1e3:.1f}k"
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


def markdown(lines):
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines = [lines[0], ["-" * width for width in widths], *lines[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def section(result):
    """A result's Markdown, its ratios, and whether each of its targets is met."""
    suite, shape, lines = result["suite"], result["shape"], medians(result["samples"])
    stores = list(dict.fromkeys(store for figures in lines.values() for store in figures))
    table = [["Workload", "Unit", *stores, "Ratio", "Target"]]
    all_ratios, verdicts = [], []
    for (workload, unit), figures in lines.items():
        found = list(ratios(suite, shape, workload, unit, figures))
        goals = [(f"{r.target:.2g}x", r.value >= r.target) for r in found if r.target]
        if (ceiling := CEILINGS.get((suite, workload))) and "widerow" in figures:
            goals.append((f"under {ceiling} {unit}", figures["widerow"] < ceiling))
        table.append(
            [
                workload,
                unit,
                *(number(figures[store]) if store in figures else "" for store in stores),
                "; ".join(f"{ratio.value:.2f}x {ratio.peer}" for ratio in found),
                "; ".join(f"{goal} {'met' if met else 'MISSED'}" for goal, met in goals),
            ]
        )
        all_ratios += found
        verdicts += [met for _, met in goals]
    about = ", ".join(f"{name} {value}" for name, value in result["about"].items())
    return f"### {SUITES[suite]}: {shape}\n\n{about}.\n\n{markdown(table)}\n", all_ratios, verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(SUITES), help="those to print")
    parser.add_argument("--out", type=Path, default=FOLDER, help="the folder of results")
    args = parser.parse_args()

    texts = [f"Medians, on {platform.system()} {platform.machine()} with {os.cpu_count()} CPUs.\n"]
    all_ratios, printed_verdicts = [], []
    for suite in SUITES:
        for path in sorted(args.out.glob(f"{suite}-*.json"), reverse=True):
            text, found, verdicts = section(json.loads(path.read_text()))
            texts.append(text)
            all_ratios += found
            if suite in args.suites:
                print(text)
                printed_verdicts += verdicts
    if not all_ratios:
        parser.error(f"{args.out} has nothing to compare; run `make bench` first")
    (args.out / "report.md").write_text("\n".join(texts))
    (args.out / "chart.svg").write_text(chart(all_ratios))
    print(f"{sum(printed_verdicts)} of {len(printed_verdicts)} targets met.")
    print(f"Every result so far is in {args.out}: report.md and chart.svg.")


if __name__ == "__main__":
    main()
