// Files can be dropped anywhere on the page.

import { go } from "../core/router.js";
import { session } from "../core/session.js";
import { addFiles } from "./uploads.js";

/** A view takes dropped files for itself by cancelling this event, whose `detail` lists them. */
export const DROPPED = "files-dropped";

export function watchDrops() {
  const showTarget = (isShown) => document.body.classList.toggle("dropping", isShown);
  const hasFiles = (event) => session.me && event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    showTarget(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || showTarget(false));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    showTarget(false);
    receive([...event.dataTransfer.files]);
  });
}

function receive(files) {
  const isUnclaimed = dispatchEvent(new CustomEvent(DROPPED, { detail: files, cancelable: true }));
  if (isUnclaimed) importFiles(files);
}

export function importFiles(files) {
  go("library");
  addFiles(files);
}
