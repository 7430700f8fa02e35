// Bringing in exports and documents, and the documents that are here.

import { get, getAll, path } from "../core/api.js";
import { field, fill, h, select } from "../core/dom.js";
import { count } from "../core/format.js";
import { isService, nameOf, person } from "../core/session.js";
import { attempt } from "../parts/feedback.js";
import { forgetDocument } from "../parts/forgetting.js";
import { icon, iconButton } from "../parts/icons.js";
import { addFiles, importOptions, uploads } from "../parts/uploads.js";

const POLL_MS = 1500;
const LISTED = 200;
const DATE_ORDERS = [
  ["", "Work it out from the file"],
  ["dmy", "Day, month, year"],
  ["mdy", "Month, day, year"],
  ["ymd", "Year, month, day"],
];

export async function libraryView(_, signal) {
  const shelves = h("div", await collections());
  const indexing = h(".status.indexing");
  const refresh = attempt(async () => {
    fill(shelves, await collections());
    if (isService() && !indexing.hasChildNodes()) await showIndexing(indexing, signal);
  });
  uploads.addEventListener("added", refresh, { signal });
  if (isService()) attempt(showIndexing)(indexing, signal);
  return h(
    ".page",
    h("h1", "Import"),
    dropZone(),
    h("p.hint", audience()),
    options(),
    uploads,
    indexing,
    shelves,
  );
}

function dropZone() {
  const onchange = () => {
    addFiles([...picker.files]);
    picker.value = "";
  };
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange });
  return h(
    ".dropzone",
    icon("library"),
    h("h2", "Drop chat exports and documents here"),
    h(
      "p",
      "ChatGPT, Claude, WhatsApp, Telegram, Slack, Discord, CSV or JSON Lines, zipped or not.",
    ),
    h("p", "Documents in PDF, Word, Markdown, HTML or plain text."),
    h("button.primary", { onclick: () => picker.click() }, "Choose files"),
    picker,
  );
}

function audience() {
  if (!isService()) return "What you add is private to you.";
  const owner = person() ? `Exports are imported as ${nameOf(person())}'s. ` : "";
  return `${owner}Documents added here are shared: the assistant may quote them to anyone. To keep one private, attach it to a chat.`;
}

function options() {
  const bound = (name) => ({
    value: importOptions[name],
    onchange: (event) => (importOptions[name] = event.target.value),
  });
  return h(
    "details",
    h("summary", "Dates in exports"),
    h(
      ".fields",
      field("Time zone", h("input", bound("timezone")), "For times that name none."),
      field("Date order", select(bound("date_order"), DATE_ORDERS), "For dates such as 03/04/25."),
    ),
  );
}

async function showIndexing(node, signal) {
  while (!signal.aborted) {
    const { backlog, units } = await get("status");
    if (!backlog) break;
    const bar = h("progress", { value: 1 - backlog / units, ariaLabel: "Indexing" });
    fill(
      node,
      `Indexing by meaning, ${backlog.toLocaleString()} to go. Search by words works already.`,
      bar,
    );
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  fill(node);
}

async function collections() {
  const filled = (await getAll("collections")).filter((collection) => collection.documents);
  return Promise.all(filled.map(shelf));
}

async function shelf({ id, documents: total }) {
  const { items } = await get(path`collections/${id}/documents`, { limit: LISTED });
  const row = (entry) =>
    h(
      "li",
      icon("file"),
      h("bdi", entry.title || entry.id),
      h("span.muted", count(entry.sections, "section")),
      isService() &&
        iconButton("trash", `Forget ${entry.title || entry.id}`, () => forgetDocument(id, entry)),
    );
  return [
    h("h2.label", id === "default" ? "Shared documents" : id),
    h("ul.documents", items.map(row)),
    total > items.length && h("p.muted", `And ${count(total - items.length, "more document")}.`),
  ];
}
