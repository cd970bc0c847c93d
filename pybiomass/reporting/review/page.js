// What the user does: corrections, filters, pages, keys and saving.

const PAGE_SIZE = 120;
const MOST_NAMES = 8; // in a notice
const NO_LABEL = "(none)";
const USUAL_REASONS = ["not an animal", "a fragment", "an empty skin", "several animals", "wrongly outlined"];
const byId = (id) => document.getElementById(id);
const alphabet = new Intl.Collator("en", { numeric: true });

// The list is made again only when a filter changes, so that a card stays in place while it is corrected.
const shown = { list: [], page: -1, cards: new Map(), selected: undefined, lastTaxon: "" };

// Corrections

function change(animal, correction) {
  correct(animal, correction);
  refresh(animal);
}

function toggleLeftOut(animal, run) {
  const value = isLeftOut(animal, run) ? "" : "yes";
  const place = { column: "exclude", run };
  change(animal, { ...place, value, reason: usualReason(animal, place, value, "left out on the review page") });
}

function relabel(animal, column, text) {
  const isGuess = column === TAXON && animal.isGuess;
  const value = text === labelBefore(animal, column) && !isGuess ? "" : text;
  if (column === TAXON && text) shown.lastTaxon = text;
  change(animal, { column, value, reason: usualReason(animal, { column }, value, "relabelled on the review page") });
  fillSuggestions();
}

/** A correction that is put back as the sheet has it gets the sheet's reason back too. */
function usualReason(animal, place, value, otherwise) {
  const inSheet = animal.inSheet.get(slotOf(place));
  return inSheet?.value === value ? inSheet.reason : otherwise;
}

function confirmTaxon(animal) {
  if (isGuessed(animal)) change(animal, { column: TAXON, value: animal.taxon, reason: "confirmed on the review page" });
}

function insist(animal) {
  change(animal, { column: "insist", value: "yes", reason: "weight checked on the review page" });
}

function giveReason(animal, correction, reason) {
  correct(animal, { ...correction, reason });
  drawStatus();
  fillSuggestions();
}

function undo() {
  const animal = undoChange();
  if (!animal) return;
  if (shown.list.includes(animal)) moveTo(shown.list.indexOf(animal));
  refresh(animal);
}

function save() {
  if (work.isOutdated) return;
  const address = URL.createObjectURL(new Blob([sheetText()], { type: "text/csv" }));
  element("a", { href: address, download: "corrections.csv" }).click();
  markSaved();
  drawStatus();
  byId("saved").hidden = false;
}

// Filters and pages

const SHOWS = {
  all: () => true,
  doubtful: (animal) => animal.doubts.length > 0,
  leftOut: (animal) => isLeftOut(animal),
  corrected: (animal) => correctionsOf(animal).length > 0,
  weighed: (animal) => "mass" in animal,
  guessed: isGuessed,
};
// For each filter, the values that an animal has.
const FACETS = {
  doubt: (animal) => animal.doubts.map(({ kind }) => kind),
  taxon: (animal) => [labelOf(animal, TAXON) || NO_LABEL],
  sample: (animal) => [labelOf(animal, "sample") || NO_LABEL],
  export: (animal) => [animal.export ?? NO_LABEL],
};
const ORDERS = {
  doubt: () => 0, // as they come
  largest: (first, second) => (second.size ?? 0) - (first.size ?? 0),
  smallest: (first, second) => (first.size ?? 0) - (second.size ?? 0),
  name: (first, second) => alphabet.compare(first.name, second.name),
};

function applyFilters() {
  const search = byId("search").value.trim().toLowerCase();
  const matches = (text) => text?.toLowerCase().includes(search);
  // Folders are left out, since they name the export and the taxon.
  const isFound = ({ name, views }) => matches(name) || views.some((view) => matches(fileName(view)));
  let list = data.animals.filter(SHOWS[byId("show").value]).filter(isFound);
  for (const [id, valuesOf] of Object.entries(FACETS)) {
    const wanted = byId(id).value;
    if (wanted) list = list.filter((animal) => valuesOf(animal).includes(wanted));
  }
  shown.list = list.sort(ORDERS[byId("order").value]);
  shown.page = -1;
  moveTo(0);
}

