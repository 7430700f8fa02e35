"""How often insights agree with a small model-labelled set, and what text analysis costs.

python -m benchmarks.insights [DATA]
"""

import json
import sys
import time
from pathlib import Path

from backscroll.insights.entities import KINDS, entities
from backscroll.insights.sentiment import label, sentiment
from backscroll.insights.summaries import notice
from backscroll.text import terms, tokens


def agreement() -> None:
    lines = Path(__file__).with_name("insights_labels.txt").read_text("utf-8").splitlines()[1:]
    rows = [line.split(" | ") for line in lines]
    true = {(text, *tag.split(":", 1)) for text, _, *tags in rows for tag in tags}
    found = {(text, *entity) for text, *_ in rows for entity in entities(text)}
    print("| Kind | Labelled | Found | Found wrongly |\n|---|---|---|---|")
    for kind in KINDS:
        counts = (
            sum(each[1] == kind for each in group) for group in (true, true & found, found - true)
        )
        print(f"| {kind} | {' | '.join(map(str, counts))} |")
    agreed = sum(label(sentiment(text)) == mood for text, mood, *_ in rows)
    print(f"Sentiment agrees on {agreed} of {len(rows)} lines.")


def cost(data: Path) -> None:
    with (data / "messages.jsonl").open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    for name, analyse in {
        "terms": terms.term_ids,
        "token count": tokens.count,
        "insights": notice,
    }.items():
        started = time.process_time()
        for text in texts:
            analyse(text)
        print(f"{name}: {(time.process_time() - started) / len(texts) * 1e6:.0f} µs a message")


if __name__ == "__main__":
    agreement()
    if sys.argv[1:]:
        cost(Path(sys.argv[1]))
