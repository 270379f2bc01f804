// One test, with a tab for each platform. A failure starts with what was expected and what came.
class Details {
  constructor({ onTab, onClose, linkTo }) {
    Object.assign(this, { onTab, onClose, linkTo, view: byId("details"), wraps: true, showsLog: false });
  }

  show({ row, platform, search, canClose }) {
    Object.assign(this, { row, platform, search });
    const hadFocus = this.view.contains(document.activeElement);
    const tabs = platforms.filter((other) => !isBuildStep(row) || outcomeOf(other, row) !== ABSENT);
    const tabList = element(
      "div",
      { role: "tablist", ariaLabel: "Platform" },
      tabs.map((other) => this.tab(other)),
    );
    tabList.onkeydown = (event) => this.pressOnTab(event, tabs);
    const ariaLabel = platform.name;
    const panel = element("div", { id: "panel", role: "tabpanel", tabIndex: 0, ariaLabel }, this.panel());
    const name = [isBuildStep(row) && span("aside", "Build step "), search.highlight(names[row])];
    const link = copyButton("Copy link", () => this.linkTo(row, platform));
    this.view.replaceChildren(this.heading(name, canClose, link), tabList, panel);
    this.view.scrollTop = 0;
    if (hadFocus) this.focus();
    if (!search.matches([names[row]])) panel.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  }

  // For a link from another run's page.
  showUnknown(key) {
    const message = element("p", { id: "panel" }, "These results have no test of this name.");
    this.view.replaceChildren(this.heading(visible(key), true), message);
  }

  heading(name, canClose, link) {
    const close = canClose && element("button", { id: "close", onclick: this.onClose }, "Close");
    return element("div", { className: "top" }, span("actions", link, close), element("h2", {}, name));
  }

  focus() {
    (this.view.querySelector("[aria-selected=true]") ?? byId("close"))?.focus({ preventScroll: true });
  }

  tab(platform) {
    const [outcome, isOpen] = [outcomeOf(platform, this.row), platform === this.platform];
    return element(
      "button",
      { role: "tab", ariaSelected: isOpen, tabIndex: isOpen ? 0 : -1, onclick: () => this.onTab(this.row, platform) },
      span("", visible(platform.name)),
      element("small", { className: outcome.kind }, visible(labelOf(outcome, this.row))),
    );
  }

  pressOnTab(event, tabs) {
    const at = tabs.indexOf(this.platform);
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.onTab(this.row, tabs.at(next % tabs.length));
  }

  panel() {
    const { row, platform } = this;
    const [outcome, failures] = [outcomeOf(platform, row), failuresOf(platform, row)];
    if (failures.length) return failures.map((failure) => this.failure(failure));
    if (outcome === ABSENT) return element("p", { className: "aside" }, "This platform reported no result for it.");
    if (outcome.is_stopped) {
      const why =
        outcome.kind === "known"
          ? "An edit to it or its config, or --allow-stopped, allows that."
          : "No edit to it or its config is known to explain that.";
      return this.status(outcome, `${STOPPED}. ${why}`);
    }
    return this.status(outcome, "Only the output of failures is kept.");
  }

  status(outcome, remark) {
    const time = hasTime(outcome, this.row) && element("small", {}, duration(this.platform.times[this.row]));
    const badge = span(`badge ${outcome.kind}`, visible(labelOf(outcome, this.row)));
    return element("p", { className: "status" }, badge, time, span("aside", visible(remark)));
  }

  failure(failure) {
    const { outcome, reason, place, reproduce, step, log } = failure;
    const [culprit, cause] = [step?.culprit, causeOf(failure)];
    const explanation = [
      culprit && (culprit.check ? this.check(culprit.check, place) : this.command(culprit)),
      step?.output.trim() && this.output(step.output),
    ].filter(Boolean);
    const startsWithCause =
      culprit && (culprit.check || cause === endingOf(culprit) || /^.*\berror\b/.test(culprit.output));
    const isInLog = this.search.excerpt(log, names[this.row]) !== undefined;
    return element(
      "article",
      {},
      this.status(outcomes[outcome], reason ?? "Not compared with main."),
      !startsWithCause &&
        cause &&
        element("p", { className: "reason" }, this.search.highlight(cause.slice(0, MAX_LINE))),
      explanation,
      reproduce && this.copyable("Run it again", reproduce),
      step?.command && this.copyable(step.label, step.command),
      this.log(log, this.showsLog || !explanation.length || isInLog),
    );
  }

