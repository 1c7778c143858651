// The map. A small history is drawn in full; a large one as a line per topic, each opening into its trails.

const IN_FULL = 16;
const TRAILS_PER_PAGE = 25;
const ATLAS_ROWS = 4;
const TOPIC_ROWS = 12;

async function mapPage(route, overview) {
  if (!overview.total) return { title: "Map", body: nothingYet() };
  const query = parseQuery(route.q);
  let outline = await call("outline", { query });
  if (!outline.length) outline = await call("outline", { query, refs: (await bestAnswers(route, overview)).map(({ ref }) => ref) });
  const topics = topicsOf(outline);
  if (route.subject) return topicPage(route, topics);
  if (!topics.length) return { title: "Map", body: nothingMatches(route) };
  const inFull = sum(topics.map((topic) => topic.stops.length)) <= IN_FULL;
  const shown = topics.slice(0, shownIn(route));
  const sections = await Promise.all(shown.map((topic) => (inFull ? topicInFull : topicInBrief)(route, topic)));
  const all = topics.flatMap((topic) => topic.stops);
  const head = h("header.map-head", h("h1.tally", `${count(all.length, "decision")} in ${count(topics.length, "topic")}`), legend(inFull));
  const hint = !inFull && h("p.note.hint", "Each mark is a decision, oldest first. Open a mark or a topic to read its path, or search to narrow the map.");
  return { title: "Map", body: [head, hint, sections, moreButton(route, topics.length - shown.length)] };
}

const topicName = ({ area, repository }) => (repository ? `${repository}:${area}` : area);

// This repository's topics first, then the largest.
function topicsOf(outline) {
  const threads = outline.map((thread) => ({
    ...thread,
    stops: thread.stops.map(([ref, status, mark, lost, title]) => ({ ref, kind: kindOf({ status, mark }), lost, title })),
  }));
  return [...groupBy(threads, topicName)]
    .map(([name, own]) => ({ ...own[0], name, threads: own, stops: own.flatMap((thread) => thread.stops) }))
    .sort((a, b) => !!a.repository - !!b.repository || b.stops.length - a.stops.length);
}

async function topicPage(route, topics) {
  const topic = topics.find(({ name }) => name.toLowerCase() === route.subject.toLowerCase());
  const back = h("a.back", { href: address("map", "", { q: route.q }) }, "← All topics");
  if (!topic) return { title: "Map", body: [back, route.q ? nothingMatches(route) : empty(`No topic is called ${route.subject}`)] };
  const wanted = topic.threads.findIndex(({ stops }) => stops.some(({ ref }) => ref === route.params.at));
  const pages = Math.ceil(topic.threads.length / TRAILS_PER_PAGE);
  const asked = Math.min(Math.max(parseInt(route.params.page) || 1, 1), pages);
  const page = wanted < 0 ? asked : Math.floor(wanted / TRAILS_PER_PAGE) + 1;
  const threads = topic.threads.slice((page - 1) * TRAILS_PER_PAGE, page * TRAILS_PER_PAGE);
  const turn = (to, text) => to >= 1 && to <= pages && h("a.button", { href: address("map", topic.name, { q: route.q, page: to }) }, text);
  const rows = mainWidth() < UPRIGHT_BELOW ? ATLAS_ROWS : TOPIC_ROWS;
  const line = topic.stops.length > IN_FULL && routeLine(route, topic, mainWidth(), rows);
  const body = [
    h("header.map-head", back, legend(true)),
    h("section.topic", topicHead(topic, h("h1", topic.area)), line, await trails(threads, route.params.at)),
    pages > 1 && h("nav.pages", { "aria-label": "More of this topic" }, turn(page - 1, "← Newer"), `${page} of ${pages}`, turn(page + 1, "Older →")),
  ];
  return { title: topic.area, body, reveal: wanted >= 0 && route.params.at };
}

async function trails(threads, here) {
  const refs = threads.flatMap(({ stops }) => stops.map(({ ref }) => ref));
  const cards = new Map((await call("cards", { refs })).map((card) => [card.ref, card]));
  const width = mainWidth();
  const found = threads.map(({ stops }) => stops.map(({ ref }) => cards.get(ref)).filter(Boolean));
  return h("div.trails", found.map((each) => each.length && trail(each, width, here)));
}

const topicLink = (route, topic, stop) =>
  h("h2", h("a", { href: address("map", topic.name, { q: route.q }), "data-stop": stop && topic.name }, topic.area));

async function topicInFull(route, topic) {
  return h("section.topic", topicHead(topic, topicLink(route, topic, false)), await trails(topic.threads));
}

function topicInBrief(route, topic) {
  const stacked = mainWidth() < UPRIGHT_BELOW;
  const [width, rows] = stacked ? [mainWidth(), ATLAS_ROWS / 2] : [mainWidth() - 210, ATLAS_ROWS];
  return h(`section.topic.brief${stacked ? ".stacked" : ""}`, topicHead(topic, topicLink(route, topic, true)), routeLine(route, topic, width, rows));
}

