// Pieces that several pages show.

const KINDS = {
  stands: "Stands",
  dead: "Dead end",
  refused: "Ruled out",
  open: "Still open",
  replaced: "Replaced",
  retired: "Retired",
  reverted: "Reverted",
  elsewhere: "On another branch",
  unclear: "Not understood",
};
const STATUS_KINDS = { ACTIVE: "stands", BACKTRACKED: "dead", REJECTED: "refused", EXPLORING: "open" };
const NO_REASON = "No reason was recorded.";
const UNCLEAR = "not understood";

// How an entry is drawn, in every picture and list.
function kindOf({ status, mark, elsewhere }) {
  if (mark === "reverted") return mark;
  if (mark === UNCLEAR) return "unclear";
  if (mark === "elsewhere" || (elsewhere && !mark)) return status === "ACTIVE" ? "elsewhere" : STATUS_KINDS[status];
  if (status === "BACKTRACKED" || !mark) return STATUS_KINDS[status];
  return mark === "retired" ? "retired" : "replaced";
}

const pin = (kind) => h(`span.pin.${kind}`, { "aria-hidden": true });
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const chip = (filter, value) => h("a.chip", { href: searchAddress(label(filter, value)) }, value);

// Why an entry, or one of its revisions, does not apply to the branch that is checked out.
const asides = ({ reverted, elsewhere }) =>
  [reverted && `Reverted by ${reverted.slice(0, 7)}`, elsewhere && `Only on ${elsewhere}`].filter(Boolean);

function badges(card) {
  return [
    !(card.mark && card.status === "ACTIVE") && card.mark !== UNCLEAR && h(`span.badge.${STATUS_KINDS[card.status]}`, capital(card.status.toLowerCase())),
    card.mark && !card.reverted && (card.mark === "retired" || card.status !== "BACKTRACKED") && h("span.badge", capital(card.mark)),
    asides(card).map((text) => h("span.badge", text)),
    card.unreviewed && h("span.badge.outline", "Unreviewed"),
    card.draft && h("span.badge.outline", "Draft"),
  ];
}

const teammate = ({ place }) => place?.kind === "team" && h("span.teammate", `${place.repository} · ${place.author}`);

// Words between backticks are set as code.
const withCode = (text) => text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((piece, at) => (at % 2 ? h("code", piece) : piece));

function empty(title, ...more) {
  return h("div.empty", h("img", { src: "historian-view/icon.svg", alt: "" }), h("h1", title), more);
}

function nothingYet() {
  return empty(
    "No decisions yet",
    LIVE && [
      h("p", withCode("After `historian init`, they appear here as you work with your coding agent. Or start now:")),
      h("dl.commands", [
        ["historian mine", "Find decisions in old commits"],
        ["historian import docs/adr", "Read ADRs or past sessions"],
        ['historian record "Use SQLite" --why "No server"', "Write one down"],
      ].map(([command, what]) => [h("dt", what), h("dd", h("code", command))])),
    ],
  );
}

function nothingMatches(route) {
  return empty(
    "No decision matches",
    h("p", "Try other words, or a filter such as ", h("code", "status:backtracked"), "."),
    h("a.button", { href: address(route.page, route.subject) }, "Clear the search"),
  );
}

const PAGE_SIZE = 30;
const shownIn = (route) => Math.min(Math.max(parseInt(route.params.n) || 0, PAGE_SIZE), 1e6);

function moreButton(route, left) {
  const click = () => amend({ n: shownIn(route) * 2 });
  return left > 0 && h("button.button.more", { click, "data-stop": "more" }, `Show more (${left.toLocaleString("en")} left)`);
}
