// What an entry says, section by section, on its own page and in review.

const NAMED_ENTRY = /(?<=\()([A-Z][A-Z0-9-]*-\d+)(?=\))/;

const part = (title, content) => content && h("section", h("h2", title), content);
const bullets = (items) => items.length && h("ul.bullets", items.map((item) => h("li", item)));

function story(entry) {
  const noted = (heading) => entry.notes.find((note) => note.heading === heading)?.text;
  const unclear = entry.mark === UNCLEAR && h("p.callout", `Historian could not read this as a decision: ${noted("Not Understood")}. It can be searched, but leads to no warning.`);
  if (entry.document) return [unclear, markdown(entry.document)];

  const trees = new Map(entry.markdown);
  const prose = (text) => text && (trees.has(text) ? markdown(trees.get(text)) : h("p.prose", withCode(text)));
  const dead = entry.status === "BACKTRACKED";
  const missing = !entry.freeform && entry.status !== "EXPLORING" && h("p.missing", NO_REASON);
  const aside = (name, text) => text && h("div.labelled", h("i", `${name}:`), prose(text));
  const option = (each) => h("li", pin("option"), h("b", withCode(each.name)), prose(each.detail), aside("Pros", each.pros), aside("Cons", each.cons));
  const lost = (each) => h("li", pin("lost"), h("s", withCode(each.name)), prose(each.reason) || h("p.missing", NO_REASON));
  // A teammate's ids are those of another repository.
  const linked = (text) => text.split(NAMED_ENTRY).map((piece, at) => (at % 2 && entry.place?.kind !== "team" ? h("a.link", { href: entryAddress(piece) }, piece) : withCode(piece)));
  const placed = new Set(unclear ? ["Not Understood"] : []);
  const note = (heading, title, draw = prose) => placed.add(heading) && part(title, noted(heading) && draw(noted(heading)));
  const questions = entry.open_questions.map((each) => h("li", pin("asks"), withCode(each)));
  return [
    unclear,
    part("Context", prose(entry.context)),
    entry.decided !== entry.title && part(dead ? "What was tried" : "Decided", prose(entry.decided)),
    dead ? part("Why it was chosen", prose(entry.why)) : part("Why", prose(entry.why) || missing),
    note("Price Accepted", "Price accepted"),
    part("What went wrong", prose(entry.went_wrong) || (dead && missing)),
    part("Instead", prose(entry.revised_approach)),
    note("Still in Force", "Still in force", (text) => h("p.prose", linked(text))),
    note("Abandoned Parts", "Abandoned parts", (text) => h("ul.choices", itemsOf(text).map((each) => h("li", pin("dead"), linked(each))))),
    part("Lessons learned", prose(entry.lessons)),
    part("Options", entry.options.length && h("ul.choices", entry.options.map(option))),
    part("Current thinking", prose(entry.current_thinking)),
    part("Waiting on", prose(entry.waiting)),
    part("Open questions", questions.length && h("ul.choices.questions", questions)),
    note("Answered Questions", "Answered questions", (text) => h("ul.choices", itemsOf(text).map(answeredQuestion))),
    part("Alternatives that lost", entry.alternatives.length && h("ul.choices", entry.alternatives.map(lost))),
    part("Constraints", bullets(entry.constraints.map(withCode))),
    // A heading can be there twice, and only its first note has a place above.
    entry.notes.map(({ heading, text }) => !(placed.has(heading) && text === noted(heading)) && part(heading, prose(text))),
  ];
}

const itemsOf = (text) => text.split(/^- /m).map((each) => each.trim()).filter(Boolean);

function answeredQuestion(item) {
  const [question, ...answer] = item.split(/\n\s*/);
  return h("li", pin("stands"), withCode(question), h("p.prose", withCode(answer.join("\n").replace(/^Answer: /, ""))));
}
