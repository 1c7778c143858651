// The filters beside the timeline. Each count is the length of the list that a click leads to.

const FACETS = { status: "Status", branch: "Branches", area: "Topics", repo: "Teammates" };
const STATUS_FACETS = {
  active: ["stands", "Active"],
  backtracked: ["dead", "Backtracked"],
  rejected: ["refused", "Rejected"],
  exploring: ["open", "Exploring"],
  open: ["asks", "Open questions"],
  superseded: ["replaced", "Superseded"],
  retired: ["retired", "Retired"],
  reverted: ["reverted", "Reverted"],
  unknown: ["unclear", "Not understood"],
};

// A click replaces the choice within its own group, so each group is counted without that choice.
const scopesOf = (q) => Object.fromEntries(Object.keys(FACETS).map((filter) => [filter, parseQuery(withoutFilter(q, filter))]));

function facets(route, counts, partial) {
  const facet = (filter, [value, n]) => {
    const [kind, name] = filter === "status" ? STATUS_FACETS[value] : ["", value];
    const wanted = label(filter, filter === "area" ? value.toLowerCase() : value);
    const chosen = hasLabel(route.q, wanted);
    const q = chosen ? withoutLabel(route.q, wanted) : `${withoutFilter(route.q, filter)} ${wanted}`.trim();
    const end = chosen ? h("b", { title: "Remove this filter" }, "×") : !partial && h("small", n.toLocaleString("en"));
    return h("a", { href: searchAddress(q), "aria-current": chosen, "data-focus": wanted }, kind && pin(kind), h("span", name), end);
  };
  const order = Object.keys(STATUS_FACETS);
  return h(
    "aside.facets",
    { "aria-label": "Filters" },
    Object.entries(FACETS).map(([filter, title]) => {
      const values = counts[filter].toSorted(([a], [b]) => (filter === "status" ? order.indexOf(a) - order.indexOf(b) : 0));
      return values.length && h(`section.by-${filter}`, h("h2", title), values.map((each) => facet(filter, each)));
    }),
  );
}
