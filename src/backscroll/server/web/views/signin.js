// Shown without a key, with a wrong one, and when the server does not answer.

import { field, form, h } from "../core/dom.js";
import { saveKey } from "../core/session.js";
import { failure, withCode } from "../parts/feedback.js";
import { logo } from "../parts/icons.js";

const REFUSED = "That key was not accepted. It may be mistyped, revoked, or for another database.";
const HELP =
  "`backscroll serve` prints a link with a key on its first start. For a new key, run " +
  "`backscroll keys create` with the same `--db`, or ask whoever runs this server.";

export function signInView(error, start) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const submit = () => {
    saveKey(input.value.trim());
    start();
  };
  return h(
    "main.signin",
    form(
      "",
      submit,
      logo(),
      h("h1", "Welcome to Backscroll"),
      h("p.muted", "Everything that was said, and the little of it that matters now."),
      error && (error.status === 401 ? failure(new Error(REFUSED)) : failure(error, start)),
      field("Key", input),
      h("button.primary.wide", "Sign in"),
      h("p.hint", withCode(HELP)),
    ),
  );
}
