// The top of the page: the outcome in a line, a card for each platform, and what is missing.

const CODE_WORDS = new Map([
  ["FAIL", "failed"],
  ["PASS", "passed"],
  ["FLAKYPASS", "passed on a retry"],
]);
const commits = new Set(platforms.map((platform) => platform.commit).filter(Boolean));
const commitLabel = (commit) => commit && element("small", { title: commit }, commit.slice(0, 10));
const statusOf = (platform) => (platform.is_green ? "passed" : platform.has_nothing_new ? "known" : "failed");

// How many tests have a wanted outcome somewhere, and none that `isWorse` anywhere.
function countTests(isWanted, isWorse = () => false) {
  const has = (row, is) => platforms.some((platform) => is(outcomeOf(platform, row)));
  let count = 0;
  for (let row = buildSteps; row < names.length; row++) if (has(row, isWanted) && !has(row, isWorse)) count++;
  return count;
}

function headline() {
  const isNew = (outcome) => outcome.verdict === "new";
  const isUnexcused = (outcome) => outcome.isFailure && outcome.kind === "failed";
  const isLost = (outcome) => outcome.is_stopped && outcome.kind === "failed";
  const [fresh, unjudged] = [countTests(isNew), countTests(isUnexcused, isNew)];
  const known = countTests((outcome) => outcome.isFailure, isUnexcused);
  const [lost, retired] = [countTests(isLost), countTests((outcome) => outcome.is_stopped, isLost)];
  const incomplete = platforms.filter((platform) => platform.problems.length).length;
  const status = KINDS.findLast((kind) => platforms.some((platform) => statusOf(platform) === kind));
  const parts = [
    status === "passed" && "All tests passed",
    status === "known" && "No new failures",
    buildSteps && counted(buildSteps, "build error"),
    fresh && counted(fresh, "new failure"),
    unjudged && `${counted(unjudged, "test")} failed`,
    lost && `${counted(lost, "test")} stopped running`,
    incomplete && `${counted(incomplete, "platform")} incomplete`,
  ];
  const asides = [
    known && counted(known, "known failure"),
    retired && `${counted(retired, "test")} allowed to stop running`,
    unjudged && "not compared with main",
  ];
  return [
    span(status, parts.filter(Boolean).join(", ") || "Failed"),
    asides.filter(Boolean).map((aside) => [" ", span("aside", aside)]),
  ];
}

// The words under which a card counts an outcome.
function countLabel({ kind, code, verdict, is_stopped: isStopped }) {
  if (isStopped) return kind === "known" ? "allowed to stop" : "stopped running";
  if (kind === "skipped") return "skipped";
  if (verdict) return code === "FAIL" ? verdict : `${verdict} ${code}`;
  return CODE_WORDS.get(code) ?? code;
}

function card(platform, onclick) {
  const totals = new Map();
  for (const [outcome, count] of tally(platform)) {
    const label = countLabel(outcome);
    totals.set(label, [outcome.kind, count + (totals.get(label)?.[1] ?? 0)]);
  }
  const errors = platform.outcomes.slice(0, buildSteps).filter(Boolean).length;
  return element(
    "button",
    { className: `card ${statusOf(platform)}`, value: platform.name, title: "Show only this platform", onclick },
    span("card-name", element("b", {}, visible(platform.name)), commits.size > 1 && commitLabel(platform.commit)),
    span(
      "totals",
      platform.problems.length > 0 && span("failed", "incomplete"),
      errors && span("failed", counted(errors, "build error")),
      [...totals].map(([label, [kind, count]]) => span(kind, `${number(count)} ${visible(label)}`)),
    ),
  );
}

// Each problem and note once, with the platforms that have it.
function remarks() {
  const grouped = (textsOf) => {
    const places = new Map();
    for (const platform of platforms) {
      for (const text of new Set(textsOf(platform))) places.set(text, [...(places.get(text) ?? []), platform.name]);
    }
    return [...places].map(([text, where]) => [visible(text), visible(where.join(", "))]);
  };
  const hasNoAdvice = (platform) =>
    Object.values(platform.failures).some((ways) => ways.some((failure) => failure.reason === null));
  const hasNoHistory = platforms.some(hasNoAdvice) && platforms.every((platform) => !platform.notes.length);
  return [
    ...grouped((platform) => platform.problems).map(([text, where]) =>
      element("li", {}, span("failed", `Incomplete on ${where}: `), text),
    ),
    ...grouped((platform) => platform.notes).map(([text, where]) => element("li", {}, `${where}: ${text}`)),
    hasNoHistory && element("li", {}, "No history was given (--history), so new failures cannot be told from main's."),
  ].filter(Boolean);
}

function showOverview(onPlatform) {
  document.title = title;
  byId("title").append(span("", title, commits.size === 1 && [" ", commitLabel(...commits)]));
  byId("headline").append(span("", headline()));
  byId("platforms").append(...platforms.map((platform) => card(platform, () => onPlatform(platform))));
  for (const remark of remarks()) byId("remarks").append(remark);
}

// The first groups, and a way to the failures that are in none. The filter of results has every group.
function showCauses(onChoice) {
  const MAX_SHOWN = 5;
  const button = (value, ...parts) =>
    element("button", { value, title: "Show only these failures", onclick: () => onChoice(value) }, parts);
  const group = ({ title, verdict, size }, at) => {
    const count = `${counted(size, "failure")}${verdict ? `, ${verdict.replaceAll("_", " ")}` : ""}: `;
    return button(`cause:${at + 1}`, span(!verdict || verdict === "new" ? "failed" : "known", count), visible(title));
  };
  byId("causes").append(...groups.slice(0, MAX_SHOWN).map(group));
  if (FILTERS.has("cause:own")) {
    const count = [...names.keys()].filter(passesFilter("cause:own", platforms)).length;
    byId("causes").append(button("cause:own", `${counted(count, "failure")} like no other`));
  }
  if (groups.length > MAX_SHOWN) {
    byId("causes").append(element("small", {}, `The filter of results has ${counted(groups.length - MAX_SHOWN, "more group")}.`));
  }
}
