"""One SVG: widerow's speed over the fastest alternative's, for each SDK and shape."""

import math

from .targets import SUITES

PANELS = ("python", "node", "c")
WORKLOADS = {
    "load": "Load",
    "get_row": "Row get",
    "get_column": "Column get",
    "scan_50": "50-row scan",
    "scan_all": "Full scan",
    "put": "Put",
}
SHAPES = {"wide": ("Wide rows", "#1f6fb2"), "timeseries": ("Time series", "#e08a1e")}
LEFT, TOP, PANEL, GAP, LINE, BAR = 100, 84, 220, 40, 40, 14
BOTTOM = TOP + LINE * len(WORKLOADS)


def text(x, y, words, style=""):
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{words}</text>'


def box(x, y, width, height, colour):
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def panel(suite, left, worst, highest):
    scale = (PANEL - 20) / highest
    yield text(left, TOP - 10, SUITES[suite], 'font-weight="bold" font-size="14"')
    for tick in range(1, highest + 1, math.ceil(highest / 6)):
        yield box(left + tick * scale, TOP, 1, BOTTOM - TOP, "#333" if tick == 1 else "#e2e2e2")
        yield text(left + tick * scale, BOTTOM + 16, f"{tick}x", 'text-anchor="middle"')
    for line, workload in enumerate(WORKLOADS):
        for place, (shape, (_, colour)) in enumerate(SHAPES.items()):
            if ratio := worst.get((suite, shape, workload)):
                y = TOP + line * LINE + 5 + place * (BAR + 1)
                yield box(left, y, ratio * scale, BAR, colour)
                yield text(left + max(ratio, 1) * scale + 4, y + 11, f"{ratio:.2f}")


def chart(ratios):
    worst = {}
    for ratio in ratios:
        if ratio.suite in PANELS and ratio.workload in WORKLOADS:
            key = ratio.suite, ratio.shape, ratio.workload
            worst[key] = min(ratio.value, worst.get(key, math.inf))
    highest = math.ceil(max([2, *worst.values()]))
    width, height = LEFT + len(PANELS) * (PANEL + GAP), BOTTOM + 30
    title = "widerow's speed over the fastest alternative's (1x is level, longer is better)"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img"'
        ' font-family="sans-serif" font-size="12" fill="#222">',
        f"<title>{title}</title>",
        box(0, 0, width, height, "#fff"),
        text(LEFT, 24, title, 'font-size="15" font-weight="bold"'),
    ]
    for place, (name, colour) in enumerate(SHAPES.values()):
        x = LEFT + place * 110
        parts += [box(x, 36, 12, 12, colour), text(x + 17, 46, name)]
    for line, name in enumerate(WORKLOADS.values()):
        parts.append(text(LEFT - 10, TOP + line * LINE + 24, name, 'text-anchor="end"'))
    for place, suite in enumerate(PANELS):
        parts += panel(suite, LEFT + place * (PANEL + GAP), worst, highest)
    return "\n".join([*parts, "</svg>\n"])
