// Draws the page that the address names, and keeps it current.

const POLL_MS = 1000;
const PAGES = new Map([["", timelinePage], ["map", mapPage], ["entry", entryPage], ...(LIVE ? [["review", reviewPage]] : [])]);
const main = $("main");
// By address: how far the page was scrolled, and what had the focus.
const places = new Map(recall("places"));
let overview;
let drawing = Promise.resolve();
let latest = 0;
let shown = { hash: null, width: 0 };
let amended = null; // an address that is still the same page

function mainWidth() {
  const style = getComputedStyle(main);
  return main.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight);
}

async function draw(mine) {
  const { hash } = location;
  const route = currentRoute();
  const arrived = hash !== shown.hash && hash !== amended;
  if (arrived) endUntouchedCorrections();
  const failed = (error) => ({ body: empty("This page cannot be shown", h("p", withCode(error.message))) });
  const [page, completions] = await Promise.all([
    (PAGES.get(route.page) ?? unknownPage)(route, overview).catch(failed),
    completionsFor(route).catch(() => []),
  ]);
  await composing;
  if (mine !== latest || hash !== location.hash) return;
  if (arrived) notePlace();
  const restoreFocus = arrived ? null : rememberFocus();
  replace(main, page.body);
  placeForms();
  layTracks();
  page.drawn?.();
  main.dataset.shows = hash;
  shown = { hash, width: main.clientWidth };
  amended = null;
  drawHeader(route, page.title, completions);
  if (arrived && route.page !== "review") hideToast();
  if (arrived) goToPlace(page.reveal);
  else restoreFocus?.();
}

// One drawing at a time, and only the last of those that wait, so that keystrokes do not queue at the server.
function redraw() {
  const mine = ++latest;
  if (overview) drawing = drawing.then(() => mine === latest && draw(mine)).catch(reportError);
  return drawing;
}

function notePlace() {
  if (shown.hash !== null) places.set(shown.hash, { y: scrollY, stop: document.activeElement.dataset.stop });
}

// A link to an entry on the map shows that entry. Back, Forward and a reload show where the reader was.
function goToPlace(reveal) {
  const place = (history.state?.visited || !reveal) && places.get(shown.hash);
  history.replaceState({ visited: true }, "");
  const wanted = place ? place.stop : reveal;
  const stop = $$("[data-stop]").find((each) => each.dataset.stop === wanted);
  if (document.activeElement.id !== "search") (stop ?? main).focus({ preventScroll: true });
  if (place || !stop) scrollTo(0, place?.y ?? 0);
  else stop.scrollIntoView({ block: "center" });
}

async function unknownPage() {
  return { body: empty("There is no such page", h("a.button", { href: "#/" }, "Go to the timeline")) };
}

// If what had the focus is gone, such as an entry that was just confirmed, its neighbour takes it.
function rememberFocus() {
  const field = document.activeElement;
  if (field.closest("form.correction:not(.closed)")) {
    const { top } = field.getBoundingClientRect();
    return () => {
      field.focus({ preventScroll: true });
      if (field.isConnected) scrollBy(0, field.getBoundingClientRect().top - top);
    };
  }
  const focused = document.activeElement.closest("main [data-focus], main [data-stop]");
  if (!focused) return null;
  const { stop, focus } = focused.dataset;
  const at = $$("main [data-stop]").indexOf(focused);
  return () => {
    const stops = $$("main [data-stop]");
    const same = focus ? $$("[data-focus]").find((each) => each.dataset.focus === focus) : stop !== "more" && stops.find((each) => each.dataset.stop === stop);
    (same || stops[Math.min(at, stops.length - 1)])?.focus({ preventScroll: true });
  };
}

async function completionsFor(route) {
  const last = tokensOf(route.q).at(-1);
  if (!last?.filter || !route.q.endsWith(last.whole) || last.filter === "commit") return [];
  const start = `${last.filter}:${fold(last.value)}`;
  const labels = await call("complete", { start });
  const before = route.q.slice(0, -last.whole.length) + (last.negated ? "-" : "");
  const values = labels.includes(start) ? [] : labels.map((each) => each.slice(last.filter.length + 1));
  return values.map((value) => [value, `${before}${label(last.filter, value)} `]);
}

function drawHeader(route, title, completions) {
  document.title = [title, "Decisions", overview.name].filter(Boolean).join(" · ");
  if ($("#search").value !== route.q) $("#search").value = route.q;
  for (const [id, page] of [["timeline", ""], ["map", "map"], ["review", "review"]]) {
    fill($(`#to-${id}`), [{ href: address(page, "", { q: page !== "review" && route.q }), "aria-current": page === route.page ? "page" : "false" }]);
  }
  replace($("#suggestions"), completions.map(([value, q]) => h("a.chip", { href: address(route.page, route.subject, { q }) }, value)));
  $("#suggestions").hidden = !completions.length;
}

function drawNotices(notices) {
  const node = $("#notices");
  if (node.dataset.says !== notices.join()) replace(node, { "data-says": notices.join() }, notices.map((text) => h("p", withCode(text))));
}

// Changes the address of this page without adding to the browser's history.
function amend(params) {
  const route = currentRoute();
  history.replaceState(history.state, "", address(route.page, route.subject, { ...route.params, ...params }));
  amended = location.hash;
  return redraw();
}

function onSearch() {
  const route = currentRoute();
  const q = $("#search").value;
  const stays = route.page === "" || route.page === "map";
  history[stays ? "replaceState" : "pushState"](null, "", stays ? address(route.page, route.subject, { q }) : searchAddress(q));
  places.delete(location.hash);
  redraw();
}

async function catchUp(always = false) {
  const before = overview;
  try {
    const now = await call("overview", { painted: Boolean(before) });
    if (!(now.version < overview?.version)) overview = now;
  } catch (error) {
    return drawNotices([error.message]);
  }
  drawNotices(overview.notices);
  if (!always && overview.version === before?.version && before && !$("main [aria-busy]")) return;
  $("#name").textContent = overview.name;
  replace($("#waiting"), String(overview.waiting)).hidden = !overview.waiting;
  await redraw();
}

async function poll() {
  if (!document.hidden || !overview) await catchUp();
  if (LIVE) setTimeout(poll, POLL_MS);
}

function setTheme(theme) {
  try {
    if (theme) localStorage.setItem("historian-theme", theme);
    theme ??= localStorage.getItem("historian-theme");
  } catch {
    // Storage can be forbidden. The choice then lasts for this page.
  }
  if (theme) document.documentElement.dataset.theme = theme;
}

function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((document.documentElement.dataset.theme ?? system) === "dark" ? "light" : "dark");
}

setTheme();
history.scrollRestoration = "manual";
$("#to-review").hidden = !LIVE;
if (!LIVE) $$(".live").forEach((each) => each.remove());
$("#search").addEventListener("input", onSearch);
$("#theme").addEventListener("click", toggleTheme);
$("#ask-help").addEventListener("click", KEYS["?"]);
addEventListener("click", ignoreSecondClick, true);
addEventListener("keydown", ignoreHeldKey, true);
addEventListener("keydown", onKey);
addEventListener("resize", () => main.clientWidth !== shown.width && redraw());
addEventListener("hashchange", redraw);
addEventListener("pagehide", () => {
  notePlace();
  remember("places", [...places].slice(-100));
});
poll();
