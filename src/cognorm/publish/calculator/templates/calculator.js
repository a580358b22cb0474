// Reads the fields, runs the program and shows the result, on every keystroke.

const packed = Uint8Array.from(atob(byId("data").textContent), (letter) => letter.charCodeAt(0));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
const data = await new Response(unpacked).json();

const SPEAK_AFTER_MS = 700;
const fields = all("input, select");
const threshold = byId("threshold");

const parser = cellParser(data.patterns, data.blankWords);
const entryOf = (id) => parser(byId(id).value, data.notations[id] ?? data.notations[""]);

// The percentage of Python's simulated healthy people who have this many low scores or more.
function baseRate({ tests, lows }) {
  const counts = new Uint16Array(data.simulated);
  for (const [name, test] of Object.entries(tests)) {
    const low = test.scored ? data.worstFirst[name].slice(0, test.simulated_lows) : [];
    for (const person of low) counts[person]++;
  }
  return (100 * counts.filter((count) => count >= lows).length) / data.simulated;
}

function findings(reading, sds) {
  if (reading.taken < 2) return [];
  const rate = reading.has_base_rate ? within(baseRate(reading), "rate", 1) : "";
  const sentences = reading.lows ? ["counts", rate ? "base_rate" : "no_base_rate"] : ["counts"];
  return sentences.map((key) => fill(data.sentences[key], { ...reading, rate, cut: `−${sds}` }));
}

function checkDetail(field, { blank, code, impossible }, needed) {
  if (impossible) showRefusal(field, true);
  else showRefusal(field, code || (blank && needed), code ? "This code means unknown." : "Needed.");
}

function update() {
  const [least, most] = data.thresholds;
  const typed = entryOf(threshold.id).value;
  const sds = least <= typed && typed <= most ? typed : Number(threshold.defaultValue);
  showRefusal(threshold, sds !== typed);
  document.body.style.setProperty("--cut", sds);

  const reading = run(data, (id) => (id === threshold.id ? { value: sds } : entryOf(id)));
  const shown = Object.values(reading.tests);
  const started = shown.some((test) => !test.flags.missing);
  for (const box of all("[data-covariate]")) {
    const field = box.querySelector("input, select");
    checkDetail(field, reading.covariates[box.dataset.covariate], started);
  }
  for (const row of all("[data-test]")) {
    const test = reading.tests[row.dataset.test];
    showRow(row, test, test.flags.missing);
    showRefusal(row.querySelector("input"), test.flags.invalid_score);
  }
  for (const row of all("[data-domain]")) {
    const composite = reading.domains[row.dataset.domain];
    showRow(row, composite, !composite.scored);
  }
  let timed = false;
  for (const row of all("[data-change]")) {
    const visit = reading.second.tests[row.dataset.change];
    showChange(row, visit);
    showRefusal(row.querySelector("input"), visit.later.flags.invalid_score);
    shown.push(visit.change);
    timed ||= !visit.later.flags.missing && visit.later.flags.missing_covariate;
  }
  if (reading.second) checkDetail(byId("years"), reading.second.interval, timed);
  const uncovered = data.coverage
    .filter((_, position) => reading.coverage[position])
    .map(({ field, sentence }) => fill(sentence, { value: textOf(byId(field).parentNode) }))
    .join(" ");
  if (byId("uncovered").textContent !== uncovered) byId("uncovered").textContent = uncovered;
  byId("findings").replaceChildren(...findings(reading, sds).map((text) => element("p", text)));
  showNotes(shown);
}

// Once typing pauses, a screen reader hears that field's result and not the whole table.
let pause;
function speakAbout(field) {
  clearTimeout(pause);
  pause = setTimeout(() => {
    const cells = all("tr:focus-within [data-name], tr:focus-within .label");
    const said = cells.filter(textOf).map((cell) => `${cell.dataset.name ?? ""} ${textOf(cell)}`);
    byId("spoken").textContent = byId(`${field.id}-error`)?.textContent || said.join(", ");
  }, SPEAK_AFTER_MS);
}

function clear() {
  for (const field of fields) if (field !== threshold) field.value = "";
  update();
}

document.addEventListener("input", ({ target }) => {
  update();
  speakAbout(target);
});
document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter" || !target.matches("input")) return;
  const following = fields.slice(fields.indexOf(target) + 1);
  following.find((field) => !field.closest(".reference, .threshold"))?.focus();
});
byId("clear").addEventListener("click", () => {
  clear();
  fields[0].focus();
});
byId("print").addEventListener("click", () => print());
byId("copy").addEventListener("click", ({ target }) => {
  target.textContent = byId("spoken").textContent = copyReport() ? "Copied" : "Not copied";
  setTimeout(() => (target.textContent = "Copy table"), 2000);
});
// Going back to the page must not bring back the last patient.
addEventListener("pagehide", clear);

update();
byId("not-started").remove();
