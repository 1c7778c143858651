// Turns what is typed into substrings to look for in the texts that search.py makes of entries.

const FILTERS = ["tag", "status", "type", "area", "path", "branch", "commit", "repo", "author"];
const TOKEN = new RegExp(`(-?)(?:(${FILTERS.join("|")}):)?(?:["“”]([^"“”]*)["“”]?|(\\S*))`, "gi");
const FILLER = new Set(
  ("a an and are as at be by choose chose did didn do does don for from how i in instead is isn it not of on or our " +
    "s t that the this to use used using was we were what when where which who why with").split(" "),
);
const MOST_TOKENS = 40;
const HASH = /^[0-9a-f]{7,64}$/;

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const wordsOf = (text) => fold(text).replace(/[^a-z0-9+#\u00c0-\u1fff\u3040-\u{1d7ff}]+/gu, " ").trim();

function tokensOf(text) {
  return [...text.matchAll(TOKEN)]
    .filter(([whole]) => whole)
    .map(([whole, minus, filter = "", quoted, bare]) => ({
      whole,
      negated: minus === "-",
      filter: filter.toLowerCase(),
      value: quoted ?? bare,
      exact: quoted !== undefined,
    }));
}

function parseQuery(text) {
  const tokens = tokensOf(text).slice(0, MOST_TOKENS);
  const filters = tokens.filter(({ filter, value }) => filter && value);
  // An entry has one status, area or branch, so naming two means either. It can have both of two tags.
  const groups = groupBy(filters, (token) => (token.negated || token.filter === "tag" ? token : token.filter));
  const words = tokens.filter(({ filter, value }) => !filter && wordsOf(value));
  const telling = words.filter(({ value, exact }) => exact || !wordsOf(value).split(" ").every((w) => FILLER.has(w)));
  return [...[...groups.values()].map(filterClause), ...(telling.length ? telling : words).map(wordClause)];
}

// What is asked in words, for the search behind `historian why`, and the clauses that narrow its answers.
function parseQuestion(text) {
  const isWord = ({ filter, negated, exact }) => !filter && !negated && !exact;
  const tokens = tokensOf(text).slice(0, MOST_TOKENS);
  const joined = (chosen) => chosen.map(({ whole }) => whole).join(" ");
  return { question: joined(tokens.filter(isWord)).slice(0, 2000), filters: parseQuery(joined(tokens.filter((each) => !isWord(each)))) };
}

function wordClause({ value, exact, negated }) {
  const words = wordsOf(value);
  if (!exact && HASH.test(words)) return { any: [` ${words}`, `\ncommit:${words}`], otherwise: [], negated, commits: [words] };
  const stem = exact ? words : words.replace(/(?<=[a-z]{4})(?:ing|ed|ies|es|s)$/, "");
  // Scripts that are written without spaces have no word to begin.
  const unspaced = /^[\u0e00-\u0eff\u3040-\u9fff]/.test(stem);
  return { any: [unspaced ? stem : ` ${stem}`], otherwise: [], negated };
}

// A value means itself. While no entry has it, it is still being typed, and means whatever begins so.
function filterClause(tokens) {
  const [{ filter, negated }] = tokens;
  const values = tokens.map(({ value }) => (filter === "tag" ? tagOf(value) : fold(value)));
  if (filter === "path") return pathClause(tokens.map(({ value }) => value), negated);
  const starts = values.map((value) => `\n${filter}:${value}`);
  const whole = starts.map((start, at) => (at && at === starts.length - 1 ? start : `${start}\n`));
  return filter === "commit" ? { any: starts, otherwise: [], negated, commits: values } : { any: whole, otherwise: starts, negated };
}

function tagOf(value) {
  return wordsOf(value.replace(/(?<=[a-z]{2})(?=[A-Z][a-z])/g, " ")).replaceAll(" ", "-");
}

// The path, from any folder down; what lies in it; a folder that holds it; and what git ties to it.
function pathClause(values, negated) {
  const asTyped = values.map((value) => value.replaceAll("\\", "/").replace(/^\.?\/|\/$/g, ""));
  const paths = asTyped.map(fold);
  const starts = paths.flatMap((path) => [`\npath:${path}`, `\ntail:${path}`]);
  const folders = paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index)));
  const any = [...starts.flatMap((start) => [`${start}\n`, `${start}/`]), ...folders.map((f) => `\npath:${f}\n`)];
  return { any: any.slice(0, 200), otherwise: starts, negated, paths: asTyped };
}

const label = (filter, value) => `${filter}:${/\s/.test(value) ? `"${value}"` : value}`;
const hasLabel = (text, wanted) => tokensOf(text).some(({ whole }) => fold(whole) === fold(wanted));

// A quotation that is still open is closed, so that a filter can follow it.
function without(text, isLeftOut) {
  const closed = ({ whole, exact, value }) => (exact && whole.endsWith(value) && !/["“”]{2}$/.test(whole) ? `${whole}"` : whole);
  return tokensOf(text).filter((token) => !isLeftOut(token)).map(closed).join(" ");
}

const withoutLabel = (text, wanted) => without(text, ({ whole }) => fold(whole) === fold(wanted));
const withoutFilter = (text, name) => without(text, ({ filter, negated }) => filter === name && !negated);
