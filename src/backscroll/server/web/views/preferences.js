// The form for one person's notification preferences.

import { get, patch } from "../core/api.js";
import { field, fill, form, h, select } from "../core/dom.js";
import { session } from "../core/session.js";
import { failure, toast } from "../parts/feedback.js";

const HOURS = [
  ["", "At any hour"],
  ["quiet_hours", "Except in quiet hours"],
  ["active_hours", "Only in active hours"],
];
const FALLBACKS = [
  ["rules", "Decide by rules"],
  ["notify", "Notify me"],
  ["suppress", "Stay silent"],
];

export async function preferencesForm() {
  let saved = await get("preferences");
  const problem = h("div");
  const save = async () => {
    try {
      saved = await patch("preferences", changes(saved, read(node, saved)));
      fill(problem);
      toast("Preferences saved.");
    } catch (error) {
      fill(problem, failure(error));
    }
  };
  const enabled = h("input", {
    type: "checkbox",
    role: "switch",
    name: "enabled",
    checked: saved.enabled,
  });
  const node = form(
    ".stack",
    save,
    h("label.check", enabled, "Notify me of what needs me"),
    field(
      "Keywords",
      input("keywords", saved.keywords.join(", ")),
      "These notify at once. Separate them with commas.",
    ),
    hours(saved),
    muting(saved),
    tuning(saved),
    problem,
    h(".row", h("button.primary", "Save preferences")),
  );
  return node;
}

function input(name, value, properties) {
  return h("input", { name, ...properties, value });
}

function hours(saved) {
  const kind = ["quiet_hours", "active_hours"].find((name) => saved[name]) ?? "";
  const [from, to] = (saved[kind] ?? "22:00-08:00").split("-");
  const zones = new Set([saved.timezone, "UTC", ...Intl.supportedValuesOf("timeZone")]);
  // A zone that has never mattered is only the server's default.
  const zone =
    !kind && saved.timezone === "UTC"
      ? Intl.DateTimeFormat().resolvedOptions().timeZone
      : saved.timezone;
  const span = h(
    ".fields",
    { hidden: !kind },
    field("From", input("from", from, { type: "time" })),
    field("To", input("to", to, { type: "time" })),
    field(
      "Time zone",
      select(
        { name: "timezone", value: zone },
        [...zones.add(zone)].map((name) => [name, name]),
      ),
    ),
  );
  const onchange = (event) => (span.hidden = !event.target.value);
  return [field("When", select({ name: "hours", value: kind, onchange }, HOURS)), span];
}

function muting({ muted }) {
  const box = ({ id, title }) =>
    h(
      "label.check",
      input("muted", id, { type: "checkbox", checked: muted.includes(id) }),
      h("bdi", title),
    );
  const boxes = session.conversations.map(box);
  return boxes.length > 0 && h("details", h("summary", "Muted conversations"), h(".checks", boxes));
}

function tuning(saved) {
  const number = (name, min, step = 1) =>
    input(name, saved[name], { type: "number", min, step, required: true });
  return h(
    "details",
    h("summary", "How messages are judged"),
    h(
      ".fields",
      field("After a pause of (seconds)", number("pause_seconds", 0, "any")),
      field("Or after this many messages", number("active_messages", 1)),
      field("Model analyses an hour", number("llm_per_hour", 0)),
      field(
        "When the model cannot judge",
        select({ name: "fallback", value: saved.fallback }, FALLBACKS),
      ),
    ),
  );
}

function read(node, saved) {
  const data = new FormData(node);
  const span = (kind) =>
    data.get("hours") === kind ? `${data.get("from")}-${data.get("to")}` : null;
  const unlisted = saved.muted.filter(
    (id) => !node.querySelector(`[name=muted][value="${CSS.escape(id)}"]`),
  );
  return {
    enabled: data.has("enabled"),
    keywords: data
      .get("keywords")
      .split(",")
      .map((word) => word.trim())
      .filter(Boolean),
    quiet_hours: span("quiet_hours"),
    active_hours: span("active_hours"),
    timezone: data.get("hours") ? data.get("timezone") : saved.timezone,
    muted: [...unlisted, ...data.getAll("muted")],
    pause_seconds: Number(data.get("pause_seconds")),
    active_messages: Number(data.get("active_messages")),
    llm_per_hour: Number(data.get("llm_per_hour")),
    fallback: data.get("fallback"),
  };
}

/** What is left alone keeps following the operator's defaults. */
function changes(before, after) {
  const differs = ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]);
  return Object.fromEntries(Object.entries(after).filter(differs));
}
