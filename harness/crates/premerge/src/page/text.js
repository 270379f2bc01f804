// Elements and text. What comes from the results reaches the page only as text nodes and attributes.

// The most characters that are laid out for a text that gets one line.
const MAX_LINE = 300;

const byId = (id) => document.getElementById(id);

// Children that are missing or false are left out, and arrays are flattened.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

const span = (className, ...children) => element("span", { className }, children);
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function duration(milliseconds) {
  if (milliseconds < 999.5) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 120000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${(milliseconds / 60000).toFixed(1)} min`;
}

// Spells out the characters that are invisible, or that turn the text around them backwards.
function visible(text) {
  const hidden = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
  return text.replace(hidden, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`);
}

// Words, and phrases in double quotes, in any case.
class Search {
  static MAX_LENGTH = 200;

  constructor(query) {
    const found = query.slice(0, Search.MAX_LENGTH).matchAll(/"([^"]*)"?|\S+/g);
    const terms = [...found].map(([word, phrase]) => (phrase ?? word).trim()).filter(Boolean);
    const patterns = terms
      .sort((a, b) => b.length - a.length)
      .map((term) => term.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/\s+/g, "\\s+"));
    this.terms = patterns.map((pattern) => new RegExp(pattern, "i"));
    this.anyTerm = new RegExp(`(${patterns.join("|")})`, "i");
  }

  // Whether each term is in one of the texts.
  matches(texts) {
    return this.terms.every((term) => texts.some((text) => term.test(text)));
  }

  // The text as nodes, with its matches marked.
  highlight(text) {
    const parts = this.terms.length ? text.split(this.anyTerm) : [text];
    return parts.map((part, at) => (at % 2 ? element("mark", {}, visible(part)) : visible(part)));
  }

  // The part of a line of `log` that shows a term which `name` lacks, if there is one.
  excerpt(log, name) {
    const at = this.terms
      .filter((term) => !term.test(name))
      .map((term) => log.search(term))
      .find((at) => at >= 0);
    if (at === undefined) return undefined;
    const lineStart = log.lastIndexOf("\n", at) + 1;
    const start = Math.max(lineStart, at - 12);
    return (start > lineStart ? "…" : "") + log.slice(start, at + 200).split("\n")[0];
  }
}
