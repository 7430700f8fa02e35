// Navigation: the views, the conversations, and whom a service key acts for.

import { field, fill, h, select } from "../core/dom.js";
import { currentRoute, go, href, rewrite } from "../core/router.js";
import { actAs, isService, person, session } from "../core/session.js";
import { icon, iconButton, logo } from "./icons.js";

const LISTED = 100;
const PLACES = [
  ["search", "Search"],
  ["inbox", "Catch up"],
  ["library", "Import"],
  ["settings", "Settings"],
];

const places = h(".places");
const list = h(".conversations");
const footer = h("footer");
const filter = h("input", {
  type: "search",
  placeholder: "Filter by title",
  ariaLabel: "Filter conversations",
  oninput: draw,
});
const brand = () => h("a.brand", { href: href("chat") }, logo(), "Backscroll");
// On a phone it is a drawer, and as a popover it closes on Escape or a tap outside.
const nav = h("nav.sidebar", { popover: "auto", ariaLabel: "Main" });

export function sidebar() {
  const newChat = () => go("chat");
  fill(
    nav,
    brand(),
    h("button.new-chat", { onclick: newChat }, icon("plus"), "New chat"),
    places,
    h("h2.label", "Conversations"),
    filter,
    list,
    footer,
  );
  draw();
  const menu = Object.assign(iconButton("menu", "Menu", null), { popoverTargetElement: nav });
  return [h("header.topbar", menu, brand(), iconButton("plus", "New chat", newChat)), nav];
}

export function personPicker(label) {
  const people = new Map(session.people.map(({ id, name }) => [id, name]));
  if (!people.has(person() ?? "me")) people.set(person() ?? "me", null);
  const shown = (id, name) => (name && name.toLowerCase() !== id ? `${name} (${id})` : name || id);
  const choices = [...people].map(([id, name]) => [id, shown(id, name)]);
  const onchange = (event) => {
    rewrite(currentRoute().name); // the open conversation may not be theirs
    actAs(event.target.value);
  };
  return field(
    label,
    select({ value: person() ?? "", onchange }, [["", "Operator (sees all)"], ...choices]),
  );
}

function draw() {
  if (!session.me) return;
  const { name, params } = currentRoute();
  const unread = [...session.unread.values()].reduce((sum, n) => sum + n, 0);
  const place = ([view, label]) =>
    link(href(view), view, label, view === name, view === "inbox" && unread);
  const focused = nav.querySelector("a:focus")?.hash;
  fill(places, PLACES.map(place));
  fill(list, conversationLinks(name === "chat" && params.c));
  fill(
    footer,
    isService() ? personPicker("Viewing as") : h("p.muted", "Signed in as ", h("b", person())),
  );
  filter.hidden = session.conversations.length < 12 && !filter.value;
  [...nav.querySelectorAll("a")].find((each) => each.hash === focused)?.focus();
}

function conversationLinks(open) {
  const wanted = filter.value.trim().toLowerCase();
  const found = session.conversations.filter(({ title }) => title.toLowerCase().includes(wanted));
  const entry = ({ id, title, owner }) =>
    link(
      href("chat", { c: id }),
      owner ? "chat" : "group",
      title,
      id === open,
      session.unread.get(id),
    );
  return [
    found.slice(0, LISTED).map(entry),
    found.length > LISTED && h("p.muted", `Filter to reach ${found.length - LISTED} more.`),
    !found.length && h("p.muted", wanted ? "No title matches." : "None yet."),
  ];
}

function link(address, iconName, label, isCurrent, unread) {
  return h(
    "a",
    { href: address, ariaCurrent: isCurrent ? "page" : null },
    icon(iconName),
    h("bdi", label),
    unread && h("span.badge", { title: "Unread" }, unread > 99 ? "99+" : unread),
  );
}

session.addEventListener("conversations", draw);
addEventListener("hashchange", () => {
  if (nav.matches(":popover-open")) nav.hidePopover();
  draw();
});
