// Erasing, always after a question.

import { path, remove } from "../core/api.js";
import { count, shorten } from "../core/format.js";
import { go, reload } from "../core/router.js";
import * as reader from "../core/session.js";
import { attempt, confirmForgetting, toast } from "./feedback.js";

export function mayForgetConversation(id) {
  const conversation = reader.session.conversations.find((each) => each.id === id);
  return reader.isService() || conversation?.owner === reader.person();
}

export function mayForgetMessage(message) {
  const isOwn = message.role === "user" && message.sender === reader.person();
  return isOwn || mayForgetConversation(message.conversation);
}

export const forgetMessage = attempt(async ({ conversation, id, text }) => {
  const effect = `“${shorten(text, 120)}” will be erased, with the assistant's reply to it and every quote of it.`;
  if (!(await confirmForgetting("Forget this message?", effect))) return;
  await erase(path`conversations/${conversation}/messages/${id}`);
  reload();
});

export const forgetConversation = attempt(async (id) => {
  const effect = `Every message and file in “${shorten(reader.titleOf(id), 80)}” will be erased, for everyone in it.`;
  if (!(await confirmForgetting("Forget this conversation?", effect))) return;
  await erase(path`conversations/${id}`);
  go("chat");
});

export const forgetPerson = attempt(async (id) => {
  const effect = "Their messages, private conversations, preferences and keys will be erased.";
  if (!(await confirmForgetting(`Forget ${reader.nameOf(id)}?`, effect))) return;
  report(await remove(path`people/${id}`));
  if (reader.isService()) reader.actAs("");
  else reader.signOut();
});

export const forgetDocument = attempt(async (collection, { id, title }) => {
  const effect = `“${shorten(title || id, 80)}” will be erased, with every quote of it.`;
  if (!(await confirmForgetting("Forget this document?", effect))) return;
  await remove(path`collections/${collection}/documents/${id}`);
  toast("Forgot the document.");
  reload();
});

async function erase(route) {
  report(await remove(route));
  await reader.refreshConversations();
}

function report(erasure) {
  toast(`Forgot ${count(erasure.messages, "message")}.`);
}
