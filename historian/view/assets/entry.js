// An entry's page: what was decided and why, what lost, the evidence, and how the entry came to be.

const PROOFS = {
  proven: ["stands", "Proven by the code"],
  candidate: ["open", "Not proven yet"],
  deviation: ["refused", "The code deviates"],
  stale: ["dead", "Its code is gone"],
  unverified: ["retired", "Cannot be checked"],
};
const AUTHORS = { user: "the user", agent: "the coding agent", model: "Historian's model" };

async function entryPage(route) {
  const entry = await call("entry", { ref: route.subject });
  if (!entry) {
    const search = h("a.button", { href: searchAddress(route.subject.replace(/#.*/, "")) }, "Search for it");
    return { body: empty(`No single entry is called ${route.subject}`, h("p", "It may have been dropped, or two entries may share the id."), search) };
  }
  const drawn = entry.thread.length > 1 || entry.lost.length || entry.options.length;
  const topic = topicName({ area: entry.thread.at(-1).area, repository: entry.place.repository });
  const body = h(
    "article.entry",
    { "data-item": entry.ref },
    h("a.back", { href: address("map", topic, { at: entry.ref }) }, `← ${entry.area} on the map`),
    h("div.headline", h("span.id", entry.id), badges(entry), teammate(entry)),
    h("h1", withCode(entry.title)),
    !drawn && entry.question && h("p.question", entry.question),
    verdicts(entry),
    drawn && h("div.trails.framed", trail(entry.thread, mainWidth() - 58, entry.ref)),
    h("div.with-facts", h("div.story", story(entry), evidence(entry), auditTrail(entry), await sourceTurn(route, entry)), facts(entry)),
  );
  return { title: `${entry.id} ${entry.title}`, body };
}

function evidence({ proof }) {
  if (!proof) return null;
  const [kind, verdict] = PROOFS[proof.state] ?? ["retired", proof.state];
  const found = proof.evidence.map(({ text, commit }) => [withCode(text), " ", commit && h("span.hash", commit.slice(0, 7))]);
  return part("Evidence", [h("p.prose", h(`span.badge.${kind}`, verdict), " ", withCode(capital(proof.reason))), bullets(found)]);
}

function auditTrail({ life }) {
  const revision = (each, at) =>
    h(
      "li",
      pin(each.dropped ? "retired" : STATUS_KINDS[each.status]),
      h("small", dayAndTime(each.when), each.author && ` · ${AUTHORS[each.author]}`, each.dropped && " · dropped", asides(each).map((text) => ` · ${text}`)),
      each.changes.map((change) => h("p", withCode(capital(change)))),
      each.commit && each.commit !== life[at + 1]?.commit && h("small", h("span.hash", each.commit.slice(0, 7)), " ", each.subject),
    );
  return part("Audit trail", life.length && h("ol.life", life.map(revision)));
}

async function sourceTurn(route, entry) {
  if (!entry.turn) return null;
  const open = Boolean(route.params.turn);
  const click = () => amend({ turn: open ? "" : 1 });
  const toggle = h("button.button", { click, "aria-expanded": String(open), "data-focus": "turn" }, open ? "Hide the conversation" : "Show the conversation");
  const line = ({ who, text }) => [h("dt", who), h(who ? "dd.prose" : "dd.call", text)];
  const shown = open && (await call("turn", { ref: entry.ref }).then((lines) => h("dl.turn", lines.map(line)), (error) => h("p.missing", error.message)));
  return part("Source turn", [toggle, shown]);
}

function facts(entry) {
  const { place } = entry;
  const fact = (name, ...value) => value.flat().some(Boolean) && [h("dt", name), h("dd", value)];
  const held = place.kind === "team" ? `From ${place.repository}` : (PLACES[place.kind] ?? place.subject);
  return h(
    "dl.facts",
    fact(place.commit ? "Commit" : "Kept", h("p", held), placeLine(place)),
    fact("Describes commit", entry.describes.slice(0, 7)),
    fact("Date", dayAndTime(entry.when)),
    fact("Last written by", entry.summary ? "Known only from its commit message" : place.kind !== "external" && capital(AUTHORS[entry.author])),
    fact("Promoted", entry.gate && [entry.gate.promoted ? "Yes" : "No", h("p.note", capital(entry.gate.reason))]),
    fact("Type", entry.type && chip("type", entry.type)),
    fact("Tags", entry.tags.map((tag) => chip("tag", tag))),
    fact("Files", entry.files.map((file) => h("a.file", { href: searchAddress(label("path", file)) }, file))),
    fact("Read from", entry.source),
  );
}
