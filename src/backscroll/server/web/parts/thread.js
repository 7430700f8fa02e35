// The messages of the open chat: loading more of them, following new ones, and keeping the place.

import { events, get, path, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { day } from "../core/format.js";
import { person, refreshConversations, session } from "../core/session.js";
import { attempt } from "./feedback.js";
import { messageNode, transcript } from "./message.js";
import { marked } from "./reading.js";
import { replyNode } from "./reply.js";

const PAGE = 50;
const NEAR_END_PIXELS = 80;
const RECONNECT_MS = 5000;

export class Thread {
  messages = [];
  #nodes = new WeakMap();
  #older = null; // the cursors of the pages on either side
  #newer = null;
  #list = h(".messages");
  /** What is not a message yet: the question on its way, the reply being written, an error. */
  pending = h(".pending");
  node = h(
    ".scroller",
    { role: "log", ariaLabel: "Messages" },
    h(".column", this.#list, this.pending),
  );

  /** `id` is null for a chat that is not stored. */
  constructor(id) {
    this.id = id;
  }

  /** The latest messages, or those around one. */
  async load(around) {
    const page = await this.#page(around && { cursor: around });
    [this.messages, this.#older, this.#newer] = [page.items, page.next, null];
    if (around) {
      const after = await this.#page({ cursor: around, direction: "newer" });
      const found = await get(path`conversations/${this.id}/messages/${around}`);
      this.messages.push(found, ...after.items);
      this.#newer = after.next;
      marked(this.#nodeOf(found), true);
    }
    this.#draw();
    requestAnimationFrame(() => this.#reveal());
    if (session.unread.has(this.id)) attempt(() => this.markRead())();
  }

  /** A new message belongs after the latest, which may not be loaded. */
  async toEnd() {
    if (this.#newer) await this.load();
    this.node.scrollTop = this.node.scrollHeight;
  }

  /** `context` is what was recalled for a reply. */
  add(message, context) {
    if (message.id && this.#has(message)) return;
    const node = this.#nodeOf(message, context);
    const last = this.messages.at(-1);
    this.messages.push(message);
    // Appending keeps the focus, and a screen reader from reading everything out again.
    const isNewDay = !last || day(last.sent_at) !== day(message.sent_at);
    this.following(() =>
      this.#list.append(...(isNewDay ? transcript([message], () => node).flat() : [node])),
    );
  }

  /** Makes a change, and stays at the end if the reader was there. */
  following(change) {
    const { scrollHeight, scrollTop, clientHeight } = this.node;
    change();
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS)
      this.node.scrollTop = this.node.scrollHeight;
  }

  async markRead() {
    const last = this.messages.at(-1);
    if (person() && last) await post(path`conversations/${this.id}/read`, { up_to: last.id });
    await refreshConversations();
  }

  /** Shows what others write, until the view is left or the conversation is out of reach. */
  async watch(signal) {
    try {
      for await (const [name] of events("GET", path`conversations/${this.id}/events`, { signal })) {
        if (name !== "typing") await this.catchUp();
      }
    } catch (error) {
      if (error.status >= 400 && error.status < 429) return;
    }
    setTimeout(() => signal.aborted || this.watch(signal), RECONNECT_MS);
  }

  async catchUp() {
    if (this.#newer) return;
    const { items } = await this.#page();
    const unseen = items.filter((message) => !this.#has(message));
    if (this.pending.ariaBusy === "true" || !unseen.length) return; // a reply brings its own
    const followsOn = unseen.length < PAGE && items.at(-unseen.length) === unseen[0];
    if (followsOn) for (const message of unseen) this.add(message);
    else await this.load();
    await (document.hasFocus() ? this.markRead() : refreshConversations());
  }

  #has({ id }) {
    return this.messages.some((message) => message.id === id);
  }

  #page(query) {
    return get(path`conversations/${this.id}/messages`, { limit: PAGE, ...query });
  }

  async #loadOlder() {
    const page = await this.#page({ cursor: this.#older });
    const fromEnd = this.node.scrollHeight - this.node.scrollTop;
    [this.messages, this.#older] = [[...page.items, ...this.messages], page.next];
    this.#draw();
    this.node.scrollTop = this.node.scrollHeight - fromEnd;
  }

  async #loadNewer() {
    const page = await this.#page({ cursor: this.#newer, direction: "newer" });
    [this.messages, this.#newer] = [[...this.messages, ...page.items], page.next];
    this.#draw();
  }

  #reveal() {
    const found = this.#list.querySelector(".found");
    if (found) found.scrollIntoView({ block: "center" });
    else this.node.scrollTop = this.node.scrollHeight;
  }

  #draw() {
    const more = (label, load) => {
      const onclick = attempt(async ({ currentTarget: button }) => {
        button.disabled = true;
        await load().finally(() => (button.disabled = false));
      });
      return h("button.more", { onclick }, label);
    };
    const { scrollTop } = this.node;
    fill(
      this.#list,
      this.#older && more("Earlier messages", () => this.#loadOlder()),
      transcript(this.messages, (message) => this.#nodeOf(message)),
      this.#newer && more("Later messages", () => this.#loadNewer()),
    );
    this.node.scrollTop = scrollTop;
  }

  #nodeOf(message, context) {
    if (!this.#nodes.has(message)) {
      const isReply = message.role === "assistant";
      this.#nodes.set(message, isReply ? replyNode(message, context) : messageNode(message));
    }
    return this.#nodes.get(message);
  }
}
