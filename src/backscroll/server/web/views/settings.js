// Notifications, appearance, a copy of one's data, forgetting a person, and signing out.

import { getFile } from "../core/api.js";
import { field, h, select } from "../core/dom.js";
import { isService, nameOf, person, signOut } from "../core/session.js";
import { applyTheme, theme } from "../core/theme.js";
import { attempt } from "../parts/feedback.js";
import { forgetPerson } from "../parts/forgetting.js";
import { personPicker } from "../parts/sidebar.js";
import { preferencesForm } from "./preferences.js";

const THEMES = [
  ["system", "Same as the system"],
  ["light", "Light"],
  ["dark", "Dark"],
];

export async function settingsView() {
  const section = (title, ...content) => [h("h2.label", title), h("section.box.stack", content)];
  const onchange = (event) => applyTheme(event.target.value);
  return h(
    ".page",
    h("h1", "Settings"),
    section(
      "Notifications",
      person() ? await preferencesForm() : personPicker("Each person has their own. Set those of"),
    ),
    section("Data", data()),
    section(
      "This browser",
      field("Appearance", select({ value: theme(), onchange }, THEMES)),
      action(
        "Sign out",
        "Removes the key from this browser.",
        h("button", { onclick: signOut }, "Sign out"),
      ),
    ),
  );
}

function data() {
  const id = person();
  const who = isService() ? nameOf(id) : "me";
  const download = h("button", { onclick: attempt(saveExport) }, "Download");
  return [
    action(
      "Export",
      `${id ? "Own messages, private chats and preferences" : "Everything"}, as one file.`,
      download,
    ),
    id
      ? action(
          "Forget everything",
          "Messages, private conversations, preferences and keys.",
          h("button.danger", { onclick: () => forgetPerson(id) }, `Forget ${who}`),
        )
      : h(
          "p.muted",
          "To forget a person, view as them. A message or a conversation is forgotten where it is shown.",
        ),
  ];
}

function action(title, text, button) {
  return h(".row.spread", h("div", h("h3", title), h("p.muted", text)), button);
}

async function saveExport() {
  const href = URL.createObjectURL(await getFile("export"));
  h("a", { href, download: "backscroll.jsonl" }).click();
  URL.revokeObjectURL(href);
}
