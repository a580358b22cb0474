// Reads the fields, runs the program and shows the result, on every keystroke.

const packed = Uint8Array.from(atob(byId("data").textContent), (letter) => letter.charCodeAt(0));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
const data = await new Response(unpacked).json();

const SPEAK_AFTER_MS = 700;
const fields = () => all("input, select");
const threshold = byId("threshold");

const parser = cellParser(data.patterns, data.blankWords);

// A date goes to the program as a number such as 20150820.
function entryOf(id) {
  const { type, value } = byId(id);
  const text = type === "date" ? value.replaceAll("-", "") : value;
  return parser(text, data.notations[id] ?? data.notations[""]);
}

// The percentage of Python's simulated healthy people who have this many low scores or more.
function baseRate(filled) {
  const lows = filled(data.outputs.lows);
  const counts = new Uint16Array(data.simulated);
  for (const [name, test] of Object.entries(data.outputs.tests)) {
    if (!("simulated_lows" in test && filled(test.scored))) continue;
    for (const person of data.worstFirst[name].slice(0, filled(test.simulated_lows))) counts[person]++;
  }
  return (100 * counts.filter((count) => count >= lows).length) / data.simulated;
}

// The program asks for the base rate last, once it has counted the low scores.
function read(sds) {
  return run(data, (id, filled) => {
    if (id === "threshold") return { value: sds };
    return id === "base-rate" ? { value: baseRate(filled) } : entryOf(id);
  });
}

function checkDetail(field, { blank, code, impossible }, needed) {
  if (impossible) showRefusal(field, true);
  else if (code) showRefusal(field, true, data.words.field_coded);
  else showRefusal(field, blank && needed, data.words.field_needed);
}

// A computed score shows in its empty field, which is not to blame for a faulty part.
function checkScore(row, { cells }, impossible, inconsistent) {
  const field = row.querySelector("input");
  field.placeholder = written(cells.computed);
  if (inconsistent) showRefusal(field, field.value, data.words.field_inconsistent);
  else showRefusal(field, impossible && field.value);
}

function update() {
  const [min, max] = data.thresholds;
  const typed = entryOf(threshold.id).value;
  const sds = min <= typed && typed <= max ? typed : Number(threshold.defaultValue.replace(",", "."));
  showRefusal(threshold, sds !== typed);
  document.body.style.setProperty("--cut", sds);

  const reading = read(sds);
  const shown = Object.values(reading.tests);
  for (const box of all("[data-covariate]")) {
    const field = box.querySelector("input, select");
    const state = reading.covariates[box.dataset.covariate];
    checkDetail(field, state, state.needed);
  }
  if (reading.dates) {
    showRefusal(byId("tested"), reading.dates.wrong);
    if (reading.dates.wrong) showRefusal(byId(data.fields.age), false);
    byId("dated-age").textContent = written(reading.dates.text);
  }
  for (const row of all("[data-part]")) {
    const part = reading.parts[row.dataset.part];
    row.classList.toggle("empty", !!part.blank && !part.computed);
    checkScore(row, part, part.impossible, part.inconsistent);
  }
  for (const row of all("[data-test]")) {
    const test = reading.tests[row.dataset.test];
    showRow(row, test, test.flags.missing);
    checkScore(row, test, test.flags.invalid_score, test.flags.inconsistent);
  }
  for (const row of all("[data-domain]")) {
    const composite = reading.domains[row.dataset.domain];
    showRow(row, composite, !composite.scored);
  }
  let needsInterval = false;
  for (const row of all("[data-change]")) {
    const visit = reading.second.tests[row.dataset.change];
    showRow(row, visit.change, visit.later.flags.missing);
    showRefusal(row.querySelector("input"), visit.later.flags.invalid_score);
    shown.push(visit.change);
    needsInterval ||= !visit.later.flags.missing && visit.later.flags.missing_covariate;
  }
  if (reading.second) checkDetail(byId("years"), reading.second.interval, needsInterval);
  const uncovered = reading.coverage.map((note) => written(note.text)).filter(Boolean).join(" ");
  if (byId("uncovered").textContent !== uncovered) byId("uncovered").textContent = uncovered;
  const findings = reading.findings.map(written).filter(Boolean);
  byId("findings").replaceChildren(...findings.map((text) => element("p", text)));
  showNotes(shown);
  byId("running").textContent = [patientDetails(), details(".threshold")].filter(Boolean).join("; ");
}

// Once typing pauses, a screen reader hears that field's result and not the whole table.
let pause;
function speakAbout(field) {
  clearTimeout(pause);
  pause = setTimeout(() => {
    const cells = all("tr:focus-within :is([data-name], .label, .flag)");
    const said = cells.filter(textOf).map((cell) => `${cell.dataset.name ?? ""} ${textOf(cell)}`);
    byId("spoken").textContent = byId(`${field.id}-error`)?.textContent || said.join(", ");
  }, SPEAK_AFTER_MS);
}

// Fresh fields take the old ones' place, as Undo and Redo would bring back what was typed in those.
function clear() {
  for (const field of fields().filter((field) => field !== threshold)) {
    field.replaceWith(Object.assign(field.cloneNode(true), { value: "" }));
  }
  clearTimeout(pause);
  byId("spoken").textContent = "";
  update();
}

document.addEventListener("input", ({ target }) => {
  update();
  speakAbout(target);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input, select")) return;
  event.preventDefault(); // a list would open
  const following = fields().slice(fields().indexOf(event.target) + 1);
  const next = following.find((field) => !field.closest(".date, .reference, .threshold"));
  next?.focus();
  (next ?? event.target).select?.();
});
byId("clear").addEventListener("click", () => {
  clear();
  fields()[0].focus();
});
byId("print").addEventListener("click", () => print());
byId("copy").addEventListener("click", ({ target }) => {
  let outcome = data.words.button_nothing_to_copy;
  if (document.querySelector("tbody tr:not(.empty, .domain)")) {
    outcome = copyReport() ? data.words.button_copied : data.words.button_not_copied;
  }
  target.textContent = byId("spoken").textContent = outcome;
  setTimeout(() => (target.textContent = data.words.button_copy), 2000);
});
// Going back to the page must not bring back the last patient.
addEventListener("pagehide", clear);

update();
byId("not-started").remove();
