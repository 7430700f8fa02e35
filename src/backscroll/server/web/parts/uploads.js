// Sending exports and documents, one at a time. The list outlives the view, so an import goes on.

import { ApiError, caller, path, post, remove, upload } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { href } from "../core/router.js";
import { isService, refreshConversations, refreshPeople, session } from "../core/session.js";
import { failure, withCode } from "./feedback.js";
import { icon } from "./icons.js";

// WhatsApp exports are .txt files too. Their lines begin with a date and a time.
const STAMPED = /^\W{0,3}\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}.{1,12}\d[:.]\d\d/;

/** Fires `added` after each file. */
export const uploads = h("ul.uploads", { ariaLabel: "Uploads" });
export const importOptions = {
  timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  date_order: "",
};
let queue = Promise.resolve();

export function addFiles(files) {
  for (const file of files) {
    const status = h(".status", { ariaLive: "polite" });
    uploads.prepend(h("li", icon("file"), h("bdi", file.name), status));
    enqueue(file, status, isDocument(file));
  }
}

export async function isDocument(file) {
  const suffix = file.name.toLowerCase().match(/\.[^.]+$/)?.[0];
  if (!session.me.document_types.includes(suffix)) return false;
  return suffix !== ".txt" || !STAMPED.test(await file.slice(0, 100).text());
}

export function attach(conversation, file, onSent) {
  checkSize(file, session.me.max_document_bytes);
  return upload(path`conversations/${conversation}/files`, file, { onSent });
}

function enqueue(file, status, asDocument) {
  fill(status, "Waiting…");
  const { user } = caller; // "Viewing as" can change while the file waits
  queue = queue.then(async () => {
    const meter = (label, value) =>
      fill(status, label, h("progress", { ariaLabel: label, ...(value < 1 && { value }) }));
    let send = sendExport;
    try {
      if (await asDocument) send = sendDocument;
      fill(status, await send(file, meter, user));
      await refreshPeople();
      await refreshConversations();
      uploads.dispatchEvent(new Event("added"));
    } catch (error) {
      const again = (as) => () => enqueue(file, status, as);
      const other = send === sendExport ? "a document" : "a chat export";
      fill(
        status,
        failure(error, again(send === sendDocument)),
        /\.(txt|gz)$|^[^.]+$/i.test(file.name) &&
          h("button", { onclick: again(send === sendExport) }, `Read it as ${other}`),
      );
    }
  });
}

async function sendExport(file, meter, user) {
  checkSize(file, session.me.max_export_bytes);
  const report = await upload("imports", file, {
    query: { ...importOptions, user },
    onSent: (share) => meter("Uploading…", share),
    onEvent: (name, data) => name === "progress" && meter("Importing…", data.done / data.total),
  });
  const ids = Object.keys(report.conversations);
  const outcome = [
    `Added ${count(report.added, "message")} in ${count(ids.length, "conversation")}.`,
    report.existing && `${report.existing.toLocaleString()} already here.`,
    report.edited && `${report.edited.toLocaleString()} edited.`,
  ];
  const skipped = Object.entries(report.skipped).map(
    ([why, n]) => `Skipped ${n.toLocaleString()}: ${why}.`,
  );
  const notes = [...report.problems, ...skipped, ...report.notes].map((note) =>
    h("p", withCode(note)),
  );
  return [done(outcome.filter(Boolean).join(" "), ids.length === 1 && ids[0]), notes];
}

async function sendDocument(file, meter) {
  checkSize(file, session.me.max_document_bytes);
  const onSent = (share) => meter(share < 1 ? "Uploading…" : "Reading…", share);
  if (isService()) {
    await upload("collections/default/files", file, { onSent });
    return done("Added to the shared documents.");
  }
  const { id } = await post("conversations", {});
  await attach(id, file, onSent).catch(async (error) => {
    await remove(path`conversations/${id}`);
    throw error;
  });
  return done("Added to a private chat of its own.", id);
}

function done(text, conversation) {
  const open = conversation && h("a", { href: href("chat", { c: conversation }) }, "Open");
  return h("p.done", icon("check"), text, open);
}

/** The server would hang up in mid-upload, which a browser reports as a lost connection. */
function checkSize(file, limit) {
  if (file.size <= limit) return;
  throw new ApiError({
    message: `It is over the limit of ${limit / 1e6} MB: split it into smaller files.`,
  });
}

session.addEventListener("person", () => uploads.replaceChildren());
