// The corrections: those of the sheet that the run used, and over them the changes that are made on this page.
//
// A correction is {column, run, frame, value, reason}, and an animal has at most one for each column, run and frame:
// its slot. A change is a correction with an `animal`. One whose value is "" takes the sheet's correction back.

const data = JSON.parse(document.getElementById("data").textContent);
const [TAXON] = data.taxonColumns;
const PAGE_COLUMNS = ["exclude", TAXON, "sample", "insist"];

// An animal's key must outlast the run, though its name and its export's label may change when an export is added.
const animalsByKey = new Map();
const animalsByName = new Map();
for (const animal of data.animals) {
  animal.key = JSON.stringify([animal.specimen, animal.fingerprint || animal.export]);
  animal.inSheet = new Map();
  animal.changes = new Map();
  animalsByName.set(animal.name, animal);
}
const uses = new Map();
for (const animal of data.animals) uses.set(animal.key, (uses.get(animal.key) ?? 0) + 1);
for (const animal of data.animals) {
  if (uses.get(animal.key) > 1) animal.key += animal.name;
  animalsByKey.set(animal.key, animal);
}

function slotOf({ column, run, frame }) {
  return JSON.stringify([data.taxonColumns.includes(column) ? TAXON : column, run ?? "", frame ?? ""]);
}

function animalOfRow(row) {
  return row.problem ? undefined : animalsByName.get(row.animal);
}

function filledColumns(cells) {
  return data.sheet.changes.filter((column) => cells[column]);
}

for (const row of data.sheet.rows) {
  for (const column of filledColumns(row.cells)) {
    const { run, frame, cells } = row;
    const correction = { column, run, frame, value: cells[column], reason: cells.reason ?? "" };
    animalOfRow(row)?.inSheet.set(slotOf(correction), correction);
  }
}

/** The animal's corrections as they stand, with the latest last. */
function correctionsOf(animal) {
  const unchanged = [...animal.inSheet.values()].filter((correction) => !animal.changes.has(slotOf(correction)));
  return [...unchanged, ...animal.changes.values()].filter((correction) => correction.value);
}

function valueOf(animal, place) {
  const slot = slotOf(place);
  return (animal.changes.get(slot) ?? animal.inSheet.get(slot))?.value ?? "";
}

function isLeftOut(animal, run) {
  return valueOf(animal, { column: "exclude", run }) === "yes";
}

/** The taxon or the sample without any correction. Where the sheet corrects it, only the next run can tell. */
function labelBefore(animal, column) {
  if (animal.inSheet.has(slotOf({ column }))) return "";
  return (column === TAXON ? animal.taxon : animal.sample) ?? "";
}

function labelOf(animal, column) {
  return valueOf(animal, { column }) || labelBefore(animal, column);
}

function isInSheet(animal, correction) {
  const inSheet = animal.inSheet.get(slotOf(correction));
  if (!correction.value) return !inSheet;
  return inSheet?.value === correction.value && inSheet.reason === correction.reason;
}

// The sheet to save

/** The sheet's own rows keep their order, less what has been changed. Each change follows on a row of its own. */
function sheetRows() {
  const rows = [];
  for (const row of data.sheet.rows) {
    const cells = { ...row.cells };
    const changes = animalOfRow(row)?.changes;
    const replaced = filledColumns(cells).filter((column) => changes?.has(slotOf({ ...row, column })));
    for (const column of replaced) delete cells[column];
    if (!replaced.length || filledColumns(cells).length) rows.push(cells);
  }
  for (const { specimen, export: label, fingerprint, changes } of data.animals) {
    for (const { column, run, frame, value, reason } of changes.values()) {
      if (value) rows.push({ specimen, export: label, run, frame, [column]: value, reason, fingerprint });
    }
  }
  return rows;
}

function sheetText() {
  const { targets, changes, others } = data.sheet;
  const columns = [...new Set([...targets, ...PAGE_COLUMNS, ...changes, "reason", ...others, "fingerprint"])];
  const rows = sheetRows().map((cells) => columns.map((column) => (Object.hasOwn(cells, column) ? cells[column] : "")));
  const lines = [columns, ...rows].map((cells) => cells.map(csvCell).join(",") + "\r\n");
  return "\uFEFF" + lines.join(""); // without that mark, Excel does not take it for UTF-8
}

const FORMULA = new RegExp(`^${data.formulaStart}`);

/** An apostrophe keeps a spreadsheet from running the text. pybiomass removes it again. */
function csvCell(text) {
  if (!text) return "";
  const guarded = FORMULA.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}
