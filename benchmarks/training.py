"""Gradient descent for the model that ranks messages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from backscroll.recall.model import Model

MEMBERS = 4  # small networks whose average is the model: each alone is noisy
HIDDEN = 8  # units a member
STEPS = 300
BATCH = 128
LEARNING_RATE = 0.02
DECAY = (0.01, 0.02, 0, 0.02)  # of the direct, hidden, bias and output weights
DROPOUT = 0.1  # of signals, so that no one of them becomes indispensable
SLACK = 3  # evidence need not come first, only among the first few


class Example(NamedTuple):
    names: tuple[str, ...]
    signals: np.ndarray  # a signal and a candidate
    target: np.ndarray  # a candidate: its share of the question's evidence


def fit(examples: Sequence[Example], weights: np.ndarray) -> Model:
    signals, targets, real = _padded(examples)
    mean, spread = signals[real].mean(0), signals[real].std(0) + 0.1
    signals = (signals - mean) / spread
    members = [_descend(signals, targets, real, weights, seed) for seed in range(MEMBERS)]
    direct, hidden, bias, output = zip(*members, strict=True)
    hidden = np.hstack(hidden).T / spread  # standardising is folded into the weights
    return Model(
        names=examples[0].names,
        direct=np.mean(direct, axis=0) / spread,
        hidden=hidden,
        bias=np.hstack(bias) - hidden @ mean,
        output=np.hstack(output) / MEMBERS,
    )


def _padded(examples: Sequence[Example]) -> tuple[np.ndarray, ...]:
    sizes = np.array([len(example.target) for example in examples])
    real = np.arange(sizes.max()) < sizes[:, None]
    signals = np.zeros((*real.shape, len(examples[0].names)), np.float32)
    targets = np.zeros(real.shape, np.float32)
    signals[real] = np.vstack([example.signals.T for example in examples])
    targets[real] = np.hstack([example.target for example in examples])
    return signals, targets, real


def _descend(signals, targets, real, weights, seed: int) -> list[np.ndarray]:
    """Adam, with a learning rate that falls to zero."""
    rng, width = np.random.default_rng(seed), signals.shape[2]
    shapes = (width, (width, HIDDEN), HIDDEN, HIDDEN)
    parameters = [0.1 * rng.standard_normal(shape, np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    for step in range(1, STEPS + 1):
        batch = rng.choice(len(signals), BATCH, p=weights / weights.sum())
        kept = (rng.random((BATCH, 1, width)) > DROPOUT) / np.float32(1 - DROPOUT)
        slopes = _gradients(parameters, signals[batch] * kept, targets[batch], real[batch])
        rate = LEARNING_RATE * (1 - step / STEPS) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for at, parameter in enumerate(parameters):
            slope = slopes[at] + DECAY[at] * parameter
            means[at] += 0.1 * (slope - means[at])
            squares[at] += 0.01 * (slope**2 - squares[at])
            parameter -= rate * means[at] / (np.sqrt(squares[at]) + 1e-8)
    return parameters


def _gradients(parameters, signals, targets, real) -> list[np.ndarray]:
    """Of a softmax loss that sets each piece of evidence against all that is not evidence."""
    direct, hidden, bias, output = parameters
    flat = signals.reshape(-1, len(direct))
    active = np.maximum(flat @ hidden + bias, 0)
    scores = (flat @ direct + active @ output).reshape(targets.shape)
    odds = np.exp(scores - scores.max(1, keepdims=True)) + 1e-20
    rivals = odds * (real & (targets == 0))
    total = rivals.sum(1, keepdims=True) + 1e-20
    missed = targets * total / (total + SLACK * odds)
    by_score = (rivals / total * missed.sum(1, keepdims=True) - missed).ravel() / len(targets)
    by_unit = by_score[:, None] * output * (active > 0)
    return [by_score @ flat, flat.T @ by_unit, by_unit.sum(0), by_score @ active]
