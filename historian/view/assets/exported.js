// Entries from the files that `historian export html` wrote. It answers the reading calls of api.py.

const LIVE = false;
const loading = new Map();

function load(name) {
  if (!loading.has(name)) {
    const script = document.createElement("script");
    script.src = `historian-view/${name.toLowerCase()}.js`;
    loading.set(name, new Promise((resolve, reject) => {
      script.onload = () => resolve(window[name]);
      script.onerror = () => reject(new Error(`${script.getAttribute("src")} is missing. Export the site again.`));
    }));
    document.head.append(script);
  }
  return loading.get(name);
}

// The entries that git ties to a clause's paths and commits, as git_links.py listed them.
async function linkedTo({ paths = [], commits = [] }) {
  if (!paths.length && !commits.length) return new Set();
  const links = await load("LINKS");
  const isWithin = (file) => paths.some((path) => `${file}/`.startsWith(`${path}/`));
  const isNamed = (commit) => commits.some((start) => commit.startsWith(start) || start.startsWith(commit));
  const found = [...links.paths.filter(([files]) => files.some(isWithin)), ...links.commits.filter(([commit]) => isNamed(commit))];
  return new Set(found.flatMap(([, refs]) => refs));
}

const holds = (text, needles) => needles.some((needle) => text.includes(needle));

// The positions of the entries that meet every clause.
async function matching({ cards, texts }, query) {
  let found = [...cards.keys()];
  for (const clause of query) {
    const { any, otherwise, negated } = clause;
    const linked = await linkedTo(clause);
    const needles = otherwise.length && !linked.size && !texts.some((text) => holds(text, any)) ? otherwise : any;
    found = found.filter((at) => (linked.has(cards[at].ref) || holds(texts[at], needles)) !== negated);
  }
  return found;
}

const commonest = (values, most) => [...groupBy(values, fold).values()].map((same) => [same[0], same.length]).sort((a, b) => b[1] - a[1]).slice(0, most);

const ANSWERS = {
  overview: (listing) => ({ ...listing.overview, notices: [] }),

  async find(listing, { query, limit, scopes }) {
    const found = await matching(listing, query);
    const facets = {};
    for (const [name, scope] of Object.entries(scopes)) {
      facets[name] = scope.length ? commonest((await matching(listing, scope)).flatMap((at) => listing.facets[name][at]), 14) : listing.overview.facets[name];
    }
    return { total: found.length, cards: found.slice(0, limit).map((at) => listing.cards[at]), facets };
  },

  // An answer holds two of the question's words, or one in three. Rare words and those in its title count most.
  async answers(listing, { question, filters }) {
    const { cards, texts } = listing;
    const asked = parseQuery(wordsOf(question)).map(({ any }) => ({ any, rarity: Math.log(1 + texts.length / texts.filter((text) => holds(text, any)).length) }));
    const scored = (await matching(listing, filters)).map((at) => {
      const held = asked.filter(({ any }) => holds(texts[at], any));
      const score = sum(held.map(({ any, rarity }) => rarity * (holds(` ${wordsOf(cards[at].title)}`, any) ? 2 : 1)));
      return { card: cards[at], score: held.length >= Math.min(2, asked.length / 3) ? score : 0 };
    });
    return { cards: scored.filter(({ score }) => score).sort((a, b) => b.score - a.score).slice(0, 5).map(({ card }) => card) };
  },

  complete({ texts }, { start }) {
    const lines = texts.filter((text) => text.includes(`\n${start}`)).flatMap((text) => text.split("\n"));
    return commonest(lines.filter((line) => line.startsWith(start)), 12).map(([label]) => label);
  },

  async outline(listing, { query, refs }) {
    const matches = (await matching(listing, query)).map((at) => listing.cards[at].ref);
    const found = new Set(matches.length ? matches : refs);
    return listing.threads.filter(({ stops }) => stops.some(([ref]) => found.has(ref)));
  },

  cards(listing, { refs }) {
    listing.byRef ??= new Map(listing.cards.map((card) => [card.ref, card]));
    return refs.map((ref) => listing.byRef.get(ref));
  },

  async entry(listing, { ref }) {
    const named = listing.cards.filter((card) => card.ref === ref || card.id === ref.toUpperCase());
    if (named.length !== 1) return null;
    const [card] = named;
    const { stops } = listing.threads.find((thread) => thread.stops.some(([each]) => each === card.ref));
    const [, details] = (await load("DETAILS")).find(([each]) => each === card.ref);
    return { ...card, ...details, can: [], thread: this.cards(listing, { refs: stops.map(([each]) => each) }) };
  },
};

async function call(name, args = {}) {
  return ANSWERS[name](await load("LISTING"), args);
}
