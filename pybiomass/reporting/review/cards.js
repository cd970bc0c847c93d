// An animal's card, and the panel beside the cards. All text goes in as text, and never as HTML.

const SVG = "http://www.w3.org/2000/svg";
const numbers = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function button(text, onclick) {
  return element("button", { type: "button", onclick }, text);
}

/** A field that calls `commit` with its new text on Enter, or when it is left. Escape puts the old text back. */
function field(properties, list, commit) {
  const input = element("input", { ...properties, ariaLabel: properties.placeholder, spellcheck: false });
  input.setAttribute("list", list);
  let text = input.value;
  const finish = () => {
    if (input.value.trim() === text) return;
    text = input.value.trim();
    commit(text);
  };
  input.showText = (newText) => {
    text = newText;
    input.value = newText;
  };
  input.onfocus = () => input.select();
  input.onblur = finish;
  input.onchange = finish;
  input.onkeydown = (event) => {
    if (event.key === "Escape") input.value = text;
    if (event.key === "Escape" || (event.key === "Enter" && !event.isComposing)) input.blur();
  };
  return input;
}

function picture(animal, view) {
  if (!view?.webp) return undefined;
  const image = element("img", { src: `data:image/webp;base64,${view.webp}`, alt: `A frame of ${animal.name}` });
  const square = document.createElementNS(SVG, "svg");
  square.setAttribute("viewBox", `0 0 ${data.outlineSteps} ${data.outlineSteps}`);
  square.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", view.outline);
  return element("div", { className: "picture" }, image, square);
}

function fileName({ path }) {
  return path?.split(/[\\/]/).at(-1);
}

function facts(animal) {
  const parts = [];
  if ("size" in animal) parts.push(`${numbers.format(animal.size)} ${data.sizeUnit}`);
  if ("mass" in animal) parts.push(`weighed ${numbers.format(animal.mass)} ${data.massUnit}`);
  else if ("estimate" in animal) parts.push(`about ${numbers.format(animal.estimate)} ${data.massUnit}`);
  parts.push(labelOf(animal, "sample"));
  return parts.filter(Boolean).join(" · ");
}

function inWords({ column, run, frame, value }) {
  const part = frame ? `frame ${frame}` : run ? `run ${run}` : "";
  if (column === "exclude") return `${part} ${value === "yes" ? "left out" : "kept"}`.trim();
  if (column === "insist") return value === "yes" ? "weight checked" : "weight not insisted on";
  return `${column}: ${value}`;
}

function isGuessed(animal) {
  return animal.isGuess && !valueOf(animal, { column: TAXON });
}

// Cards

function card(animal) {
  const [view] = animal.views;
  const taxon = { className: "taxon", placeholder: "Taxon", value: labelOf(animal, TAXON) };
  const made = element(
    "article",
    { className: "card", onpointerdown: () => select(animal) },
    picture(animal, view),
    element("div", { className: "controls" }, element("h3", {}, animal.name), button("", () => toggleLeftOut(animal))),
    field(taxon, "taxa", (text) => relabel(animal, TAXON, text)),
    element("p", { className: "small facts" }),
    view?.path && element("p", { className: "small file", title: view.path }, fileName(view)),
    element("div", { className: "tags" }),
  );
  made.dataset.specimen = animal.name;
  updateCard(made, animal);
  return made;
}

/** The card itself stays, so that a click which ends one change still reaches its target. */
function updateCard(made, animal) {
  const doubts = animal.doubts.map(({ kind, text }) => element("span", { className: "tag", title: kind }, text));
  const done = correctionsOf(animal).map((each) => element("span", { className: "tag done" }, inWords(each)));
  made.classList.toggle("left-out", isLeftOut(animal));
  made.querySelector(".tags").replaceChildren(...doubts, ...done);
  made.querySelector(".facts").textContent = facts(animal);
  made.querySelector("button").textContent = isLeftOut(animal) ? "Take back" : "Leave out";
  made.querySelector("input").showText(labelOf(animal, TAXON));
  made.querySelector("input").classList.toggle("guess", isGuessed(animal));
}

// The panel

function details(animal) {
  const sample = { className: "sample", placeholder: "Sample", value: labelOf(animal, "sample") };
  const sampleField = field(sample, "samples", (text) => relabel(animal, "sample", text));
  const hasOddMass = animal.doubts.some(({ kind }) => kind === data.oddMass);
  const mayInsist = hasOddMass && valueOf(animal, { column: "insist" }) !== "yes";
  return [
    element("h2", {}, animal.name),
    element("p", {}, [labelOf(animal, TAXON), facts(animal)].filter(Boolean).join(" · ")),
    ...correctionsOf(animal).map((correction) => correctionBox(animal, correction)),
    element("div", { className: "views" }, ...animal.views.map((view) => viewBox(animal, view))),
    ...animal.doubts.map(doubtLine),
    mayInsist && button("I have checked the weight: use it", () => insist(animal)),
    isGuessed(animal) && button(`Confirm the classifier's ${animal.taxon}`, () => confirmTaxon(animal)),
    element("label", { className: "controls" }, "Sample", sampleField),
  ].filter(Boolean);
}

function doubtLine({ kind, text, meaning }) {
  return element("p", {}, element("span", { className: "tag" }, kind), ` ${meaning ?? text}`);
}

function viewBox(animal, view) {
  const { run, camera, path } = view;
  const isOut = isLeftOut(animal, run);
  const track = [animal.export, `run ${run}`, camera && `camera ${camera}`].filter(Boolean).join(", ");
  const hasOtherRuns = animal.views.some((other) => other.run !== run);
  return element(
    "figure",
    { className: isOut ? "left-out" : "" },
    picture(animal, view),
    hasOtherRuns && button(isOut ? "Take this run back" : "Leave out this run", () => toggleLeftOut(animal, run)),
    element("figcaption", { className: "small" }, track, element("br"), path ?? "No image"),
  );
}

function correctionBox(animal, correction) {
  const reason = { className: "reason", placeholder: "Reason", value: correction.reason };
  return element(
    "div",
    { className: "correction" },
    element("strong", {}, inWords(correction)),
    element(
      "div",
      { className: "controls" },
      field(reason, "reasons", (text) => giveReason(animal, correction, text)),
      button("Remove", () => change(animal, { ...correction, value: "" })),
    ),
  );
}
