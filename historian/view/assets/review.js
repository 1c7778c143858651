// Review: pending entries and drafts to confirm, correct or drop, and decisions that the code has left.

const underWay = new Set();

async function reviewPage(route, overview) {
  const items = await call("waiting", { limit: shownIn(route), only: route.subject });
  const listed = new Set(items.map(({ key }) => key));
  const unfinished = [...corrections].filter(([key]) => !route.subject && !listed.has(key)).map(([, { item }]) => ({ ...item, unfinished: true }));
  const last = overview.undo && h("p.last", h("span", overview.undo.said), undoButton(overview.undo.name));
  const toAll = route.subject && h("a.back", { href: address("review") }, "← All that waits for review");
  if (!items.length && !unfinished.length) {
    const others = h("a.button", { href: searchAddress("status:unreviewed") }, "Show unreviewed entries in commits");
    const nothing = route.subject
      ? empty(`${route.subject} is not waiting for review`, toAll)
      : empty("Nothing is waiting for review", h("p", "New entries appear here as they are recorded."), overview.total && others);
    return { title: "Review", body: h("div.review", h("header", last), nothing) };
  }
  const head = h("header", toAll || h("h1.tally", `${count(overview.waiting, "entry", "entries")} to review`), last);
  const more = !route.subject && moreButton(route, overview.waiting - items.length);
  return { title: "Review", body: h("div.review", head, [...unfinished, ...items].map(reviewItem), more) };
}

function reviewItem(item) {
  const from = item.source || (item.describes && `commit ${item.describes.slice(0, 7)}`);
  const told = item.unfinished
    ? h("p.note", "You have not finished this correction.")
    : [item.quotes?.map((quote) => h("blockquote", quote)), story(item), item.can.includes("uphold") && evidence(item)];
  return h(
    "article.item",
    { "data-item": item.ref, "data-stop": item.ref, tabindex: -1 },
    h("div.headline", h("span.id", item.id), badges({ ...item, unreviewed: false }), h("time", item.draft ? from : dayAndTime(item.when))),
    h("h2", item.draft ? withCode(item.title) : h("a", { href: entryAddress(item.ref) }, withCode(item.title))),
    h("div.story", told),
    verdicts(item),
  );
}

function verdicts(item) {
  const target = { key: item.key, revision: item.revision };
  const edit = () => startCorrection(item);
  const actions = {
    // A draft's title is only a quote, so accepting one starts with its wording.
    confirm: ["y", item.draft ? "Accept…" : "Confirm", item.draft ? edit : () => act("correct", { ...target, correction: {} })],
    correct: ["c", "Correct…", edit],
    uphold: ["y", "It still stands", () => act("uphold", target)],
    retire: ["d", "Retire it", () => act("retire", target)],
    drop: ["d", "Drop", () => act("drop", target)],
  };
  const button = (verb) => {
    const [key, text, click] = actions[verb];
    return h(`button.button.${verb}`, { click, "aria-keyshortcuts": key }, text, h("kbd", { "aria-hidden": true }, key));
  };
  return (item.can.length || item.note) && h("div.verdicts", { "data-key": item.key }, item.can.map(button), item.note && h("p.note", item.note));
}

const undoButton = (name) => h("button.undo", { click: () => act("undo", { name }), "data-focus": "undo" }, "Undo");

// A second press, before the page has caught up with the first, is no second verdict.
async function act(verb, args, failed = (error) => toast(error.message)) {
  const target = args.name ?? `${args.key} ${args.revision}`;
  if (underWay.has(target)) return;
  underWay.add(target);
  try {
    const { said, undo } = await call(verb, args);
    endCorrection(args.key);
    toast(said, undo);
    if (verb === "drop" && currentRoute().page === "entry") location.hash = address("review");
  } catch (error) {
    await failed(error);
  } finally {
    await catchUp(true);
    underWay.delete(target);
  }
}

const hideToast = () => replace($("#toast"));

function toast(text, undo) {
  replace($("#toast"), h("p", h("span", withCode(text)), undo && undoButton(undo), h("button.dismiss", { click: hideToast, "aria-label": "Dismiss" }, "×")));
}
