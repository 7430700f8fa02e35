// Catching up: what needs this person, and then the rest by conversation.

import { get, path, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, shorten } from "../core/format.js";
import { href, reload } from "../core/router.js";
import { person, refreshConversations, titleOf } from "../core/session.js";
import { attempt, empty } from "../parts/feedback.js";
import { icon } from "../parts/icons.js";
import { messageCard } from "../parts/message.js";
import { openMessage } from "../parts/reading.js";
import { personPicker } from "../parts/sidebar.js";

export async function inboxView() {
  const page = (action, ...content) =>
    h(".page", h(".row.spread", h("h1", "Catch up"), action), content);
  if (!person()) {
    const text = "Each person has their own unread messages.";
    return page(null, empty("inbox", "Whose inbox?", text, personPicker("Catch up as")));
  }
  const [missed, notifications] = await Promise.all([
    get("catch-up"),
    get("notifications"),
    refreshConversations(),
  ]);
  if (!missed.conversations.length) {
    const text =
      "Mentions, questions for you and whatever else you miss will gather here. Imported history is never unread.";
    const preferences = h("a.button", { href: href("settings") }, "Notification preferences");
    return page(null, empty("check", "You are all caught up", text, preferences));
  }
  const pressing = needsYou(missed, notifications.items);
  return page(
    h("button", { onclick: () => markRead(missed.conversations) }, icon("check"), "Mark all read"),
    pressing.length > 0 && [h("h2.label", "Needs you"), h(".cards", pressing.map(itemCard))],
    missed.more &&
      h("p.muted", `${count(missed.more, "more message")} for you, in the conversations below.`),
    h("h2.label", "What you missed"),
    missed.conversations.map(summary),
  );
}

/** A notification can rest on a model's judgement, which the catch-up does not repeat. */
function needsYou({ needs_you: items }, notifications) {
  const isListed = ({ message }) =>
    items.some(
      (item) =>
        item.message.id === message.id && item.message.conversation === message.conversation,
    );
  const notified = notifications.map(({ messages, priority, reason }) => ({
    message: messages[0],
    priority,
    reason,
  }));
  return [...items, ...notified.filter((item) => !isListed(item))];
}

function itemCard({ message, priority, reason }) {
  return card(
    message,
    h("span.chips", h(`span.chip.priority.${priority}`, priority), h("span.chip", reason)),
  );
}

function card(message, below) {
  return messageCard(message, {
    text: shorten(message.text, 300),
    below,
    onclick: () => openMessage(message),
  });
}

function summary(missed) {
  return h(
    "section.box.missed",
    h(
      ".row.spread",
      h(
        "div",
        h("h3", h("a", { href: href("chat", { c: missed.id }), dir: "auto" }, titleOf(missed.id))),
        h(
          "p.muted",
          `${missed.unread.toLocaleString()} unread, from ${missed.speakers.join(", ")}`,
        ),
      ),
      h("button", { onclick: () => markRead([missed]) }, "Mark read"),
    ),
    h(
      ".chips",
      missed.topics.map((topic) => h("span.chip", topic)),
    ),
    missed.highlights.map((message) => card(message)),
  );
}

/** Only as far as what is shown: what has arrived since stays unread. */
const markRead = attempt(async (conversations) => {
  for (const { id, last } of conversations)
    await post(path`conversations/${id}/read`, { up_to: last });
  reload();
});
