// An assistant's message with its citations, its source list and a way to see what was recalled.

import { get, path, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { day } from "../core/format.js";
import { titleOf } from "../core/session.js";
import { icon } from "./icons.js";
import { messageNode } from "./message.js";
import { openPanel } from "./panel.js";
import { openMessage, openPassage } from "./reading.js";
import { RECALLED, recalledPage } from "./recalled.js";

const RECALLED_AGAIN =
  "Recall is not stored, so these are the messages that the question finds now.";

/** `context` is what the stream said was recalled, which only a reply of this visit has. */
export function replyNode(reply, context) {
  const quotes = reply.quotes.map((quote, index) => ({
    ...quote,
    marker: quote.marker ?? `${index + 1}`,
  }));
  const opening = (quote) => ({ type: "button", onclick: () => openSource(quote, reply, context) });
  const cite = (marker) => {
    const quote = quotes.find((each) => each.marker === marker);
    const ariaLabel = `Source ${marker}`;
    return quote && h("button.cite", { ...opening(quote), ariaLabel, title: quote.title }, marker);
  };
  const sources = quotes.map((quote) => h("li", h("button.source", opening(quote), source(quote))));
  const below = [
    quotes.length > 0 && h("ol.sources", { ariaLabel: "Sources" }, sources),
    (context || (reply.reply_to && !reply.imported)) && recallButton(reply, context),
  ];
  return messageNode(reply, { cite, below });
}

function source(quote) {
  const place =
    quote.kind === "message" ? `${titleOf(quote.shelf)} · ${day(quote.sent_at)}` : quote.place;
  return [
    h("span.cite", quote.marker),
    h("span.byline", h("bdi", quote.title), h("span", place)),
    h("span.words", { dir: "auto" }, quote.text),
  ];
}

function openSource(quote, { conversation, id }, context) {
  if (quote.kind === "message") return openMessage({ conversation: quote.shelf, id: quote.item });
  const isCited = (passage) =>
    passage.document_id === quote.item &&
    passage.section_id === quote.section &&
    passage.span[0] === quote.span[0];
  const stored = () =>
    get(path`conversations/${conversation}/messages/${id}/passages/${quote.marker}`);
  return openPassage(quote.title, id ? stored : () => context.passages.find(isCited));
}

function recallButton(reply, context) {
  const load = async () => {
    if (context) return recalledPage(context);
    const again = await post("context", {
      conversation: reply.conversation,
      message: reply.reply_to,
    });
    return recalledPage({ recalled: again.recalled, passages: [] }, RECALLED_AGAIN);
  };
  return h(
    "button.plain.small",
    { onclick: () => openPanel(RECALLED, load) },
    icon("recall"),
    RECALLED,
  );
}
