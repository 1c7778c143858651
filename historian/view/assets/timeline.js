// The timeline: entries under the commit that holds them, newest first.

const FACETS = { status: "Status", branch: "Branches", area: "Topics", repo: "Teammates" };
const PLACES = { pending: "Not committed yet", external: "Imported documents", global: "Your personal decisions" };

const ANSWER_DELAY_MS = 250;
let answered = { q: null, version: null, cards: [] };

async function timelinePage(route, overview) {
  if (!overview.total) return { body: nothingYet() };
  const { total, partial, cards } = await call("find", { query: parseQuery(route.q), limit: shownIn(route) });
  const heading = route.q.trim() ? `${total.toLocaleString("en")} of ${count(overview.total, "decision")}` : count(total, "decision");
  const list = total || partial
    ? h("div", { "aria-busy": partial }, h("h1.tally", partial ? `${count(total, "match", "matches")} so far. Reading older decisions…` : heading), h("ol.timeline", runsOf(cards).map(commitGroup)), moreButton(route, total - cards.length))
    : nothingMatches(route);
  const body = h("div.with-facets", list, facets(route, overview));
  if (LIVE) addAnswers(body, route, overview.version, total || partial);
  return { body };
}

// They follow once typing has paused, since the model takes longer than a keystroke.
async function addAnswers(body, route, version, hasMatches) {
  const asked = parseQuestion(route.q);
  if (!asked.question || (hasMatches && !asked.question.includes(" "))) return;
  const isKnown = () => answered.q === route.q && answered.version === version;
  if (!isKnown()) await new Promise((resolve) => setTimeout(resolve, ANSWER_DELAY_MS));
  const show = (cards) => {
    answered = { q: route.q, version, cards };
    if (!cards.length) return;
    const section = h("section.answers", h("h2", "Best answers"), h("ol", cards.map(answerItem)));
    if (hasMatches) body.firstChild.prepend(section);
    else body.firstChild.replaceWith(h("div", section));
  };
  if (isKnown()) show(answered.cards);
  else if (body.isConnected) show((await call("answers", asked).catch(() => ({ cards: [] }))).cards);
}

function answerItem(card) {
  return h("li", h("div.headline", h("a", { href: entryAddress(card.ref) }, card.title), h("small", card.id), badges(card)), card.reason && h("p", card.reason));
}

function runsOf(cards) {
  const name = ({ place }) => [place.kind, place.commit, place.branch, place.repository, place.author].join("\n");
  const runs = [];
  cards.forEach((card, at) => (at && name(card) === name(cards[at - 1]) ? runs.at(-1).push(card) : runs.push([card])));
  return runs;
}

function commitGroup(cards, at, runs) {
  const { place } = cards[0];
  const goesOn = runs[at + 1]?.[0].place.branch === place.branch;
  const title = place.kind === "team" ? `From ${place.repository}` : (PLACES[place.kind] ?? place.subject);
  return h(
    `li.commit.${place.kind}${place.aside ? ".aside" : ""}${goesOn ? ".goes-on" : ""}`,
    h("time", place.kind === "pending" ? "Now" : day(place.time)),
    h("header", h("h2", title || "A commit"), placeLine(place)),
    h("ul.cards", cards.map(timelineCard)),
  );
}

function placeLine(place) {
  return h(
    "span.place",
    place.branch && h(`a.branch${place.aside ? ".aside" : ""}`, { href: searchAddress(label("branch", place.branch)) }, place.branch),
    place.commit && h("a.hash", { href: searchAddress(`commit:${place.commit.slice(0, 12)}`) }, place.commit.slice(0, 7)),
    place.author && h("span", place.author),
  );
}

function timelineCard(card) {
  const kind = kindOf(card);
  const others = (name, items, tag) => items.length && h("p.others", name, items.slice(0, 4).map((each) => h(tag, each.name)));
  return h(
    `li.card.is-${kind}`,
    pin(kind),
    h("div.headline", h("h3", h("a", { href: entryAddress(card.ref), "data-stop": card.ref }, card.title)), h("span.id", card.id), badges(card)),
    card.reason && h("p.reason", card.reason),
    others("Over", card.lost, "s"),
    others("Between", card.options, "span"),
  );
}

function facets(route, overview) {
  const facet = (filter, [value, n]) => {
    const name = filter === "status" ? capital(value.toLowerCase()) : value;
    const wanted = label(filter, filter === "status" || filter === "area" ? value.toLowerCase() : value);
    const link = { href: searchAddress(toggled(route.q, wanted)), "aria-current": hasLabel(route.q, wanted), "data-focus": wanted };
    return h("a", link, filter === "status" && pin(STATUS_KINDS[value]), h("span", name), h("small", n.toLocaleString("en")));
  };
  return h(
    "aside.facets",
    { "aria-label": "Filters" },
    Object.entries(FACETS).map(([filter, title]) => {
      const values = overview.facets[filter];
      return values.length && h(`section.by-${filter}`, h("h2", title), values.map((each) => facet(filter, each)));
    }),
  );
}