function fillFacet(id) {
  const counts = new Map();
  for (const value of data.animals.flatMap(FACETS[id])) counts.set(value, (counts.get(value) ?? 0) + 1);
  const menu = byId(id);
  const chosen = menu.value;
  if (chosen && !counts.has(chosen)) counts.set(chosen, 0);
  const values = [...counts.keys()].sort(alphabet.compare);
  menu.replaceChildren(menu.options[0], ...values.map((value) => new Option(`${value} (${counts.get(value)})`, value)));
  menu.value = chosen;
  menu.hidden = !chosen && counts.size < (id === "doubt" ? 1 : 2);
}

function fillSuggestions() {
  const fill = (id, texts) => {
    const distinct = [...new Set(texts)].filter(Boolean).sort(alphabet.compare);
    byId(id).replaceChildren(...distinct.map((value) => element("option", { value })));
  };
  fill("taxa", data.animals.flatMap((animal) => [animal.taxon, labelOf(animal, TAXON)]));
  fill("samples", data.animals.flatMap((animal) => [animal.sample, labelOf(animal, "sample")]));
  fill("reasons", [...USUAL_REASONS, ...data.animals.flatMap(correctionsOf).map(({ reason }) => reason)]);
  Object.keys(FACETS).forEach(fillFacet);
}

/** Select the animal at this place in the list, and turn to its page. */
function moveTo(place) {
  const index = Math.max(Math.min(place, shown.list.length - 1), 0);
  const page = Math.floor(index / PAGE_SIZE);
  if (page !== shown.page) drawPage(page);
  select(shown.list[index]);
  shown.cards.get(shown.selected)?.scrollIntoView({ block: "nearest" });
}

function moveBy(steps) {
  moveTo(shown.list.indexOf(shown.selected) + steps);
}

function turnPage(steps) {
  const start = (shown.page + steps) * PAGE_SIZE;
  if (start >= 0 && start < shown.list.length) moveTo(start);
}

function cardsAcross() {
  return getComputedStyle(byId("cards")).gridTemplateColumns.split(" ").length;
}

// Drawing

function drawPage(page) {
  const start = page * PAGE_SIZE;
  const end = Math.min(start + PAGE_SIZE, shown.list.length);
  const [first, last, all] = [start + 1, end, shown.list.length].map((number) => number.toLocaleString("en"));
  shown.page = page;
  shown.selected = undefined;
  shown.cards = new Map(shown.list.slice(start, end).map((animal) => [animal, card(animal)]));
  byId("cards").replaceChildren(...shown.cards.values());
  byId("details").replaceChildren();
  byId("range").textContent = end ? `${first}–${last} of ${all}` : "No animal matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = end === shown.list.length;
}

function select(animal) {
  if (animal === shown.selected) return;
  if (byId("details").contains(document.activeElement)) document.activeElement.blur(); // which keeps what was typed
  shown.cards.get(shown.selected)?.classList.remove("selected");
  shown.cards.get(animal).classList.add("selected");
  shown.selected = animal;
  byId("details").replaceChildren(...details(animal));
}

function refresh(animal) {
  if (shown.cards.has(animal)) updateCard(shown.cards.get(animal), animal);
  if (animal === shown.selected) byId("details").replaceChildren(...details(animal));
  drawStatus();
}

