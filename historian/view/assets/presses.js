// One press gives one verdict. After it, another entry has moved under the pointer and has the focus.

let clickedVerdict = false;
let heldKey = "";

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

function ignoreSecondClick(event) {
  if (event.detail < 2) clickedVerdict = Boolean(event.target.closest(".verdicts button, .undo"));
  else if (clickedVerdict) swallow(event);
}

// A held key would also type itself into the form that it has opened.
function ignoreHeldKey(event) {
  const { key, target } = event;
  if (event.repeat) return key === heldKey && swallow(event);
  const acts = key === "Enter" ? !target.matches("textarea") || event.ctrlKey || event.metaKey : /^[ycdu]$/.test(key) && !target.matches("input, textarea");
  heldKey = acts ? key : "";
}
