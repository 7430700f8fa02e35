// Dates and counts, in the reader's locale.

const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (moment) => format.format(new Date(moment));
};

export const day = formatter({ dateStyle: "medium" });
export const clock = formatter({ timeStyle: "short" });
export const month = formatter({ month: "short", year: "numeric" });
export const year = formatter({ year: "numeric" });

export const count = (n, one, many = `${one}s`) => `${n.toLocaleString()} ${n === 1 ? one : many}`;

export function shorten(text, length) {
  const characters = [
    ...text
      .slice(0, length * 4)
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return characters.slice(0, length).join("") + (characters.length > length ? "…" : "");
}
