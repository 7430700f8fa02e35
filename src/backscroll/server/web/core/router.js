// Views are addressed in the fragment, which never reaches the server: #/search?q=oven

export function href(name, params = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value));
  return `#/${name}${query.size ? `?${query}` : ""}`;
}

export function currentRoute() {
  const [name, query] = location.hash.slice(2).split("?");
  return { name: name || "chat", params: Object.fromEntries(new URLSearchParams(query)) };
}

/** Show a view, afresh if it is the current one. */
export function go(name, params) {
  const address = href(name, params);
  if (location.hash !== address) history.pushState(null, "", address);
  reload();
}

export function reload() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Change the address and leave the view as it is. */
export function rewrite(name, params) {
  history.replaceState(null, "", href(name, params));
}