function refreshAll() {
  for (const [animal, made] of shown.cards) updateCard(made, animal);
  refresh(shown.selected);
  fillSuggestions();
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function countUnsaved() {
  return allChanges().filter(({ isSaved }) => !isSaved).length;
}

function drawStatus() {
  const nUnsaved = countUnsaved();
  const nLeftOut = data.animals.filter((animal) => isLeftOut(animal)).length;
  const unsaved = nUnsaved ? `${counted(nUnsaved, "change")} not saved` : "nothing to save";
  byId("status").textContent = `${counted(data.animals.length, "animal")}, ${nLeftOut} left out, ${unsaved}`;
  if (nUnsaved) byId("saved").hidden = true;
  byId("undo").disabled = !work.history.length;
  byId("save").disabled = work.isOutdated;
  byId("outdated").hidden = !work.isOutdated;
  byId("cards").inert = work.isOutdated;
  byId("details").inert = work.isOutdated;
  byId("no-storage").hidden = work.canKeep;

  const names = [...new Set(work.held.map((held) => animalsByKey.get(held.animal).name))];
  const some = names.slice(0, MOST_NAMES).join(", ") + (names.length > MOST_NAMES ? " and others" : "");
  byId("held").hidden = !names.length;
  byId("held").firstElementChild.textContent =
    `The last run's sheet lacks changes that you made here earlier, to ${some}. They are not applied.`;
}

function drawUnmatched() {
  const rows = data.sheet.rows.filter(({ problem }) => problem);
  const box = byId("unmatched");
  box.hidden = !rows.length;
  box.querySelector("summary").textContent = `${counted(rows.length, "row")} not applied, and kept in the sheet`;
  box.querySelector("ul").append(...rows.map(({ cells, problem }) => element("li", {}, `${cells.specimen}: ${problem}`)));
}

// Keys

const PAGE_KEYS = {
  arrowright: () => moveBy(1),
  arrowleft: () => moveBy(-1),
  arrowdown: () => moveBy(cardsAcross()),
  arrowup: () => moveBy(-cardsAcross()),
  n: () => turnPage(1),
  p: () => turnPage(-1),
  o: () => byId("outlines").click(),
  u: undo,
  s: save,
  "/": () => byId("search").focus(),
};
const ANIMAL_KEYS = {
  x: (animal) => toggleLeftOut(animal),
  t: (animal) => shown.cards.get(animal).querySelector("input").focus(),
  a: (animal) => shown.lastTaxon && relabel(animal, TAXON, shown.lastTaxon),
  c: confirmTaxon,
  r: () => [...byId("details").querySelectorAll(".reason")].at(-1)?.focus(),
};

function onKey(event) {
  const key = event.key?.toLowerCase(); // choosing a suggestion sends an event with no key
  if (event.target === byId("search") && (key === "enter" || key === "escape")) event.target.blur();
  const isTyping = event.target.matches("input:not([type=checkbox]), select");
  if (isTyping || work.isOutdated || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = PAGE_KEYS[key] ?? (shown.selected && ANIMAL_KEYS[key]);
  if (!action) return;
  event.preventDefault();
  action(shown.selected);
}

// The start

function onFilter({ target }) {
  if (target === byId("outlines")) {
    document.body.classList.toggle("no-outlines", !target.checked);
  } else {
    applyFilters();
  }
}

function onHeld(areWanted) {
  settleHeld(areWanted);
  refreshAll();
}

byId("sheet-path").textContent = data.sheetPath;
byId("save").onclick = save;
byId("undo").onclick = undo;
byId("restore").onclick = () => onHeld(true);
byId("discard").onclick = () => onHeld(false);
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
byId("filters").oninput = onFilter;
byId("filters").onchange = ({ target }) => target.matches("select") && target.blur(); // so that the keys work again
byId("filters").onsubmit = (event) => event.preventDefault();
document.addEventListener("keydown", onKey);
window.addEventListener("storage", ({ key }) => {
  if (key !== STORAGE_KEY) return;
  followOtherTab();
  refreshAll();
});
window.addEventListener("beforeunload", (event) => {
  document.activeElement?.blur();
  if (!work.canKeep && countUnsaved()) event.preventDefault();
});

loadWork();
keepWork();
fillSuggestions();
applyFilters();
drawStatus();
drawUnmatched();