  check({ line, directive, problem, values, lines, later }, place) {
    const row = ([role, number, runs]) => {
      const text = runs.map(([run, differs]) => element(differs ? "em" : "span", {}, this.search.highlight(run)));
      const label = role === "context" ? "" : role;
      return element(
        "div",
        { className: role },
        span("role", label),
        span("number", `${number ?? ""}`),
        element("code", {}, text),
      );
    };
    const where = line !== null && (place?.endsWith(`:${line}`) ? place : `line ${line}`);
    const variables = values.map(([name, value]) => `${name} = ${value}`).join(", ");
    return element(
      "div",
      { className: "check" },
      element("p", {}, element("code", {}, this.search.highlight(directive))),
      element(
        "p",
        {},
        span("failed", visible(problem)),
        variables && `, with ${visible(variables)}`,
        " ",
        where && element("small", {}, visible(where)),
      ),
      lines.length > 0 && element("div", { className: "difference" }, lines.map(row)),
      later.length > 0 && element("p", { className: "aside" }, `Later blocks fail too, at line ${later.join(", ")}.`),
    );
  }

  command(failed) {
    const heading = element("h3", { title: failed.command }, visible(endingOf(failed)));
    return element("div", {}, heading, failed.output.trim() && this.output(failed.output));
  }

  output(text) {
    return Object.assign(this.lines(text), { className: "output", tabIndex: 0 });
  }

  copyable(heading, command) {
    const block = element("pre", { className: "command" }, this.search.highlight(command));
    // A command that was cut short would not be the one that ran.
    const copy = !command.endsWith("…") && copyButton("Copy", () => command);
    if (copy) copy.ariaLabel = `Copy the command: ${heading}`;
    return [element("div", { className: "bar" }, element("h3", {}, visible(heading)), copy), block];
  }

  log(log, open) {
    if (!log.trim()) return element("p", { className: "aside" }, "It printed nothing.");
    const wrap = element("input", { type: "checkbox", checked: this.wraps });
    wrap.onchange = () => this.view.classList.toggle("unwrapped", !(this.wraps = wrap.checked));
    const summary = element(
      "summary",
      {},
      "Log",
      element("small", {}, counted(log.trimEnd().split("\n").length, "line")),
    );
    const label = element("label", {}, wrap, " Wrap lines");
    const block = element("details", { className: "log", open }, summary, label, this.lines(log));
    // The next test's log starts as this one was left.
    summary.onclick = () => (this.showsLog = !block.open);
    return block;
  }

  // Errors and the changes of a diff stand out, and lit's frame around the output stands back.
  lines(text) {
    const isDiff = /^--- .*\n\+\+\+ /.test(text);
    const classOf = (line) => {
      if (isDiff) return { "-": "failed", "+": "passed", "@": "aside" }[line[0]] ?? "";
      if (/^# (executed command|\.-|`-)/.test(line)) return "aside";
      if (/\berror\b|Assertion|^FAILED|panicked/.test(line)) return "failed";
      return /^# RUN: |possible intended match/.test(line) ? "landmark" : "";
    };
    const lines = text.trimEnd().split("\n");
    return element(
      "pre",
      {},
      lines.map((line) => span(classOf(line), this.search.highlight(`${line}\n`))),
    );
  }
}

function copyButton(label, textOf) {
  const button = element("button", { className: "copy", ariaLive: "polite" }, label);
  button.onclick = async () => {
    button.textContent = (await copy(textOf())) ? "Copied" : "Cannot copy";
    setTimeout(() => (button.textContent = label), 2000);
  };
  return button;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that came over plain HTTP, as from many CI servers, has only the older way.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return isCopied;
  }
}
