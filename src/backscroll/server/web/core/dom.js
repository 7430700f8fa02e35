// Elements are built from nodes and never from markup, so text cannot become anything else.

/** `h("button.primary", { onclick }, "Save")`. Empty children (null, false) are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  fill(element, children);
  return Object.assign(element, withoutData(element, properties));
}

export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

function withoutData(element, { data = {}, ...properties }) {
  Object.assign(element.dataset, data);
  return properties;
}

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

/** `choices` are [value, label] pairs. */
export function select(properties, choices) {
  return h(
    "select",
    properties,
    choices.map(([value, label]) => h("option", { value }, label)),
  );
}

/** A form that is sent by script. */
export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(event);
  };
  return h(`form${selector}`, { onsubmit }, children);
}
