// The form that corrects an entry. What is typed into it outlasts a redraw, a visit to another page and a reload.

// By the entry's key: the item as it was shown, the revision to correct, and the form's values.
const corrections = new Map(recall("corrections"));
const forms = new Map();
let composing = null; // while an input method is composing, which a redraw would cut short

// Each field's label, the statuses that have it, and what the server calls it if that differs.
const FIELDS = {
  why: ["Why", ["ACTIVE"]],
  ruled_out: ["Why it was ruled out", ["REJECTED"], "why"],
  went_wrong: ["What went wrong", ["BACKTRACKED"], "why"],
  current_thinking: ["Current thinking", ["EXPLORING"]],
  decided: ["What was decided or tried", ["ACTIVE", "REJECTED", "BACKTRACKED"]],
  replacement: ["What took its place", ["BACKTRACKED"]],
  lessons: ["Lessons learned", ["BACKTRACKED"]],
  context: ["Context", Object.keys(STATUS_KINDS)],
};

// The reason against an approach stays its reason, whether it was ruled out or backtracked.
function valuesOf(item) {
  const { title, status, why, went_wrong, current_thinking, decided, lessons, context } = item;
  const reasons = { why, ruled_out: status === "BACKTRACKED" ? went_wrong : why, went_wrong: status === "REJECTED" ? why : went_wrong };
  return { title, status, ...reasons, current_thinking, decided, replacement: item.revised_approach, lessons, context };
}

function changesIn({ item, values }) {
  const before = valuesOf(item);
  const shown = Object.keys(values).filter((name) => FIELDS[name]?.[1].includes(values.status) ?? true);
  const changed = shown.filter((name) => values[name].trim() !== before[name]);
  return Object.fromEntries(changed.map((name) => [FIELDS[name]?.[2] ?? name, values[name].trim()]));
}

const storeCorrections = () => remember("corrections", [...corrections]);

function startCorrection(item) {
  corrections.set(item.key, { item, revision: item.revision, values: valuesOf(item) });
  placeForms();
  $(item.draft ? "[name=title]" : "label:not([hidden]) textarea", forms.get(item.key)).focus();
}

function endCorrection(key) {
  forms.get(key)?.classList.add("closed");
  corrections.delete(key);
  forms.delete(key);
  storeCorrections();
}

function endUntouchedCorrections() {
  for (const [key, each] of corrections) if (!Object.keys(changesIn(each)).length) endCorrection(key);
}

// The same form goes back into each drawing of the page, with its caret and its size.
function placeForms() {
  for (const bar of $$("main .verdicts[data-key]")) {
    const { key } = bar.dataset;
    if (!corrections.has(key)) continue;
    if (!forms.has(key)) forms.set(key, correctionForm(corrections.get(key)));
    bar.hidden = true;
    if (bar.nextSibling !== forms.get(key)) bar.after(forms.get(key));
  }
}

function correctionForm(state) {
  const { item, values } = state;
  const problem = h("p.problem", { role: "alert" });
  const moved = h("p.note", "Text that the new status has no section for is kept, under “Earlier Status”.");
  const areas = Object.entries(FIELDS).map(([name, [text]]) => h("label", text, h("textarea", { name, rows: 2, maxlength: 4000 }, values[name])));
  const statuses = Object.keys(STATUS_KINDS).map((value) => h("option", { value, selected: value === values.status }, capital(value.toLowerCase())));
  const adapt = () => {
    Object.values(FIELDS).forEach(([, having], at) => (areas[at].hidden = !having.includes(values.status)));
    moved.hidden = values.status === item.status;
  };
  const input = ({ target }) => {
    values[target.name] = target.value;
    storeCorrections();
    adapt();
  };
  const close = () => {
    const bar = form.previousSibling;
    endCorrection(item.key);
    form.remove();
    bar.hidden = false;
    (bar.closest("[data-stop]") ?? $("button", bar))?.focus();
    redraw();
  };
  const failed = async (error) => {
    const now = error.outdated && (await call("entry", { ref: item.key }));
    if (now) state.revision = now.revision;
    replace(problem, withCode(error.message), now && ` It now reads “${now.title}: ${now.reason}” Save again to apply your changes to that.`);
  };
  const submit = (event) => {
    event.preventDefault();
    const correction = changesIn(state);
    if (Object.values(correction).includes("")) replace(problem, "A field can be reworded here, but not emptied.");
    else if (corrections.has(item.key)) act("correct", { key: item.key, revision: state.revision, correction }, failed);
  };
  const keydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") close();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    if (corrections.has(item.key) || event.key === "Escape") event.stopPropagation();
  };
  const compositionstart = () => {
    composing = new Promise((resolve) => ["compositionend", "focusout"].forEach((name) => form.addEventListener(name, resolve, { once: true })));
  };
  const form = h(
    "form.correction",
    { submit, keydown, input, compositionstart },
    h("div.pair", h("label", "Title", h("input", { name: "title", value: values.title, maxlength: 200 })), h("label", "Status", h("select", { name: "status" }, statuses))),
    areas,
    moved,
    problem,
    h("div.verdicts", h("button.button.confirm", "Save and confirm"), h("button.button", { type: "button", click: close }, "Cancel")),
  );
  adapt();
  return form;
}
