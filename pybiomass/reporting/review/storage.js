// The changes are kept in the browser, so that they survive a reload.
//
// Each records the version of the page that it was `madeOn`, the value that the sheet had `before` it, and whether it
// `isSaved`. After another run, a change that the new sheet has is dropped. One that was never saved carries on, if the
// sheet says what it said before. Any other is held: it has no effect unless the user asks for it again.

// Some browsers give all local files one store.
const STORAGE_KEY = `pybiomass review 1 ${data.project} ${location.pathname}`;
const work = { held: [], ofAbsent: [], isOutdated: false, canKeep: true, history: [] };

function allChanges() {
  return data.animals.flatMap((animal) => [...animal.changes.values()]);
}

function sheetValue(animal, correction) {
  return animal.inSheet.get(slotOf(correction))?.value ?? "";
}

function readStored() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? {};
  } catch {
    work.canKeep = false;
    return {};
  }
}

function loadWork() {
  const { changes = [], held = [] } = readStored();
  for (const animal of data.animals) animal.changes.clear();
  work.held = [];
  // An export may be missing from one run only, and the work on its animals waits for it.
  work.ofAbsent = changes.filter((change) => !change.isSaved && !animalsByKey.has(change.animal));
  for (const change of [...held, ...changes]) {
    const animal = animalsByKey.get(change.animal);
    const isCurrent = change.madeOn === data.written;
    if (!animal || (!isCurrent && isInSheet(animal, change))) continue;
    const carriesOn = !change.isSaved && change.before === sheetValue(animal, change);
    if (!held.includes(change) && (isCurrent || carriesOn)) {
      animal.changes.set(slotOf(change), { ...change, madeOn: data.written });
    } else {
      work.held.push(change);
    }
  }
}

function keepWork() {
  if (work.isOutdated) return;
  try {
    const changes = [...allChanges(), ...work.ofAbsent];
    localStorage.setItem(STORAGE_KEY, JSON.stringify({ written: data.written, changes, held: work.held }));
  } catch {
    work.canKeep = false;
  }
}

/** Another tab has this page open too, perhaps as a later run wrote it. */
function followOtherTab() {
  work.isOutdated ||= readStored().written > data.written;
  work.history = [];
  if (!work.isOutdated) loadWork();
}

/** A correction that only undoes a change is kept too if that was saved, since the saved sheet is then out of date. */
function putChange(animal, { column, run, frame, value, reason = "" }) {
  const change = { column, run, frame, value, reason, animal: animal.key, madeOn: data.written, isSaved: false };
  const slot = slotOf(change);
  const earlier = animal.changes.get(slot);
  change.before = sheetValue(animal, change);
  change.followsSaved = Boolean(earlier?.isSaved || earlier?.followsSaved);
  animal.changes.delete(slot);
  if (change.followsSaved || !isInSheet(animal, change)) animal.changes.set(slot, change);
}

function correct(animal, correction) {
  const slot = slotOf(correction);
  const earlier = animal.changes.get(slot) ?? animal.inSheet.get(slot) ?? { ...correction, value: "" };
  work.history.push({ animal, earlier });
  putChange(animal, correction);
  keepWork();
}

/** Undo the last change, and return its animal. */
function undoChange() {
  const last = work.history.pop();
  if (!last) return undefined;
  putChange(last.animal, last.earlier);
  keepWork();
  return last.animal;
}

function settleHeld(areWanted) {
  if (areWanted) {
    for (const change of work.held) {
      const animal = animalsByKey.get(change.animal);
      if (!animal.changes.has(slotOf(change))) putChange(animal, change);
    }
  }
  work.held = [];
  keepWork();
}

function markSaved() {
  for (const change of allChanges()) change.isSaved = true;
  keepWork();
}
