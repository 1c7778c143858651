// The keyboard. j and k walk the elements that are marked `data-stop`.

function walk(step) {
  const stops = $$("main [data-stop]");
  const at = stops.indexOf(document.activeElement.closest("[data-stop]"));
  const inSight = stops.find((stop) => stop.getBoundingClientRect().top > 0);
  const next = at < 0 ? inSight : stops[at + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

const KEYS = {
  "/": () => ($("#search").focus(), $("#search").select()),
  "?": () => $("#help").showModal(),
  j: () => walk(1),
  k: () => walk(-1),
  t: () => $("#to-timeline").click(),
  m: () => $("#to-map").click(),
  r: () => LIVE && $("#to-review").click(),
  y: () => judge("y"),
  c: () => judge("c"),
  d: () => judge("d"),
  u: () => ($("#toast .undo") ?? $("main .undo"))?.click(),
  Escape: () => currentRoute().q && amend({ q: "" }),
};

function judge(key) {
  const item = document.activeElement.closest("[data-item]") ?? $("article.entry");
  if (item) $(`.verdicts:not([hidden]) [aria-keyshortcuts=${key}]`, item)?.click();
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("#help").open) return;
  if (target.id === "search") {
    if (key === "Escape" && !target.value) target.blur();
    if (key === "ArrowDown" || key === "Enter") {
      event.preventDefault();
      drawing.then(() => ($("#suggestions:not([hidden]) a") ?? $("main [data-stop]"))?.focus());
    }
  } else if (key === "Enter" && target.matches("article")) {
    $("h2 a", target)?.click();
  } else if (Object.hasOwn(KEYS, key) && (!event.repeat || "jk".includes(key))) {
    event.preventDefault();
    KEYS[key]();
  }
}
