// Reads the fields, runs the program and shows the result, on every keystroke.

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

// A computed score shows in its empty field, which is not to blame for a faulty part.
function checkScore(row, { cells }, impossible, inconsistent) {
  const field = row.querySelector("input");
  field.placeholder = written(cells.computed);
  if (inconsistent) showRefusal(field, field.value, data.words.field_inconsistent);
  else showRefusal(field, impossible && field.value);
}

function update() {
  const reading = read(checkThreshold());
  const shown = Object.values(reading.tests);
  for (const box of all("[data-covariate]")) {
    const field = box.querySelector("input, select");
    const state = reading.covariates[box.dataset.covariate];
    checkDetail(field, state, state.needed);
  }
  if (reading.dates) checkDates(reading.dates);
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

document.addEventListener("input", ({ target }) => {
  update();
  speakAbout(target);
});
byId("copy").addEventListener("click", ({ target }) => {
  const hasScores = document.querySelector("tbody tr:not(.empty, .domain)");
  copyWith(target, hasScores && (() => copyReport(report())));
});

start();
