// Text from the results reaches the page only as text nodes.
const byId = (id) => document.getElementById(id);
const { title, names, platforms } = JSON.parse(byId("data").textContent);
const lowerNames = names.map((name) => name.toLowerCase());
const STATES = { p: "passed", r: "retried", s: "skipped", f: "failed", k: "known", "-": "" };
const VERDICTS = { already_failing: "known", flaky: "flaky" };
const SEVERITY = { f: 3, k: 2, r: 1 };
let view = "tests";
let chosen;
let columns = platforms;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function duration(milliseconds) {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 120000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${(milliseconds / 60000).toFixed(1)} min`;
}

function result(platform, row) {
  const state = platform.states[row];
  const verdict = platform.failures[row]?.[0].advice?.verdict;
  const label = state === "k" ? VERDICTS[verdict] : STATES[state];
  const time = "s-".includes(state) ? "" : element("small", "", duration(platform.times[row]));
  return element("span", state, label, time);
}

function card(platform) {
  const count = (states) => [...platform.states].filter((state) => states.includes(state)).length;
  const totals = [["f", "f", "failed"], ["k", "k", "known on main"], ["p", "pr", "passed"], ["s", "s", "skipped"]]
    .map(([className, states, label]) => [className, count(states), label])
    .filter(([, total]) => total > 0)
    .map(([className, total, label]) => element("span", className, `${total.toLocaleString("en")} ${label}`));
  const state = count("f") || platform.problems.length ? "f" : count("k") ? "k" : "p";
  return element(
    "section",
    `card ${state}`,
    element("h2", "", platform.name, element("small", "", platform.commit?.slice(0, 10) ?? "")),
    element("div", "", ...totals),
    ...platform.problems.map((problem) => element("p", "", element("span", "f", "Incomplete: "), problem)),
    ...platform.notes.map((note) => element("p", "", note)),
  );
}

function cells(first, others) {
  const row = element("div", "row", first, ...others);
  row.role = "row";
  for (const cell of row.children) cell.role = "cell";
  return row;
}

const table = new Table((row) => {
  const line = cells(element("span", "", names[row]), columns.map((platform) => result(platform, row)));
  line.title = names[row];
  line.ariaSelected = row === chosen;
  line.onclick = () => choose(row);
  return line;
});

function logElement(log) {
  const classOf = (line) => (/\berror\b|Assertion|FAILED|panicked/.test(line) ? "f" : /^# (RUN|executed|note|\.-|`-)/.test(line) ? "s" : "");
  const block = element("pre", "");
  for (const line of log.trimEnd().split("\n")) block.append(element("span", classOf(line), `${line}\n`));
  return block;
}

function choose(row) {
  chosen = row;
  const details = byId("details");
  details.hidden = row === undefined;
  details.replaceChildren(element("h2", "", names[row] ?? ""));
  const ran = row === undefined ? [] : columns.filter((platform) => platform.states[row] !== "-");
  const severity = (platform) => SEVERITY[platform.states[row]] ?? 0;
  for (const platform of ran.sort((a, b) => severity(b) - severity(a))) {
    details.append(element("h3", "", `${platform.name}: `, result(platform, row)));
    for (const failure of platform.failures[row] ?? []) {
      if (failure.cause) details.append(element("p", "", failure.cause));
      if (failure.advice) details.append(element("p", "s", failure.advice.reason));
      if (failure.reproduce) details.append(element("pre", "", failure.reproduce));
      details.append(logElement(failure.log));
    }
  }
  details.scrollTop = 0;
  table.draw();
  if (view === "timeline") showTimeline();
}

function matchingRows() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = byId("state").value || "prsfk";
  const some = (among, states, row) => among.some((platform) => states.includes(platform.states[row]));
  const hasState = (row) =>
    wanted === "differs" ? some(columns, "fk", row) && some(platforms, "pr", row) : some(columns, wanted, row);
  const inLog = (row, word) =>
    columns.some((platform) =>
      platform.failures[row]?.some((failure) => (failure.lower ??= failure.log.toLowerCase()).includes(word)),
    );
  return [...names.keys()].filter(
    (row) => hasState(row) && words.every((word) => lowerNames[row].includes(word) || inLog(row, word)),
  );
}

function showTimeline() {
  const shown = new Set(table.rows);
  byId("timeline").replaceChildren();
  for (const platform of columns) {
    const canvas = element("canvas", "");
    const missing = element("p", "s", "Only rlit's own result files say when and where each test ran.");
    byId("timeline").append(element("h2", "", platform.name), platform.lanes.length ? canvas : missing);
    const describe = (row) => (row === undefined ? "" : `${names[row]} (${duration(platform.times[row])})`);
    if (platform.lanes.length) drawTimeline(canvas, platform, { isShown: (row) => shown.has(row), describe, choose });
  }
}

function refresh() {
  columns = byId("platform").value === "" ? platforms : [platforms[byId("platform").value]];
  const weightOn = (platform, row) => (view === "slowest" ? platform.times[row] : (SEVERITY[platform.states[row]] ?? 0));
  const weights = names.map((_, row) => columns.reduce((most, platform) => Math.max(most, weightOn(platform, row)), 0));
  const rows = matchingRows().sort((a, b) => weights[b] - weights[a]);
  for (const button of byId("views").children) button.ariaPressed = button.dataset.view === view;
  byId("table").hidden = view === "timeline";
  byId("timeline").hidden = view !== "timeline";
  byId("count").value = `${rows.length.toLocaleString("en")} of ${names.length.toLocaleString("en")} tests`;
  byId("heading").replaceChildren(...cells(element("span", "", "Test"), columns.map(({ name }) => element("span", "", name))).children);
  table.show(rows);
  const firstFailure = view === "tests" && weights[rows[0]] >= SEVERITY.k ? rows[0] : undefined;
  choose(view === "tests" && rows.includes(chosen) ? chosen : firstFailure);
}

document.title = byId("title").textContent = title;
byId("platforms").append(...platforms.map(card));
platforms.forEach((platform, at) => byId("platform").add(new Option(platform.name, at)));
for (const id of ["search", "state", "platform"]) byId(id).oninput = refresh;
for (const button of byId("views").children) {
  button.onclick = () => {
    view = button.dataset.view;
    refresh();
  };
}
byId("table").onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  choose(table.move(chosen, step));
};
onresize = () => view === "timeline" && showTimeline();
refresh();
