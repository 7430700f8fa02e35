// One message, a run of them, and a message as a card in a list.

import { fill, h } from "../core/dom.js";
import { clock, day } from "../core/format.js";
import { markdown } from "../core/markdown.js";
import { person, titleOf } from "../core/session.js";
import { forgetMessage, mayForgetMessage } from "./forgetting.js";
import { icon, iconButton, logo } from "./icons.js";

const SHOWN_CHARACTERS = 12_000;
const HUES = [25, 70, 145, 200, 255, 305, 350];

const speaker = ({ name, sender }) => name || (sender === person() ? "You" : sender);

function avatar(message) {
  if (message.role === "assistant") return logo();
  const node = h("span.avatar", { ariaHidden: "true" }, [...speaker(message).trim()][0]);
  const hash = [...message.sender].reduce((sum, letter) => sum + letter.codePointAt(0), 0);
  node.style.setProperty("--hue", HUES[hash % HUES.length]);
  return node;
}

/** `cite` draws citation markers and `below` follows the text. One with no id is not stored. */
export function messageNode(message, { cite, below } = {}) {
  const isErasable = message.id && mayForgetMessage(message);
  return h(
    `article.message.${message.role}`,
    avatar(message),
    h(
      "header",
      h("bdi", speaker(message)),
      h("time", { dateTime: message.sent_at }, clock(message.sent_at)),
      message.edited_at && h("span", "edited"),
      isErasable && iconButton("trash", "Forget this message", () => forgetMessage(message)),
    ),
    h(".content", body(message, cite), below),
  );
}

/** Messages in order, under the date of each day. */
export function transcript(messages, draw = messageNode) {
  return messages.map((message, index) => {
    const date = day(message.sent_at);
    const isNewDay = !index || day(messages[index - 1].sent_at) !== date;
    return [isNewDay && h(".day", date), draw(message)];
  });
}

export function messageCard(message, { text, below, onclick }) {
  const where = `${titleOf(message.conversation)} · ${day(message.sent_at)}`;
  return h(
    "button.card",
    { type: "button", onclick },
    h("span.byline", avatar(message), h("bdi", speaker(message)), h("span", where)),
    h("span.words", { dir: "auto" }, text),
    below,
  );
}

function body(message, cite) {
  if (message.metadata?.file) return h("span.attachment", icon("file"), message.text);
  // People's asterisks and underscores are seldom Markdown.
  const draw = (text) => (message.role === "assistant" ? markdown(text, cite) : h("p", text));
  const showAll = () => fill(node, draw(message.text));
  const node = h(
    ".prose",
    { dir: "auto" },
    draw(message.text.slice(0, SHOWN_CHARACTERS)),
    message.text.length > SHOWN_CHARACTERS && h("button", { onclick: showAll }, "Show all"),
  );
  return node;
}
