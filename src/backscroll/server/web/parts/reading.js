// Opening a message among its neighbours, or a document's passage, in the panel.

import { get, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { titleOf } from "../core/session.js";
import { messageNode, transcript } from "./message.js";
import { openPanel } from "./panel.js";

const NEIGHBOURS = 6;

export function openMessage({ conversation, id }) {
  openPanel(titleOf(conversation), async () => {
    const route = path`conversations/${conversation}/messages/${id}/neighbours`;
    const messages = await get(route, { limit: NEIGHBOURS });
    const whole = href("chat", { c: conversation, m: id });
    return [
      transcript(messages, (message) => marked(messageNode(message), message.id === id)),
      h("a.button.wide", { href: whole }, "Open the conversation"),
    ];
  });
}

export function openPassage(title, load) {
  openPanel(title, async () => {
    const passage = await load();
    return [h("p.muted", passage.location), h("blockquote.passage", { dir: "auto" }, passage.text)];
  });
}

export function marked(node, isFound) {
  node.classList.toggle("found", isFound);
  return node;
}
