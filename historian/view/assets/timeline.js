// The timeline: entries under the commit that holds them, newest first.

const PLACES = { pending: "Not committed yet", external: "Imported documents", global: "Your personal decisions" };

async function timelinePage(route, overview) {
  if (!overview.total && !wantsAnswers(route, false)) return { body: nothingYet() }; // a draft may hold the answer
  const { total, partial, cards, facets: counts } = await call("find", { query: parseQuery(route.q), limit: shownIn(route), scopes: scopesOf(route.q) });
  const heading = route.q.trim() ? `${total.toLocaleString("en")} of ${count(overview.total, "decision")}` : count(total, "decision");
  const hasMatches = Boolean(total || partial);
  const slot = wantsAnswers(route, hasMatches) && h("p.note.looking", !hasMatches && "Looking for the best answers…");
  const list = hasMatches
    ? [h("h1.tally", partial ? `${count(total, "match", "matches")} so far. Reading older decisions…` : heading), h("ol.timeline", runsOf(cards).map(commitGroup)), moreButton(route, total - cards.length)]
    : !slot && nothingMatches(route);
  const body = h("div.with-facets", h("div", { "aria-busy": partial }, slot, list), facets(route, counts, partial));
  return { body, drawn: () => slot && showAnswers(slot, route, overview, hasMatches) };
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
    h("time", place.kind === "pending" ? "Now" : place.kind !== "external" && day(place.time)),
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
  const others = (name, items, tag) => items.length && h("p.others", name, items.slice(0, 4).map((each) => h(tag, withCode(each.name))));
  return h(
    `li.card.is-${kind}`,
    pin(kind),
    h("div.headline", h("h3", h("a", { href: entryAddress(card.ref), "data-stop": card.ref }, withCode(card.title))), h("span.id", card.id), badges(card), card.place.kind === "external" && h("time", day(card.when))),
    card.reason && h("p.reason", withCode(card.reason)),
    others("Over", card.lost, "s"),
    others("Between", card.options, "span"),
    !card.mark && others("Open", card.open_questions.map((name) => ({ name })), "span.question-open"),
  );
}
