// What was recalled for a reply, and why.

import { h } from "../core/dom.js";
import { shorten } from "../core/format.js";
import { empty } from "./feedback.js";
import { icon } from "./icons.js";
import { messageCard } from "./message.js";
import { openMessage, openPassage } from "./reading.js";

export const RECALLED = "What was recalled";

const SHOWN_REASONS = 3;
const SLIGHT = 0.15;
const LABELS = {
  keywords: "Shares words",
  words: "Shares words",
  coverage: "Covers the question",
  meaning: "Close in meaning",
  nearby: "Nearby messages match",
  episode: "Same discussion",
  speaker: "Who said it",
  date: "When it was said",
  style: "Reads like an answer",
  exact: "Exact match",
  identifier: "Exact match",
  newer: "More recent",
  in_context: "Fits the chat",
  earlier_words: "Earlier words",
  topic: "Same topic",
};

export function recalledPage({ recalled, passages }, note) {
  if (!recalled.length && !passages.length) {
    return empty("recall", "Nothing was recalled", "No earlier message or document bears on this.");
  }
  const best = recalled.toSorted((a, b) => b.score - a.score);
  return [
    h("p.muted", note ?? "The best matches first, each with what added most to its score."),
    passages.length > 0 && [h("h3.label", "Documents"), passages.map(passageCard)],
    best.length > 0 && [h("h3.label", "Messages"), best.map((hit) => hitCard(hit))],
  ];
}

export function hitCard(hit, text = shorten(hit.excerpt, 400)) {
  const onclick = () => openMessage(hit.message);
  return messageCard(hit.message, { text, below: reasons(hit), onclick });
}

function passageCard(passage) {
  return h(
    "button.card",
    { onclick: () => openPassage(passage.title, () => passage) },
    h("span.byline", icon("file"), h("bdi", passage.location)),
    h("span.words", { dir: "auto" }, shorten(passage.text, 220)),
    reasons(passage),
  );
}

function reasons({ signals }) {
  const strongest = Object.entries(signals)
    .filter(([name, size]) => name !== "base" && size > SLIGHT) // all hits share the base
    .sort(([, a], [, b]) => b - a)
    .slice(0, SHOWN_REASONS);
  const chip = ([name, size]) =>
    h("span.chip", LABELS[name] ?? name.replaceAll("_", " "), h("b", `+${size.toFixed(1)}`));
  return h("span.chips", strongest.map(chip));
}
