// A conversation, or the start of a new one. The operator's own questions are not stored.

import { get, path, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { href, rewrite } from "../core/router.js";
import { nameOf, person, session } from "../core/session.js";
import { isShown, newQuestion, streamReply } from "../parts/asking.js";
import { composer } from "../parts/composer.js";
import { DROPPED, importFiles } from "../parts/dropping.js";
import { attempt, empty, failure, withCode } from "../parts/feedback.js";
import { forgetConversation, mayForgetConversation } from "../parts/forgetting.js";
import { icon, iconButton } from "../parts/icons.js";
import { messageNode } from "../parts/message.js";
import { Thread } from "../parts/thread.js";
import { attach, isDocument } from "../parts/uploads.js";
import { welcome } from "./welcome.js";

const NO_MODEL =
  "No chat model, so replies are quotes. Set `OPENAI_API_KEY` or `OPENAI_BASE_URL` on the server.";

export async function chatView({ c: id, m: around }, signal) {
  try {
    const chat = new Chat(id ? await get(path`conversations/${id}`) : null, signal);
    if (id) await chat.open(around);
    return chat.node;
  } catch (error) {
    if (error.status !== 404) throw error;
    if (around) return chatView({ c: id }, signal); // perhaps only that message is gone
    const start = h("a.button.primary", { href: href("chat") }, "Start a new chat");
    return h(
      ".page",
      empty(
        "chat",
        "This is not here",
        "It has been forgotten, or it is not yours to read.",
        start,
      ),
    );
  }
}

class Chat {
  #header = h("header.chat-header");
  #replying = null;

  constructor(conversation, signal) {
    this.conversation = conversation;
    this.signal = signal;
    this.thread = new Thread(conversation?.id ?? null);
    this.composer = composer({
      placeholder: conversation ? "Write a message" : "Ask anything",
      ask: (text, persona) => this.#ask(newQuestion(text), persona),
      stop: () => this.#replying.abort(),
      attach: person() && ((files) => this.#attach(files)),
    });
    if (!conversation) fill(this.thread.pending, welcome());
    this.node = h(".chat", this.#header, this.thread.node, h("footer.column", this.#footer()));
    this.#drawHeader();
    session.addEventListener("conversations", () => this.#drawHeader(), { signal });
    if (person()) addEventListener(DROPPED, (event) => this.#takeDrop(event), { signal });
  }

  async open(around) {
    await this.thread.load(around);
    this.thread.watch(this.signal);
  }

  #footer() {
    if (this.conversation && !person()) {
      return h(
        "p.hint",
        "To write here, view as one of its members. ",
        h("a", { href: href("chat") }, "Ask a question"),
      );
    }
    return [
      this.composer.node,
      h("p.hint", session.me.model ? `Replies by ${session.me.model}` : withCode(NO_MODEL)),
    ];
  }

  #drawHeader() {
    const now = session.conversations.find(({ id }) => id === this.thread.id) ?? this.conversation;
    if (!now) {
      const note = person() ? "Private" : "Asks across every conversation · not saved";
      return fill(this.#header, h("div", h("h1", "New chat"), h("p", note)));
    }
    const kind = now.owner
      ? `Private to ${now.owner === person() ? "you" : nameOf(now.owner)}`
      : "Group";
    return fill(
      this.#header,
      h(
        "div",
        h("h1", { dir: "auto" }, now.title ?? "Chat"),
        h("p", `${kind} · ${count(now.messages, "message")}`),
      ),
      h(
        "a.button.plain",
        { href: href("search", { c: now.id }), ariaLabel: "Search this conversation" },
        icon("search"),
      ),
      mayForgetConversation(now.id) &&
        iconButton("trash", "Forget this conversation", () => forgetConversation(now.id)),
    );
  }

  /** Leaving the view does not stop a reply, so it is there on coming back. */
  async #ask(question, persona) {
    const { thread } = this;
    const showQuestion = (...after) =>
      fill(thread.pending, !isShown(thread, question) && messageNode(question.message), after);
    this.#replying = new AbortController();
    showQuestion().ariaBusy = "true";
    try {
      await thread.toEnd();
      if (person()) await this.#ensureStored();
      await streamReply(thread, question, persona, this.#replying.signal);
    } catch (error) {
      const cause =
        error.name === "AbortError"
          ? new Error("Stopped. The unfinished reply was not kept.")
          : error;
      const retry = () => this.composer.run((name) => this.#ask(question, name));
      thread.following(() => showQuestion(failure(cause, retry)));
      if (!error.status) return;
    } finally {
      thread.pending.ariaBusy = "false";
    }
    // Not awaited, since the composer must be free as soon as the reply has ended.
    if (thread.id) attempt(() => thread.catchUp().then(() => thread.markRead()))();
  }

  async #ensureStored() {
    if (this.conversation) return;
    this.conversation = await post("conversations", {});
    this.thread.id = this.conversation.id;
    if (!this.signal.aborted) rewrite("chat", { c: this.conversation.id });
    this.thread.watch(this.signal);
  }

  /** A document dropped on a chat stays in that chat. Exports are imported as from anywhere. */
  async #takeDrop(event) {
    event.preventDefault();
    const files = event.detail;
    const kinds = await Promise.all(files.map(isDocument));
    await this.#attach(files.filter((_, index) => kinds[index]));
    if (kinds.includes(false)) importFiles(files.filter((_, index) => !kinds[index]));
  }

  async #attach(files) {
    const { thread } = this;
    thread.pending.querySelector(".welcome")?.remove();
    for (const file of files) {
      const bar = h("progress", { ariaLabel: "Uploading" });
      const row = thread.pending.appendChild(h(".status", `Adding ${file.name}…`, bar));
      try {
        await thread.toEnd();
        await this.#ensureStored();
        thread.add(await attach(thread.id, file, (share) => (bar.value = share)));
        row.remove();
        await thread.markRead();
      } catch (error) {
        row.replaceWith(failure(new Error(`${file.name}: ${error.message}`)));
      }
    }
  }
}
