// What a new chat shows before its first message.

import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { href } from "../core/router.js";
import { isService, session } from "../core/session.js";
import { withCode } from "../parts/feedback.js";
import { icon, logo } from "../parts/icons.js";

// The chat that `backscroll demo` loads, of which a visitor knows too little to ask.
const SAMPLE = "bakery";
const SAMPLE_QUESTIONS = [
  "Where did Tomas hide the spare key?",
  "Which customer can't eat sesame?",
  "What went wrong with order HB-20417?",
];

export function welcome(ask) {
  const { conversations } = session;
  const messages = conversations.reduce((sum, conversation) => sum + conversation.messages, 0);
  const suggestion = (text) => h("button", { onclick: () => ask(text) }, icon("chat"), text);
  const shortcut = (view, label) => h("a.button", { href: href(view) }, icon(view), label);
  const isSample = conversations.some(({ id }) => id === SAMPLE);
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
      ".suggestions",
      isSample
        ? SAMPLE_QUESTIONS.map(suggestion)
        : [
            messages && shortcut("search", "Search your history"),
            shortcut("library", "Import chats and documents"),
          ],
    ),
    !messages &&
      isService() &&
      h("p.hint", withCode("For a sample to explore, run `backscroll demo`.")),
  );
}
