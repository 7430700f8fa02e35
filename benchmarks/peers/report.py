"""The results as a Markdown table and as a plot."""

import math
from dataclasses import dataclass

# Mid-tones on no background, so that the plot reads on a light page and on a dark one.
INK, OURS = "#7d8590", "#2f81f7"
WIDTH, HEIGHT = 680, 380
LEFT, RIGHT, TOP, BOTTOM = 64, 630, 24, 324


@dataclass(frozen=True, kw_only=True)
class Result:
    name: str
    recall: float
    search_ms: float
    adds_a_second: float
    bytes_a_message: float
    memory_mb: float
    start_seconds: float


def table(results: list[Result]) -> str:
    head = (
        "| | Recall@10 | Search, median | Adds a second, embedded | Bytes a message | Memory "
        "| Start to first answer |\n|---|---|---|---|---|---|---|\n"
    )
    return head + "\n".join(
        f"| {r.name} | {r.recall:.2f} | {r.search_ms:.1f} ms | {r.adds_a_second:,.0f} "
        f"| {r.bytes_a_message:,.0f} | {r.memory_mb:.0f} MB | {r.start_seconds:.2f} s |"
        for r in results
    )


def plot(results: list[Result]) -> str:
    """Recall against search time, which is on a log scale."""
    low = math.floor(math.log10(min(r.search_ms for r in results) / 1.2))
    high = math.ceil(math.log10(max(r.search_ms for r in results) * 1.2))
    floor = min(0.4, math.floor(min(r.recall for r in results) * 5) / 5)

    def x(ms: float) -> float:
        return round(LEFT + (math.log10(ms) - low) / (high - low) * (RIGHT - LEFT), 1)

    def y(recall: float) -> float:
        return round(BOTTOM - (recall - floor) / (1 - floor) * (BOTTOM - TOP), 1)

    parts = [
        _text((LEFT + RIGHT) / 2, HEIGHT - 10, "Median search time, log scale"),
        _text(-(TOP + BOTTOM) / 2, 18, "Recall@10", 'transform="rotate(-90)"'),
    ]
    for ms in (10.0**power for power in range(low, high + 1)):
        parts += [_line(x(ms), TOP, x(ms), BOTTOM), _text(x(ms), BOTTOM + 20, f"{ms:,g} ms")]
    for recall in (tenth / 10 for tenth in range(round(floor * 10), 11)):
        parts += [
            _line(LEFT, y(recall), RIGHT, y(recall)),
            _text(LEFT - 20, y(recall) + 4, f"{recall:.1f}"),
        ]
    points = [(x(r.search_ms), y(r.recall)) for r in results]
    for result, (px, py) in zip(results, points, strict=True):
        is_crowded_above = any(abs(px - ox) < 150 and 0 < py - oy < 55 for ox, oy in points)
        parts += _point(result, px, py, is_labelled_above=not is_crowded_above)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
        f'role="img" font-family="system-ui, sans-serif" font-size="13" fill="{INK}" '
        'text-anchor="middle">\n<title>Recall against search time</title>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _point(result: Result, x: float, y: float, *, is_labelled_above: bool) -> list[str]:
    fill = f'fill="{OURS if result.name == "Backscroll" else INK}"'
    top = round(y - 30 if is_labelled_above else y + 24, 1)
    return [
        f'<circle cx="{x}" cy="{y}" r="7" {fill}/>',
        _text(x, top, result.name, f'{fill} font-weight="600"'),
        _text(x, top + 16, f"{result.recall:.2f} in {result.search_ms:.1f} ms", fill),
    ]


def _line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke="{INK}" stroke-opacity="0.25"/>'


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {attributes}>{words}</text>'
