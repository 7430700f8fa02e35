// The REST API: JSON calls, event streams and uploads. Every failure is an ApiError.

const UNREACHABLE = "The server cannot be reached: check that `backscroll serve` is running.";
const PAGE = 500;

export const caller = { key: null, user: null };
let unauthorized = () => {};

export class ApiError extends Error {
  constructor({ message, status = 0 }) {
    super(message);
    this.status = status;
  }
}

export function onUnauthorized(listener) {
  unauthorized = listener;
}

/** A template tag that escapes ids: path`conversations/${id}`. */
export const path = (parts, ...ids) => String.raw(parts, ...ids.map(encodeURIComponent));

export const get = (route, query) => json("GET", route, { query });
export const post = (route, body, query) => json("POST", route, { body, query });
export const patch = (route, body) => json("PATCH", route, { body });
export const remove = (route) => json("DELETE", route, {});

export async function getAll(route, query = {}) {
  const items = [];
  for (let cursor = "0"; cursor !== null;) {
    const page = await get(route, { ...query, limit: PAGE, cursor });
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}

export async function getFile(route) {
  return (await send("GET", route, {})).blob();
}

/** Yields each server-sent event as [name, data]. EventSource cannot send a key. */
export async function* events(method, route, options) {
  const response = await send(method, route, options);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const parse = eventParser();
  for (;;) {
    const { done, value } = await reader.read().catch(unreachable);
    if (done) return;
    yield* parse(value);
  }
}

/** Resolves to the JSON answer, or to the data of the last event. Fetch cannot tell bytes sent. */
export async function upload(route, file, { query, onSent, onEvent }) {
  const request = new XMLHttpRequest();
  request.open("POST", url(route, { name: file.name, ...query }));
  request.setRequestHeader("Authorization", `Bearer ${caller.key}`);
  request.upload.onprogress = (event) => onSent?.(event.loaded / event.total);
  request.onprogress = () => onEvent?.(...latestEvent(request.responseText));
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  if (!request.status) unreachable();
  if (request.status >= 400) throw refusal(request.status, request.responseText);
  const isStream = request.getResponseHeader("Content-Type").startsWith("text/event-stream");
  return isStream
    ? [...eventParser()(request.responseText)].at(-1)[1]
    : JSON.parse(request.response);
}

async function json(method, route, options) {
  const response = await send(method, route, options);
  return response.status === 204 ? null : response.json();
}

async function send(method, route, { query, body, signal }) {
  const headers = { Authorization: `Bearer ${caller.key}`, "Content-Type": "application/json" };
  const options = { method, headers, signal, body: body && JSON.stringify(body) };
  const response = await fetch(url(route, query), options).catch(unreachable);
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

function url(route, query) {
  const given = Object.entries({ user: caller.user, ...query }).filter(([, value]) => value);
  return `api/${route}?${new URLSearchParams(given)}`;
}

function unreachable(error) {
  throw error?.name === "AbortError" ? error : new ApiError({ message: UNREACHABLE });
}

function refusal(status, body) {
  // A reverse proxy answers in a shape of its own.
  const detail = body.startsWith('{"error"') && JSON.parse(body).error;
  const error = new ApiError(detail || { status, message: `The server answered ${status}.` });
  if (status === 401) unauthorized(error);
  return error;
}

/** Feed it text as it arrives. It holds back an event that is not whole yet. */
function eventParser() {
  let held = "";
  return function* (text) {
    const blocks = (held + text).split("\n\n");
    held = blocks.pop();
    for (const [name, data] of blocks.map(parseEvent)) {
      if (name === "error") throw new ApiError(data.error);
      if (name) yield [name, data];
    }
  };
}

function parseEvent(block) {
  const [, name, data] = block.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
  return name ? [name, JSON.parse(data)] : [];
}

function latestEvent(text) {
  return parseEvent(text.split("\n\n").at(-2) ?? "");
}
