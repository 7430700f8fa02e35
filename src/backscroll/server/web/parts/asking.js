// One question and its streamed reply.

import { ApiError, events, path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { markdown } from "../core/markdown.js";
import { person, session } from "../core/session.js";
import { messageNode } from "./message.js";
import { offerPanel } from "./panel.js";
import { RECALLED, recalledPage } from "./recalled.js";

const HISTORY = 10;

/** A question keeps its id, so that trying again never stores it twice. */
export function newQuestion(text) {
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  return { id, message: unstored(text, "user", "You") };
}

export async function streamReply(thread, question, persona, signal) {
  const prose = h(".prose", { dir: "auto" }, h("p.thinking", "Recalling…"));
  const draft = unstored("", "assistant", persona ?? session.me.personas[0] ?? "assistant");
  const writing = messageNode(draft, { below: prose });
  let context = null;
  let words = "";
  thread.following(() => thread.pending.append(writing));
  for await (const [name, data] of request(thread, question, persona, signal)) {
    if (name === "context") {
      context = data;
      thread.following(() => fill(thread.pending, writing));
      if (!isShown(thread, question)) thread.add(data.question ?? question.message);
      if (thread.node.isConnected && hasRecalled(data))
        offerPanel(RECALLED, () => recalledPage(data));
      fill(prose, h("p.thinking", "Writing…"));
    } else if (name === "delta") {
      words += data.text;
      thread.following(() => fill(prose, markdown(words)));
    } else if (name === "reply") {
      return thread.following(() => {
        writing.remove();
        thread.add({ ...draft, ...data }, context);
      });
    }
  }
  throw new ApiError({ message: "The connection ended before the reply did." });
}

export function isShown(thread, question) {
  return thread.messages.some(
    (message) => message === question.message || message.id === question.id,
  );
}

const hasRecalled = ({ recalled, passages }) => recalled.length + passages.length > 0;

function request(thread, { id, message }, persona, signal) {
  const { text } = message;
  if (thread.id) {
    const body = { message: { id, text }, persona };
    return events("POST", path`conversations/${thread.id}/replies`, { body, signal });
  }
  const earlier = thread.messages.filter((each) => each !== message).slice(-HISTORY);
  const history = earlier.map(({ role, text: content }) => ({ role, content }));
  return events("POST", "answers", { body: { text, history, persona }, signal });
}

function unstored(text, role, name) {
  return {
    text,
    role,
    name,
    sender: person() ?? name,
    sent_at: new Date().toISOString(),
    quotes: [],
  };
}
