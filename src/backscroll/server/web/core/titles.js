// A chat begun here has no stored title, since one made of a message's words would outlive that
// message's erasure. It goes by its latest question instead, read from the log.

import { get, path } from "./api.js";
import { day, shorten } from "./format.js";

const NAMED_BY_QUESTION = 30; // each costs a request, so older ones go by their date
const questions = new Map();

/** The same conversations, each with a title. */
export function titled(conversations) {
  const name = async (conversation, index) => {
    if (conversation.title || !conversation.owner) return conversation.title || conversation.id;
    if (!conversation.messages) return "Empty chat";
    const question = index < NAMED_BY_QUESTION && (await latestQuestion(conversation));
    return question || `Chat of ${day(conversation.last_at)}`;
  };
  return Promise.all(
    conversations.map(async (each, index) => ({ ...each, title: await name(each, index) })),
  );
}

async function latestQuestion({ id, messages, last_at }) {
  const version = JSON.stringify([id, messages, last_at]);
  if (!questions.has(version)) {
    const { items } = await get(path`conversations/${id}/messages`, { limit: 2 });
    questions.set(version, shorten(items.findLast(({ role }) => role === "user")?.text ?? "", 60));
  }
  return questions.get(version);
}
