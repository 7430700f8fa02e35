// The side panel: a column beside the view on a wide screen, and a sheet over it on a narrow one.

import { fill, h } from "../core/dom.js";
import { failure } from "./feedback.js";
import { iconButton } from "./icons.js";

const wide = matchMedia("(min-width: 1100px)");
let pages = [];
let opener = null;

export const panel = h("dialog.panel");

/** `load` gives the content. Opened from within the panel, a page has a way back. */
export function openPanel(title, load) {
  const isInside = panel.contains(document.activeElement);
  if (!isInside) opener = document.activeElement;
  pages = [...(isInside ? pages : []), { title, load }];
  if (!panel.open) wide.matches ? panel.show() : panel.showModal();
  draw().focus();
}

/** Shows a page only if there is room beside the view, and leaves the focus where it is. */
export function offerPanel(title, load) {
  if (!wide.matches) return;
  pages = [{ title, load }];
  opener = null;
  panel.open = true;
  draw();
}

export function closePanel() {
  panel.close();
  panel.replaceChildren();
}

function dismiss() {
  closePanel();
  opener?.focus();
}

function back() {
  pages.pop();
  draw().focus();
}

function draw() {
  const { title, load } = pages.at(-1);
  const heading = h("h2", { tabIndex: -1, dir: "auto" }, title);
  const body = h(".panel-body", h("p.muted", "Loading…"));
  const previous = pages.length > 1 && iconButton("back", "Back", back);
  panel.ariaLabel = title;
  fill(panel, h("header", previous, heading, iconButton("close", "Close panel", dismiss)), body);
  Promise.resolve()
    .then(load)
    .catch((error) => failure(error, draw))
    .then((content) =>
      fill(body, content).querySelector(".found")?.scrollIntoView({ block: "center" }),
    );
  return heading;
}

panel.addEventListener("click", (event) => event.target === panel && dismiss()); // the backdrop
wide.addEventListener("change", closePanel);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && panel.open && !document.querySelector(".confirm")) dismiss();
});