function topicHead(topic, title) {
  const kinds = groupBy(topic.stops, ({ kind }) => kind);
  const tally = (kind, ...names) => kinds.has(kind) && h(`span.is-${kind}`, count(kinds.get(kind).length, ...names));
  return h(
    "header",
    title,
    topic.repository && h("span.teammate", topic.repository),
    h("p", tally("stands", "standing", "standing"), tally("dead", "dead end"), tally("open", "open", "open"), tally("refused", "ruled out", "ruled out"), tally("unclear", "not understood", "not understood")),
  );
}

function legend(withTrails) {
  const names = { stands: "Stands", dead: "Dead end", lost: "Not taken", replaced: "Replaced", refused: "Ruled out", open: "Open" };
  return h("ul.legend", { "aria-label": "Legend" }, Object.entries(names).map(([kind, name]) => h("li", pin(kind === "lost" && !withTrails ? "tick" : kind), name)));
}

// A topic's whole path as one winding line, oldest first, with a mark for each entry.
function routeLine(route, topic, width, mostRows) {
  const [TOP, ROW, SIDE, TIGHTEST, WIDEST] = [30, 56, 38, 19, 44];
  const fits = Math.max(2, Math.floor((width - 2 * SIDE) / TIGHTEST));
  const all = topic.threads.toReversed().flatMap(({ stops }) => stops.map((stop, at) => ({ ...stop, joined: at > 0 })));
  const stops = all.slice(-fits * mostRows);
  const rows = Math.ceil(stops.length / fits);
  const perRow = Math.ceil(stops.length / rows);
  const gap = Math.min((width - 2 * SIDE) / perRow, rows > 1 ? Infinity : WIDEST);
  const spots = stops.map((_, at) => {
    const row = Math.floor(at / perRow);
    const along = ((at % perRow) + 0.5) * gap;
    return { x: row % 2 ? width - SIDE - along : SIDE + along, y: TOP + row * ROW, way: row % 2 ? -1 : 1 };
  });
  const onward = (from, to) => {
    const edge = from.way > 0 ? width - SIDE : SIDE;
    return `${from.y === to.y ? "" : `H${edge}a${ROW / 2} ${ROW / 2} 0 0 ${+(from.way > 0)} 0 ${ROW}`}H${to.x}`;
  };
  const line = `M6 ${TOP}H${spots[0].x}${spots.slice(1).map((spot, at) => onward(spots[at], spot)).join("")}`;
  const joins = spots.map((spot, at) => (at && stops[at].joined ? `M${spots[at - 1].x} ${spots[at - 1].y}${onward(spots[at - 1], spot)}` : ""));
  const caption = h("figcaption");
  const tell = (stop, lead) => replace(caption, h(`b.is-${stop.kind}`, lead), h("span", stop.title));
  const hidden = all.length - stops.length;
  const rest = () => fill(tell(stops.at(-1), "Latest"), [hidden && h("i", `+${hidden.toLocaleString("en")} earlier`)]);
  rest();
  const marks = stops.map((stop, at) => {
    const { x, y, way } = spots[at];
    const link = { href: address("map", topic.name, { q: route.q, at: stop.ref }), tabindex: -1, pointerenter: () => tell(stop, KINDS[stop.kind]) };
    const reach = svg("rect", { x: -gap / 2, y: -28, width: gap, height: 50, rx: 6 });
    return svg("a", link, { class: `is-${stop.kind}`, transform: `translate(${x} ${y}) scale(${way} 1)` }, reach, mark(stop));
  });
  const picture = svg(
    "svg",
    { width, height: TOP + (rows - 1) * ROW + 24, "aria-hidden": true, pointerleave: rest },
    svg("path", { class: "line", d: line }),
    svg("path", { class: "joined", d: joins.join("") }),
    svg("rect", { class: "start", x: 1, y: TOP - 5, width: 10, height: 10, rx: 2.5 }),
    marks,
  );
  return h("figure.route", picture, caption);
}

function mark({ kind, lost }) {
  const twigs = ["M-8 0q4 0 4 5v7", "M-4 0q4 0 4 5v12", "M0 0q4 0 4 5v7"].slice(0, lost).join("");
  const shapes = {
    dead: [svg("path", { class: "spur", d: "M-11 0C-3 0 0-4 0-12V-16" }), svg("circle", { cy: -19, r: 6 }), svg("path", { class: "sign", d: "m-2.2-21.2 4.4 4.4m0-4.4-4.4 4.4" })],
    refused: [svg("circle", { r: 6 }), svg("path", { class: "sign", d: "M-3 0h6" })],
    unclear: [svg("circle", { r: 3 })],
  };
  return [twigs && svg("path", { class: "twig", d: twigs }), shapes[kind] ?? svg("circle", { r: kind === "stands" ? 6 : 4.5 })];
}
