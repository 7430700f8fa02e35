// The key, the person it acts for, and what that person can read.

import { caller, get, getAll } from "./api.js";
import { rewrite } from "./router.js";
import { titled } from "./titles.js";

const KEY = "backscroll.key";
const PERSON = "backscroll.person";
const SELF = "me"; // the operator's own id in a store that began on this page

/** Fires `conversations` when the list has changed, and `person` when the reader has. */
export const session = Object.assign(new EventTarget(), {
  me: null,
  people: [],
  conversations: [],
  unread: new Map(),
});

export const hasKey = () => Boolean(localStorage.getItem(KEY));
export const isService = () => session.me.kind === "service";

/** Null for the operator, who reads everything and is nobody in it. */
export const person = () => (isService() ? caller.user : session.me.user);

/** Moves the key of a printed link out of the address bar. */
export function adoptLinkedKey() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key === null) return false;
  rewrite("chat");
  saveKey(key);
  return true;
}

/** It is kept between visits, since `serve` prints a key only once. */
export function saveKey(key) {
  if (key !== localStorage.getItem(KEY)) localStorage.removeItem(PERSON);
  localStorage.setItem(KEY, key);
}

export function signOut() {
  localStorage.removeItem(KEY);
  localStorage.removeItem(PERSON);
  location.replace(location.pathname);
}

export async function signIn() {
  // Escaped, so that a mistyped key with a character that no header can hold is just wrong.
  const key = localStorage.getItem(KEY).replace(/[^ -~]/g, "?");
  Object.assign(caller, { key, user: null });
  session.me = await get("me");
  if (isService()) {
    await refreshPeople();
    const chosen = localStorage.getItem(PERSON);
    caller.user = chosen === null ? await soleReader() : chosen || null;
  }
  await refreshConversations();
}

/** An empty id stands for the operator. */
export function actAs(id) {
  localStorage.setItem(PERSON, id);
  session.dispatchEvent(new Event("person"));
}

export async function refreshPeople() {
  session.people = isService() ? await getAll("people", { user: null }) : [];
}

export async function refreshConversations() {
  const [all, unread] = await Promise.all([getAll("conversations"), person() ? get("unread") : {}]);
  Object.assign(session, {
    conversations: await titled(all),
    unread: new Map(Object.entries(unread)),
  });
  session.dispatchEvent(new Event("conversations"));
}

export function titleOf(id) {
  return session.conversations.find((conversation) => conversation.id === id)?.title || id;
}

export function nameOf(id) {
  return session.people.find((member) => member.id === id)?.name || id;
}

/** Whose store this is, if it is one person's. Otherwise nobody is acted for unasked. */
async function soleReader() {
  const user = session.people.length === 1 ? session.people[0].id : SELF;
  const [all, theirs] = await Promise.all([
    getAll("conversations"),
    getAll("conversations", { user }),
  ]);
  return all.length === theirs.length ? user : null;
}
