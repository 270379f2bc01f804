// The results as `data.rs` wrote them, and what the views ask of them. A row is an index into `names`.

const { title, names, build_steps: buildSteps, outcomes, platforms, groups } = JSON.parse(byId("data").textContent);

// From the least to the most worrying.
const KINDS = ["absent", "skipped", "passed", "retried", "known", "failed"];
const ABSENT = outcomes[0];
const STOPPED = "It ran on main, and is UNSUPPORTED with this change";
for (const outcome of outcomes) {
  outcome.rank = KINDS.indexOf(outcome.kind);
  outcome.standsOut = outcome.rank >= KINDS.indexOf("known");
  outcome.isFailure = outcome.standsOut && !outcome.is_stopped;
  outcome.code ||= "not run";
  outcome.verdict = outcome.verdict?.replaceAll("_", " ");
}

const outcomeOf = (platform, row) => outcomes[platform.outcomes[row]];
const failuresOf = (platform, row) => platform.failures[row] ?? [];
const isBuildStep = (row) => row < buildSteps;

function codeOf(outcome, row) {
  if (outcome.is_stopped) return "stopped";
  return isBuildStep(row) && outcome.isFailure ? "build error" : outcome.code;
}

const labelOf = (outcome, row) => [codeOf(outcome, row), outcome.verdict].filter(Boolean).join(", ");
const hasTime = (outcome, row) => outcome.rank >= KINDS.indexOf("passed") && !outcome.is_stopped && !isBuildStep(row);

// A row's name in the address. A build step may have the name of a test.
const keyOf = (row) => (isBuildStep(row) ? `build:${names[row]}` : names[row] || "?");

function rowWithKey(key) {
  const row = names.findIndex((_, row) => keyOf(row) === key);
  return row < 0 ? undefined : row;
}

// The first of the platforms on which a row did worst.
function worstPlatform(among, row) {
  return among.reduce((worst, next) => (outcomeOf(next, row).rank > outcomeOf(worst, row).rank ? next : worst));
}

// How many tests of a platform have each outcome, from the most worrying.
function tally(platform) {
  const counts = outcomes.map(() => 0);
  for (let row = buildSteps; row < names.length; row++) counts[platform.outcomes[row]]++;
  const pairs = outcomes.map((outcome, at) => [outcome, counts[at]]);
  return pairs.filter(([outcome, count]) => count > 0 && outcome !== ABSENT).sort(([a], [b]) => b.rank - a.rank);
}

function failsOnlySomewhere(row, outcome) {
  const ranWithoutFailing = (other) => other !== ABSENT && !other.isFailure;
  return outcome.isFailure && platforms.some((platform) => ranWithoutFailing(outcomeOf(platform, row)));
}

// Without a history nothing is called new, and an empty list of new failures would mislead.
const hasAdvice = outcomes.some((outcome) => outcome.verdict);

// A failure that shares its cause with no other is in the group `null`.
const isInGroup = (group) => (row, _, platform) => failuresOf(platform, row).some((it) => it.group === group);
const hasUngrouped = platforms.some((it) => Object.keys(it.failures).some((row) => isInGroup(null)(row, null, it)));

// By its value in the address, each filter's label and whether it takes a row for its outcome on a platform.
const FILTERS = new Map(
  [
    ["", ["Any result", () => true]],
    ["failed", ["Failed", (_, outcome) => outcome.isFailure]],
    hasAdvice && ["new", ["New failures", (_, outcome) => outcome.verdict === "new"]],
    hasAdvice && ["known", ["Known failures", (_, outcome) => outcome.isFailure && outcome.kind === "known"]],
    outcomes.some((outcome) => outcome.is_stopped) && [
      "stopped",
      ["Stopped running", (_, outcome) => outcome.is_stopped],
    ],
    platforms.length > 1 && ["differs", ["Differs between platforms", failsOnlySomewhere]],
    buildSteps > 0 && ["build", ["Build errors", isBuildStep]],
    ["passed", ["Passed", (_, outcome) => outcome.kind === "passed" || outcome.kind === "retried"]],
    ["skipped", ["Skipped", (_, outcome) => outcome.kind === "skipped" || outcome.is_stopped]],
    ...outcomes
      .filter((outcome) => outcome !== ABSENT)
      .sort((a, b) => b.rank - a.rank)
      .map(({ code }) => [
        `code:${code}`,
        [visible(code), (row, outcome) => outcome.code === code && !isBuildStep(row)],
      ]),
    ...groups.map(({ title, size }, at) => [`cause:${at + 1}`, [`${number(size)}: ${visible(title)}`, isInGroup(at)]]),
    groups.length > 0 && hasUngrouped && ["cause:own", ["Causes of their own", isInGroup(null)]],
  ].filter(Boolean),
);

// A predicate on rows.
function passesFilter(filter, among) {
  const [, takes] = FILTERS.get(filter);
  return (row) => among.some((it) => it.outcomes[row] !== 0 && takes(row, outcomeOf(it, row), it));
}

const logsOf = (platform, row) => failuresOf(platform, row).map((failure) => failure.log);

// Such as "clang exited with status 1".
function endingOf({ command, status, timed_out: timedOut }) {
  const program = command.split(" ")[0].split(/[/\\]/).at(-1).replace(/['"]/g, "");
  if (timedOut) return `${program} reached the time limit`;
  if (program === "not" || program === "!") return `A command did not end as '${program}' requires`;
  if (status >= 0) return `${program} exited with status ${status}`;
  // Below the signals are Windows's exceptions.
  if (status < -64) return `${program} ended with 0x${(status >>> 0).toString(16)}`;
  return `${program} was ended by signal ${-status}`;
}

// The best that one line can say of a failure.
function causeOf({ outcome, cause, step, log }) {
  const [{ code }, culprit] = [outcomes[outcome], step?.culprit];
  if (culprit?.check) return `${culprit.check.directive} (${culprit.check.problem})`;
  if (culprit && (culprit.timed_out || !cause)) return endingOf(culprit);
  if (code === "XPASS") return "It passed, but is expected to fail";
  if (code === "TIMEOUT") return "It reached the time limit";
  const isTelling = (line) => line.trim() && line !== code && !line.startsWith("Exit Code: ");
  return cause ?? log.split("\n", 9).find(isTelling) ?? "";
}

// Build errors, then new failures, then known ones; or else the slowest first.
function matchingRows({ columns, filter, search, bySlowest }) {
  const hasTerms = (row) => search.matches([names[row], ...columns.flatMap((platform) => logsOf(platform, row))]);
  let rows = [...names.keys()].filter(passesFilter(filter, columns));
  if (search.terms.length) rows = rows.filter(hasTerms);
  const weights = new Float64Array(names.length);
  const passed = KINDS.indexOf("passed");
  for (const platform of columns) {
    for (const row of rows) {
      const weight = bySlowest ? platform.times[row] : Math.max(passed, outcomeOf(platform, row).rank);
      weights[row] = Math.max(weights[row], weight);
    }
  }
  return rows.sort((a, b) => weights[b] - weights[a]);
}

// Such as "3 of 28 tests, 1 build error".
function countOf(rows) {
  const steps = rows.filter(isBuildStep).length;
  const [shown, all] = [rows.length - steps, names.length - buildSteps];
  const tests = (shown === all ? "" : `${number(shown)} of `) + counted(all, "test");
  return steps ? `${tests}, ${counted(steps, "build error")}` : tests;
}
