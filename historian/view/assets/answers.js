// "Best answers": what a question finds when not every word of it is in an entry.

const ANSWER_DELAY_MS = 250;
let answered = { q: null, version: null, cards: [] };

const knownAnswers = (route, { version }) => (answered.q === route.q && answered.version === version ? answered.cards : null);

async function bestAnswers(route, overview) {
  const asked = parseQuestion(route.q);
  if (!asked.question) return [];
  const { cards, caveat } = knownAnswers(route, overview) ? answered : await call("answers", asked).catch(() => ({ cards: [] }));
  answered = { q: route.q, version: overview.version, cards, caveat };
  return cards;
}

// One plain word is answered well enough by its matches. An exported site has nothing to add to any.
function wantsAnswers(route, hasMatches) {
  const { question } = parseQuestion(route.q);
  return Boolean(question) && (!hasMatches || (LIVE && /[\s/.]/.test(question)));
}

// They take the place of `slot` once typing has paused, since the model takes longer than a keystroke.
async function showAnswers(slot, route, overview, hasMatches) {
  let cards = knownAnswers(route, overview);
  if (!cards && LIVE) await new Promise((resolve) => setTimeout(resolve, ANSWER_DELAY_MS));
  if (!slot.isConnected) return;
  cards ??= await bestAnswers(route, overview);
  const item = (card) => {
    const link = { href: card.draft ? address("review", card.ref) : entryAddress(card.ref), "data-stop": !hasMatches && card.ref };
    return h("li", h("div.headline", h("a", link, withCode(card.title)), h("small", card.id), badges(card)), card.reason && h("p", withCode(card.reason)));
  };
  if (cards.length) slot.replaceWith(h("section.answers", h("h2", "Best answers"), answered.caveat && h("p.note", answered.caveat), h("ol", cards.map(item))));
  else slot.replaceWith(hasMatches ? "" : nothingMatches(route));
}
