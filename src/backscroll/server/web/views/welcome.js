// What a new chat shows before its first message.

import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { href } from "../core/router.js";
import { isService, session } from "../core/session.js";
import { withCode } from "../parts/feedback.js";
import { icon, logo } from "../parts/icons.js";

export function welcome() {
  const { conversations } = session;
  const messages = conversations.reduce((sum, conversation) => sum + conversation.messages, 0);
  const shortcut = (view, label) => h("a.button", { href: href(view) }, icon(view), label);
  return h(
    ".welcome",
    logo(),
    h("h2", messages ? "What would you like to find again?" : "Nothing to remember yet"),
    h(
      "p",
      messages
        ? `Ask in your own words. Answers draw on ${count(messages, "message")} in ${count(conversations.length, "conversation")}.`
        : "Bring in your history from another app, add documents, or just start talking.",
    ),
    h(
      ".shortcuts",
      messages && shortcut("search", "Search your history"),
      shortcut("library", "Import chats and documents"),
    ),
    !messages &&
      isService() &&
      h("p.hint", withCode("For a sample to explore, run `backscroll demo`.")),
  );
}
