// The Markdown that chat models write, as DOM nodes. HTML stays text, and an image becomes a link.

import { h } from "./dom.js";

const DEEPEST = 8;
const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/;
const HEADING = /^#{1,6} +/;
const RULE = /^ {0,3}([-*_])\1{2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^ {0,3}(?:[-*+]|(\d{1,9})[.)]) +/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+$/;
const OPENERS = [FENCE, HEADING, RULE, QUOTE, ITEM];

// Each repeat is bounded, so that a line of unclosed marks takes linear time.
const INLINE = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<ticks>`{1,3})(?<code>[^`].{0,999}?)\k<ticks>/,
    /!?\[(?<label>[^[\]\n]{0,300})\]\((?<target>(?:[^\s()]|\([^\s()]{0,99}\)){1,2000})\)/,
    /\[(?<marker>\d{1,3})\]/,
    /(?<address>https?:\/\/[^\s<>"]{0,2000}[^\s<>".,;:!?')\]*])/,
    /\*\*(?<strong>\S.{0,999}?)\*\*(?!\*)/,
    /~~(?<struck>\S.{0,999}?)~~/,
    /(?<![\w*])(?<mark>[*_])(?<stressed>[^\s*_][^*_\n]{0,300})(?<!\s)\k<mark>(?!\w)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);

/** `cite(marker)` gives the node for a citation such as [1], or nothing to leave it as text. */
export function markdown(text, cite = () => null) {
  return blocks(text.split(/\r?\n/), cite, 0);
}

function blocks(lines, cite, depth) {
  if (depth > DEEPEST) return [h("p", lines.join("\n"))];
  const nodes = [];
  const inner = (some) => blocks(some, cite, depth + 1);
  while (lines.length) {
    if (lines[0].trim()) nodes.push(block(lines, cite, inner));
    else lines.shift();
  }
  return nodes;
}

/** Takes one block off the front of `lines`. */
function block(lines, cite, inner) {
  const [first, second = ""] = lines;
  if (FENCE.test(first)) return code(lines);
  if (HEADING.test(first)) return h("h3", inline(lines.shift().replace(HEADING, ""), cite));
  if (RULE.test(first)) return lines.shift() && h("hr");
  if (QUOTE.test(first)) {
    const quoted = take(lines, (line) => QUOTE.test(line));
    return h("blockquote", inner(quoted.map((line) => line.replace(QUOTE, ""))));
  }
  if (ITEM.test(first)) return list(lines, inner);
  if (first.includes("|") && TABLE_RULE.test(second)) return table(lines, cite);
  const continues = (line) => line.trim() && !OPENERS.some((opener) => opener.test(line));
  return h("p", inline(take(lines, continues).join("\n"), cite));
}

function take(lines, belongs) {
  const end = lines.findIndex((line) => !belongs(line));
  return lines.splice(0, end < 0 ? lines.length : end);
}

function code(lines) {
  const [, fence] = lines.shift().match(FENCE);
  const body = take(lines, (line) => !line.trim().startsWith(fence));
  lines.shift();
  return h("pre", { tabIndex: 0 }, h("code", body.join("\n")));
}

function list(lines, inner) {
  const [, start] = lines[0].match(ITEM);
  const isItem = (line = "") => ITEM.test(line) && !line.match(ITEM)[1] === !start;
  const items = [];
  while (isItem(lines[0])) {
    const [bullet] = lines[0].match(ITEM);
    const first = lines.shift().slice(bullet.length);
    const rest = take(lines, (line) => !line.trim() || line.search(/\S/) > bullet.search(/\S/));
    const indent = new RegExp(`^ {0,${bullet.length}}`);
    items.push(h("li", inner([first, ...rest.map((line) => line.replace(indent, ""))])));
  }
  return start ? h("ol", { start }, items) : h("ul", items);
}

function table(lines, cite) {
  const [head, , ...body] = take(lines, (line) => line.includes("|"));
  const cells = (line) =>
    line
      .trim()
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/);
  const row = (line, tag) =>
    h(
      "tr",
      cells(line).map((cell) => h(tag, inline(cell.trim(), cite))),
    );
  return h(
    "table",
    { tabIndex: 0 },
    row(head, "th"),
    body.map((line) => row(line, "td")),
  );
}

export function inline(text, cite = () => null) {
  const nodes = [];
  let position = 0;
  for (const match of text.matchAll(INLINE)) {
    nodes.push(text.slice(position, match.index), span(match.groups, cite) || match[0]);
    position = match.index + match[0].length;
  }
  return [...nodes, text.slice(position)];
}

function span({ escaped, code, label, target, marker, address, strong, struck, stressed }, cite) {
  if (code) return h("code", code);
  if (target) return link(target, label || target);
  if (address) return link(address, address);
  if (marker) return cite(marker);
  if (strong) return h("strong", inline(strong, cite));
  if (struck) return h("s", inline(struck, cite));
  return stressed ? h("em", inline(stressed, cite)) : escaped;
}

function link(href, label) {
  const options = { href, title: href, target: "_blank", rel: "noopener noreferrer" };
  return /^https?:\/\//i.test(href) && h("a", options, label);
}
