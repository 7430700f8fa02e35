// Starts the page: signs in, then shows the view that the address names.

import { onUnauthorized } from "./core/api.js";
import { h } from "./core/dom.js";
import { currentRoute, go } from "./core/router.js";
import { adoptLinkedKey, hasKey, refreshConversations, session, signIn } from "./core/session.js";
import { applyTheme } from "./core/theme.js";
import { watchDrops } from "./parts/dropping.js";
import { failure } from "./parts/feedback.js";
import { closePanel, panel } from "./parts/panel.js";
import { sidebar } from "./parts/sidebar.js";
import { chatView } from "./views/chat.js";
import { inboxView } from "./views/inbox.js";
import { libraryView } from "./views/library.js";
import { searchView } from "./views/search.js";
import { settingsView } from "./views/settings.js";
import { signInView } from "./views/signin.js";

const VIEWS = new Map([
  ["chat", chatView],
  ["search", searchView],
  ["inbox", inboxView],
  ["library", libraryView],
  ["settings", settingsView],
]);

const app = document.getElementById("app");
const main = h("main", { tabIndex: -1 });
let visit = new AbortController(); // aborted on leaving a view, which ends its listeners

async function start() {
  adoptLinkedKey();
  if (!hasKey()) return askForKey();
  try {
    await signIn();
  } catch (error) {
    return askForKey(error);
  }
  const skip = h("button.skip", { onclick: () => main.focus() }, "Skip to content");
  app.replaceChildren(h(".shell", skip, ...sidebar(), main, panel));
  return show();
}

function askForKey(error) {
  visit.abort();
  session.me = null;
  app.replaceChildren(signInView(error, start));
  app.querySelector("input")?.focus();
}

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const { name, params } = currentRoute();
  closePanel();
  const view = await (VIEWS.get(name) ?? chatView)(params, signal).catch((error) =>
    h(".page", failure(error, show)),
  );
  if (signal.aborted) return;
  main.replaceChildren(view);
  document.title = `${view.querySelector("h1")?.textContent ?? "Error"} · Backscroll`;
  // On a touch screen, focusing a field would cover the view with the keyboard.
  const field = matchMedia("(hover: hover)").matches && view.querySelector("[data-focus]");
  (field || main).focus({ preventScroll: true });
}

function onShortcut(event) {
  const isTyping = event.target.closest("input, textarea, select");
  const isChord = (event.ctrlKey || event.metaKey) && event.key === "k";
  if (!session.me || !(isChord || (event.key === "/" && !isTyping))) return;
  event.preventDefault();
  go("search");
}

applyTheme();
watchDrops();
onUnauthorized(askForKey);
addEventListener("keydown", onShortcut);
addEventListener("hashchange", () => (adoptLinkedKey() || !session.me ? start() : show()));
// What came while the tab was in the background. If this fails, the next action says why.
addEventListener("focus", () => session.me && refreshConversations().catch(() => {}));
session.addEventListener("person", start);
start();
