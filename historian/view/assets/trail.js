// One thread as a railway line. Dead ends are sidings above it, options that lost hang below,
// and it ends at what stands now. The browser lays the words out; the lines are then drawn to fit.

const UPRIGHT_BELOW = 760;
const END_WIDTH = 400;
const STEP_WIDTH = 205;
const MOST_TWIGS = 4;

// All are measured before any is drawn, so that the page is laid out once.
const trailSizes = new ResizeObserver((changes) => {
  for (const [node, tracks] of changes.map(({ target }) => [target, tracksOf(target)])) {
    replace($(".tracks", node), tracks.map(([kind, d]) => svg("path", { class: kind, d })));
  }
});

function layTracks() {
  trailSizes.disconnect();
  $$(".trail").forEach((node) => trailSizes.observe(node));
}

function trail(cards, width, here = "") {
  const upright = width < UPRIGHT_BELOW;
  const last = cards.at(-1);
  const perLeg = upright ? Infinity : Math.max(1, Math.floor((width - END_WIDTH) / STEP_WIDTH));
  const steps = cards.map((card) => step(card, card === last, here));
  const legs = [];
  while (steps.length > perLeg) legs.push(steps.splice(0, Math.min(perLeg + 1, steps.length - 1)));
  const question = cards.find((card) => card.question)?.question;
  // With nothing beside the way, the way is short.
  const direct = cards.length === 1 && !question && !$("li, .passed", steps[0]);
  const node = h(
    `section.trail${upright ? ".upright" : ".level"}${direct ? ".direct" : ""}`,
    svg("svg", { class: "tracks", "aria-hidden": true }),
    h("header", h("span.origin"), question && h("h3", question), h("time", day(cards[0].when))),
    legs.map((each) => h("div.leg", each)),
    h("div.leg.final", steps, terminus(last, here)),
  );
  node.style.setProperty("--steps", steps.length);
  return node;
}

function stopLabel(card, kind, here) {
  return h(
    `a.stop.is-${kind}`,
    { href: entryAddress(card.ref), "data-stop": card.ref, "aria-current": card.ref === here },
    h("small", h("b", kind === "stands" ? "Stands now" : KINDS[kind]), card.id, card.place.kind === "pending" && " · pending", card.elsewhere && ` · ${card.elsewhere}`),
    h("strong", withCode(card.title)),
    card.reason && h("span.reason", { title: card.reason }, withCode(card.reason)),
    teammate(card),
  );
}

function step(card, isLast, here) {
  const kind = isLast || card.status !== "ACTIVE" || card.mark ? kindOf(card) : "replaced";
  const passed = kind === "dead" || !isLast;
  const twigs = [...card.options.map((each) => ["option", each]), ...card.lost.map((each) => ["lost", each])];
  const shown = twigs.length > MOST_TWIGS + 1 ? twigs.slice(0, MOST_TWIGS) : twigs;
  const twig = ([type, { name, reason }]) =>
    h(`li.${type}`, pin(type), h("p", { title: reason || null }, h(type === "lost" ? "s" : "b", withCode(name)), reason && withCode(` · ${reason}`)));
  return h(
    "div.step",
    h("ul.twigs", shown.map(twig), shown !== twigs && h("li.lost", pin("lost"), h("p", `and ${twigs.length - shown.length} more`))),
    passed && h(`div.passed${kind === "dead" ? ".siding" : ""}`, pin(kind), stopLabel(card, kind, here)),
    h("span.rail"),
  );
}

function terminus(card, here) {
  if (card.status !== "BACKTRACKED") {
    const kind = kindOf(card);
    const waiting = kind === "open" && card.waiting && { reason: `Waiting on: ${card.waiting}` };
    return h("div.end", { "data-kind": kind }, pin(kind), stopLabel({ ...card, ...waiting }, kind, here));
  }
  const kind = card.instead ? "stands" : "retired";
  const told = card.instead ? [h("small", h("b", "Instead")), h("strong", card.instead)] : h("span.reason", "Nothing is recorded in its place.");
  return h("div.end", { "data-kind": kind }, pin(kind), h(`div.stop.is-${kind}`, told));
}

// Each track is its class and its path. Thin ones come first, so that the main line covers their roots.
function tracksOf(node) {
  const frame = node.getBoundingClientRect();
  const box = (element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    const [x, y] = [left - frame.left, top - frame.top];
    return { left: x, right: x + width, bottom: y + height, x: x + width / 2, y: y + height / 2 };
  };
  return (node.matches(".upright") ? uprightTracks : levelTracks)(node, box);
}

const twigKind = (each) => (each.matches(".option") ? "twig open" : "twig");

function levelTracks(node, box) {
  const R = 18;
  const origin = box($(".origin", node));
  const end = box($(".end > .pin", node));
  const branches = [];
  let main = `M${origin.x} ${origin.y}`;
  let fork;
  for (const leg of $$(".leg", node)) {
    const { y } = box($(".rail", leg));
    const { left, right, bottom } = box(leg);
    const x = leg.previousElementSibling.matches("header") ? origin.x : left - R;
    main += `V${y - R}q0 ${R} ${R} ${R}`;
    fork = x + R;
    for (const each of $$(".step", leg)) {
      const start = box(each).left;
      for (const twig of $$(".twigs .pin", each)) {
        const to = box(twig);
        branches.push([twigKind(twig), `M${start - 8} ${y}q14 0 14 14V${to.y - 12}q0 12 12 12H${to.left}`]);
      }
      const passed = $(".passed > .pin", each);
      if (!passed) continue;
      const to = box(passed);
      fork = to.x;
      if (!$(".siding", each)) continue;
      fork = box(each).right - 8;
      branches.push(["back", `M${to.x} ${to.y}C${to.x + 30} ${to.y} ${fork - 26} ${y} ${fork} ${y}`]);
      branches.push(["siding", `M${start - 8} ${y}C${start + 22} ${y} ${start + 14} ${to.y} ${start + 44} ${to.y}H${to.x}`]);
    }
    main += leg.matches(".final")
      ? `H${fork}`
      : `H${right - R}q${R} 0 ${R} ${R}V${bottom - R}q0 ${R} ${-R} ${R}H${left}q${-R} 0 ${-R} ${R}`;
  }
  return [...branches, [`last ${$(".end", node).dataset.kind}`, `M${fork} ${end.y}H${end.x}`], ["main", main]];
}

function uprightTracks(node, box) {
  const { x, y } = box($(".origin", node));
  const end = box($(".end > .pin", node));
  const spur = (to) => `M${x} ${to.y - 26}C${x} ${to.y - 8} ${x + 8} ${to.y} ${to.left} ${to.y}`;
  const fork = Math.max(y, ...$$(".passed > .pin", node).map((each) => box(each).y));
  return [
    ...$$(".twigs .pin", node).map((each) => [twigKind(each), spur(box(each))]),
    ...$$(".siding > .pin", node).map((each) => ["siding", spur(box(each))]),
    [`last ${$(".end", node).dataset.kind}`, `M${x} ${fork}V${end.y}`],
    ["main", `M${x} ${y}V${fork}`],
  ];
}
