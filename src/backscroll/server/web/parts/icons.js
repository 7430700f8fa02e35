// Line icons on a 24-unit grid.

import { h } from "../core/dom.js";

const SVG = "http://www.w3.org/2000/svg";
const PATHS = {
  alert: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 8v5M12 16v.1",
  attach:
    "M19 11l-7 7a4.6 4.6 0 0 1-6.5-6.5l7.3-7.3a3 3 0 0 1 4.3 4.3l-7.2 7.2a1.4 1.4 0 0 1-2-2L14 7.6",
  back: "M14 6l-6 6 6 6",
  chat: "M7 4h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3h-6l-4 4v-4a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  file: "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8l-5-5v5h5M9 13h6M9 17h4",
  group:
    "M9 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6M3 19a6 5 0 0 1 12 0M16 5a3 3 0 0 1 0 6M18 14.5a5 5 0 0 1 3 4.5",
  inbox: "M4 13l2.5-8h11l2.5 8v5a1 1 0 0 1-1 1H5a1 1 0 0 1-1-1v-5h5a3 2.5 0 0 0 6 0h5",
  library: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4 14v4a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-4",
  menu: "M4 7h16M4 12h16M4 17h16",
  plus: "M12 5v14M5 12h14",
  recall: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4.5l3 1.5",
  search: "M11 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M16 15.5l4.5 4.5",
  send: "M12 19V5M6 11l6-6 6 6",
  settings:
    "M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4M9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  stop: "M8 8h8v8H8z",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.classList.add("icon");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

export function iconButton(name, label, onclick) {
  return h("button.plain", { type: "button", title: label, ariaLabel: label, onclick }, icon(name));
}

export const logo = () => h("img.logo", { src: "static/icon.svg", alt: "" });
