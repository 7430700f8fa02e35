// The box in which a message is written.

import { fill, form, h, select } from "../core/dom.js";
import { session } from "../core/session.js";
import { icon, iconButton } from "./icons.js";

/** `ask(text, persona)` resolves when the reply has ended. Without `attach` there is no clip. */
export function composer({ placeholder, ask, stop, attach }) {
  const { personas, document_types: types } = session.me;
  const input = h("textarea", {
    rows: 1,
    placeholder,
    ariaLabel: "Message",
    dir: "auto",
    data: { focus: "" },
  });
  const persona = select(
    { ariaLabel: "Persona", hidden: personas.length < 2 },
    personas.map((name) => [name, name]),
  );
  const picker = h("input", { type: "file", hidden: true, multiple: true, accept: types.join() });
  const button = h("button.primary.send");
  let isBusy = false;

  const setBusy = (busy) => {
    isBusy = busy;
    button.ariaLabel = button.title = busy ? "Stop" : "Send";
    fill(button, icon(busy ? "stop" : "send"));
  };
  const fit = () => {
    input.style.height = "auto";
    input.style.height = `${input.scrollHeight}px`;
  };
  const run = async (task) => {
    if (isBusy) return;
    setBusy(true);
    await task(persona.value || null).finally(() => setBusy(false));
  };
  const send = () => {
    const text = input.value.trim();
    if (!text || isBusy) return;
    input.value = "";
    fit();
    run((name) => ask(text, name));
  };

  input.oninput = fit;
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send();
  };
  picker.onchange = () => {
    attach([...picker.files]);
    picker.value = "";
  };
  setBusy(false);
  const clip = attach && [iconButton("attach", "Attach a document", () => picker.click()), picker];
  return {
    node: form(".composer", () => (isBusy ? stop() : send()), clip, input, persona, button),
    run,
  };
}
