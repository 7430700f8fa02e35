"""Whom does a message answer? Scores `attention.assess` on logs with reply labels.

    python -m benchmarks.addressed DATA/irc [--fit]

Each log is scored by weights fitted on the others. `--fit` then writes the shipped weights, fitted
on all of them. The labels go to the fit and the scoring, never into the memory.
"""

import argparse
import json
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path

import numpy as np

from backscroll import Memory, Message
from backscroll.attention.addressed import WEIGHTS_FILE, AddressModel, names_nobody
from backscroll.attention.names import Directory, Wording
from backscroll.attention.signals import WINDOW, Scene
from backscroll.attention.turns import read_turns

RIDGE = 1.0
NEWTON_STEPS = 10


def read_logs(folder):
    """Each log as a list of (message, the people it answers or None)."""
    logs = defaultdict(list)
    for line in (folder / "messages.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        fields = {name: row[name] for name in ("text", "conversation", "sender", "id")}
        message = Message(**fields, sent_at=datetime.fromisoformat(row["sent_at"]))
        logs[message.conversation].append((message, row.get("answers")))
    return logs


def labelled(log):
    """Each labelled message's place, with the others who spoke before it and those it answers."""
    spoke = set()
    for at, (message, answers) in enumerate(log):
        if answers is not None:
            others = spoke - {message.sender}
            yield at, others, others.intersection(answers)
        spoke.add(message.sender)


def examples(log):
    """The names of the signals, a row of them for each pair, and whether the pair is true."""
    turns = read_turns([message for message, _ in log])
    rows, truths, names = [], [], []
    for at, others, answered in labelled(log):
        scene = Scene(turns[at], turns[max(at - WINDOW, 0) : at])
        for person, signals in scene.signals(others).items():
            names, values = list(signals), np.array([*signals.values()], float)
            # One weight for all messages, and a correction for those that name nobody.
            rows.append(np.concatenate([values, values * names_nobody(signals)]))
            truths.append(person in answered)
    return names, np.array(rows), np.array(truths)


def fit(sets):
    names = sets[0][0]
    rows, truths = (np.concatenate([each[part] for each in sets]) for part in (1, 2))
    weights = np.zeros(rows.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-rows @ weights))
        slope = rows.T @ (chances - truths) + RIDGE * weights
        curvature = (rows.T * (chances * (1 - chances))) @ rows + RIDGE * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, slope)
    named, correction = weights.reshape(2, -1)
    pairs = np.stack([named, named + correction], axis=1).round(3).tolist()
    return AddressModel(dict(zip(names, pairs, strict=True)))


def score(memory, log, tallies):
    for at, others, answered in labelled(log):
        message = log[at][0]
        assessed = memory.attention.assess(message.id, conversation=message.conversation)
        told = {
            "addressed": {person for person in others if assessed[person].addressed},
            "notify on name": set(Directory((p, None) for p in others).find(Wording(message.text))),
        }
        for method, people in told.items():
            tallies[method].update(told=len(people), true=len(answered), hit=len(people & answered))


def write_weights(model):
    lines = (f"  {json.dumps(name)}: {json.dumps(pair)}" for name, pair in model.weights.items())
    WEIGHTS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true", help="also write the shipped weights")
    arguments = parser.parse_args()
    logs = read_logs(arguments.data)
    sets = {name: examples(log) for name, log in logs.items()}
    if arguments.fit:
        write_weights(fit([*sets.values()]))
    tallies = defaultdict(Counter)
    with Memory(":memory:", worker=False) as memory:
        memory.add_many(message for log in logs.values() for message, _ in log)
        for name, log in logs.items():
            memory.attention.rules.model = fit([sets[other] for other in sets if other != name])
            score(memory, log, tallies)
    for method, tally in tallies.items():
        recall, precision = tally["hit"] / tally["true"], tally["hit"] / tally["told"]
        print(f"{method:15} recall {recall:.3f}  precision {precision:.3f}")


if __name__ == "__main__":
    main()
