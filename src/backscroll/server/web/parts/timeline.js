// When the matches were said: a bar for each day, month or year, which narrows the list to it.

import { h } from "../core/dom.js";
import { count, day, month, year } from "../core/format.js";

const MOST_BARS = 48;
const UNITS = [
  { label: day, start: (date, n) => date.setDate(date.getDate() + n) },
  { label: month, start: (date, n) => date.setMonth(date.getMonth() + n, 1) },
  { label: year, start: (date, n) => date.setFullYear(date.getFullYear() + n, 0, 1) },
];

/** `extent` are the hits that set the axis. `choose` gets the hits of a bar, or null for all. */
export function timeline(hits, extent, choose) {
  const { labels, unit } = axis(extent.map((hit) => new Date(hit.message.sent_at)));
  const groups = Map.groupBy(hits, (hit) => unit.label(hit.message.sent_at));
  const tallest = Math.max(...[...groups.values()].map((group) => group.length));
  const toggle = (button, group) => {
    const isChosen = button.ariaPressed !== "true";
    for (const other of bars.querySelectorAll("button"))
      other.ariaPressed = isChosen && other === button;
    choose(isChosen ? group : null);
  };
  const bar = (label) => {
    const group = groups.get(label);
    if (!group) return h("span");
    const title = `${label}: ${count(group.length, "match", "matches")}`;
    const button = h("button", {
      title,
      ariaLabel: title,
      ariaPressed: false,
      onclick: () => toggle(button, group),
    });
    button.style.setProperty("--share", group.length / tallest);
    return button;
  };
  const bars = h(".bars", labels.map(bar));
  const ticks = new Set([
    labels[0],
    labels.length > 4 && labels[labels.length >> 1],
    labels.at(-1),
  ]);
  const scale = h(
    ".ticks",
    [...ticks].map((label) => label && h("span", label)),
  );
  return h(".timeline", { role: "group", ariaLabel: "Timeline" }, bars, scale);
}

/** The finest unit that spans the dates in few enough bars. */
function axis(dates) {
  const [first, last] = [Math.min(...dates), Math.max(...dates)];
  for (const unit of UNITS) {
    const labels = Array.from({ length: MOST_BARS }, (_, n) =>
      unit.label(unit.start(new Date(first), n)),
    );
    const end = labels.indexOf(unit.label(last));
    if (end >= 0) return { unit, labels: labels.slice(0, end + 1) };
  }
  return { unit: UNITS.at(-1), labels: [...new Set(dates.toSorted((a, b) => a - b).map(year))] };
}
