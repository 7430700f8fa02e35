// Empty states, errors, toasts and the question before something is erased.

import { h } from "../core/dom.js";
import { icon } from "./icons.js";

const TOAST_MS = 6000;

/** The server's messages, like ours, mark commands with backticks. */
export function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}

export function empty(iconName, title, text, ...actions) {
  return h(".empty", icon(iconName), h("h2", title), h("p", withCode(text)), h(".row", actions));
}

export function failure(error, retry, label = "Try again") {
  return h(
    ".failure",
    { role: "alert" },
    icon("alert"),
    h("p", withCode(error.message)),
    retry && h("button", { type: "button", onclick: retry }, label),
  );
}

export function toast(text, kind = "done") {
  const note = h(
    `.toast.${kind}`,
    icon(kind === "done" ? "check" : "alert"),
    h("p", withCode(text)),
  );
  document.getElementById("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/** Wraps an event handler, so that its failure is shown. */
export function attempt(action) {
  return async (...given) => {
    try {
      await action(...given);
    } catch (error) {
      toast(error.message, "failed");
    }
  };
}

export function confirmForgetting(title, text) {
  const answer = (value) => () => dialog.close(value);
  const dialog = h(
    "dialog.confirm",
    { ariaLabel: title },
    h("h2", title),
    h("p", `${text} This cannot be undone.`),
    h(
      ".row",
      h("button", { onclick: answer(""), autofocus: true }, "Cancel"),
      h("button.danger.solid", { onclick: answer("yes") }, "Forget"),
    ),
  );
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
