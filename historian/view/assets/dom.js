// Building elements and addresses. Strings only ever become text nodes, so no entry can become markup.

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

function fill(node, parts) {
  for (const part of parts.flat(Infinity)) {
    if (typeof part === "string" || part instanceof Node) {
      if (part) node.append(part);
    } else if (part) {
      for (const [name, value] of Object.entries(part)) {
        if (typeof value === "function") node.addEventListener(name, value);
        else if (value !== false && value != null) node.setAttribute(name, value);
      }
    }
  }
  return node;
}

// h("a.chip", {href}, "text", child): objects are attributes and listeners, and what is falsy is skipped.
function h(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  return fill(node, parts);
}

function svg(tag, ...parts) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), parts);
}

function replace(node, ...parts) {
  node.replaceChildren();
  return fill(node, parts);
}

function address(page, subject = "", params = {}) {
  const path = [page, encodeURIComponent(subject)].filter(Boolean).join("/");
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return `#/${path}${query && "?"}${query}`;
}

function currentRoute() {
  const [, page, subject, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/);
  const params = Object.fromEntries(new URLSearchParams(query));
  const decoded = new URLSearchParams(`s=${subject.replace(/[+&]/g, encodeURIComponent)}`).get("s");
  return { page, subject: decoded, params, q: params.q ?? "" };
}

// Kept for this tab and this launch. Storage can be forbidden or full, and a reload then forgets.
function remember(name, value) {
  try {
    sessionStorage.setItem(`${location.pathname} ${name}`, JSON.stringify(value));
  } catch {}
}

function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`${location.pathname} ${name}`));
  } catch {
    return null;
  }
}

const entryAddress = (ref) => address("entry", ref);
const searchAddress = (q) => address("", "", { q });
const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

function day(moment) {
  const [, year, month, date] = moment?.match(/^(\d{4})-(\d\d)-(\d\d)/) ?? [];
  return year ? `${+date} ${MONTHS[month - 1] ?? month} ${year}` : "";
}

const dayAndTime = (moment) => [day(moment), moment.slice(11, 16).replace("00:00", "")].filter(Boolean).join(", ");
