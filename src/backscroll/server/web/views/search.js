// Search across history.

import { post } from "../core/api.js";
import { field, fill, form, h, select } from "../core/dom.js";
import { count, shorten } from "../core/format.js";
import { href, rewrite } from "../core/router.js";
import { person, session } from "../core/session.js";
import { empty, failure } from "../parts/feedback.js";
import { icon } from "../parts/icons.js";
import { hitCard } from "../parts/recalled.js";
import { timeline } from "../parts/timeline.js";

const LIMIT = 60;
const LEADERS = 10; // only these are shown at first without a word of the query
const CLOSE = 6; // scores are log-odds: further behind the best than this, a hit is a long shot
const FILLER =
  /^(wh(at|en|ere|ich|ose)|th(at|is|e[ymn]|ere|eir)|with|from|about|does|have|were|much)$/i;
const SIMILAR = 0.35; // the cosine below which texts have little in common
const time = (hit) => new Date(hit.message.sent_at);
const ORDERS = {
  "Best first": (a, b) => b.score - a.score,
  "Newest first": (a, b) => time(b) - time(a),
  "Oldest first": (a, b) => time(a) - time(b),
};

export async function searchView(params) {
  const results = h(".results");
  let latest = null;
  const run = async () => {
    const asked = (latest = Object.fromEntries(new FormData(controls)));
    rewrite("search", asked);
    results.ariaBusy = "true";
    const content = await answer(asked).catch((error) => failure(error, run));
    if (asked === latest) fill(results, content).ariaBusy = "false";
  };
  const controls = searchForm(params, run);
  run();
  return h(".page", h("h1", "Search"), controls, results);
}

function searchForm({ q = "", c = "", from = "", to = "" }, run) {
  const placeholder = "A question, a few words, a name or a code";
  const query = h("input", {
    name: "q",
    value: q,
    type: "search",
    placeholder,
    ariaLabel: "Search",
    data: { focus: "" },
  });
  const chats = session.conversations.map(({ id, title }) => [id, shorten(title, 50)]);
  const date = (name, value) =>
    h("input", { type: "date", name, value, max: "9999-12-31", onchange: run });
  return form(
    ".search",
    run,
    h(".searchbox", icon("search"), query, h("button.primary", "Search")),
    h(
      ".filters",
      field(
        "In",
        select({ name: "c", value: c, onchange: run }, [["", "All conversations"], ...chats]),
      ),
      field("From", date("from", from)),
      field("To", date("to", to)),
    ),
  );
}

async function answer({ q, c, from, to }) {
  if (!session.conversations.length) {
    const start = h("a.button.primary", { href: href("library") }, "Import chats");
    return empty("search", "Nothing to search yet", "Import an export, or start a chat.", start);
  }
  if (!q.trim()) {
    const text =
      "It finds meaning as well as words, and understands names and dates such as “last March”.";
    return empty("search", "Search everything that was said", text);
  }
  const { items } = await post("search", {
    query: q,
    conversation: c || null,
    everything: !person(),
    after: from ? new Date(`${from}T00:00`) : null,
    before: to ? new Date(`${to}T23:59:59.999`) : null,
    limit: LIMIT,
  });
  if (!items.length)
    return empty("search", "No matches", "Try other words, a longer period, or all conversations.");
  return matches(items, q);
}

function matches(all, query) {
  const words = wordPattern(query);
  const hasWord = (hit) => words.test(hit.excerpt);
  const isMatch = (hit) => hasWord(hit) || hit.similarity >= SIMILAR || hit.signals.date > 1;
  const isClose = (hit, rank) =>
    hasWord(hit) || (rank < LEADERS && hit.score >= all[0].score - CLOSE);
  const node = h("div");
  const show = (hits) => {
    const rest = all.length - hits.length;
    const label = `Show ${count(rest, "looser match", "looser matches")}`;
    const more = rest && h("button.more", { onclick: () => show(all) }, label);
    if (hits.length) return fill(node, listing(hits, all, words), more);
    return fill(node, empty("search", "Nothing matches closely", "Try other words.", more));
  };
  return show(all.some(isMatch) ? all.filter(isClose) : []);
}

function listing(hits, all, words) {
  const list = h(".cards");
  const summary = h("h2.label", { ariaLive: "polite" });
  let period = null;
  const draw = () => {
    const shown = (period ?? hits).toSorted(ORDERS[order.value]);
    fill(summary, period && `${period.length} of `, count(hits.length, "match", "matches"));
    fill(
      list,
      shown.map((hit) => hitCard(hit, highlighted(shorten(hit.excerpt, 400), words))),
    );
  };
  const narrow = (chosen) => {
    period = chosen;
    draw();
  };
  const order = select(
    { ariaLabel: "Order", onchange: draw },
    Object.keys(ORDERS).map((name) => [name, name]),
  );
  draw();
  return [timeline(hits, all, narrow), h(".row.spread", summary, order), list];
}

/** Finds words that begin as one of the query does. Short ones count only in a short query. */
function wordPattern(query) {
  const words = query.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const telling = words.filter(
    (word) => words.length < 3 || (word.length > 3 && !FILLER.test(word)),
  );
  return new RegExp(`(?<![a-z])((?:${telling.join("|") || "(?!)"})[a-z]*)`, "iu");
}

function highlighted(text, words) {
  return text.split(words).map((part, index) => (index % 2 ? h("mark", part) : part));
}
