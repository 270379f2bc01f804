// The list of tests. It may be of any length, since only the rows in view are elements.
class Table {
  static LINE = 28;
  static TWO_LINES = 46;
  static MIN_NAME_WIDTH = 290;
  static GOOD_NAME_WIDTH = 440;
  static MIN_CELL_WIDTH = 90;
  static MAX_CELL_WIDTH = 130;

  // `onPoint` gets the row that the arrow keys reach, and `onOpen` the one that is clicked or entered.
  constructor({ onPoint, onOpen }) {
    Object.assign(this, { onPoint, onOpen, rows: [], columns: platforms, view: byId("table") });
    this.view.onscroll = () => this.draw();
    this.view.onkeydown = (event) => this.press(event);
    new ResizeObserver(() => this.layOut()).observe(this.view);
  }

  show({ view, rows, columns, search }) {
    Object.assign(this, { rows, columns, search, showsTimes: view === "slowest", tops: undefined, chosen: undefined });
    this.view.scrollTop = 0;
    this.layOut();
  }

  // Where a column for each platform does not fit, a row's second line names them, the worst first.
  layOut() {
    const width = this.view.clientWidth;
    if (!width) return;
    const spare = Math.floor((width - Table.GOOD_NAME_WIDTH) / this.columns.length);
    const cellWidth = Math.max(Table.MIN_CELL_WIDTH, Math.min(spare, Table.MAX_CELL_WIDTH));
    const isStacked = width - cellWidth * this.columns.length < Table.MIN_NAME_WIDTH;
    this.view.style.setProperty("--cell", `${cellWidth}px`);
    if (!this.tops || isStacked !== this.isStacked) {
      this.isStacked = isStacked;
      this.view.classList.toggle("stacked", isStacked);
      const headings = this.columns.map(({ name }) =>
        element("span", { className: "cell", title: name }, visible(name)),
      );
      byId("heading").replaceChildren(span("subject", "Test"), ...headings);
      this.tops = [0];
      for (const row of this.rows) this.tops.push(this.tops.at(-1) + this.heightOf(row));
      byId("extent").style.height = `${this.tops.at(-1)}px`;
      this.reveal();
    }
    this.draw();
  }

  heightOf(row) {
    const hasCause = this.columns.some((platform) => outcomeOf(platform, row).standsOut);
    if (this.isStacked) return Table.TWO_LINES + (hasCause ? Table.TWO_LINES - Table.LINE : 0);
    return hasCause ? Table.TWO_LINES : Table.LINE;
  }

  // The place in `rows` of the one that is `y` pixels down.
  placeAt(y) {
    let [low, high] = [0, this.rows.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      [low, high] = this.tops[middle] <= y ? [middle, high] : [low, middle - 1];
    }
    return low;
  }

  draw() {
    if (!this.tops) return;
    const { scrollTop, clientHeight } = this.view;
    const [first, last] = [this.placeAt(scrollTop - 200), this.placeAt(scrollTop + clientHeight + 200)];
    byId("rows").style.transform = `translateY(${this.tops[first]}px)`;
    byId("rows").replaceChildren(...this.rows.slice(first, last + 1).map((row, at) => this.line(row, first + at)));
    this.view.setAttribute("aria-activedescendant", byId(`row-${this.chosen}`)?.id ?? "");
  }

  line(row, place) {
    const subject = span("subject", this.name(row), this.isStacked && this.summary(row), this.cause(row));
    const cells = this.isStacked ? [] : this.columns.map((platform) => this.cell(platform, row));
    const line = element("div", { className: "row", id: `row-${row}`, role: "option" }, subject, cells);
    Object.assign(line, { ariaSelected: row === this.chosen, ariaPosInSet: place + 1, ariaSetSize: this.rows.length });
    line.style.height = `${this.heightOf(row)}px`;
    line.onclick = (event) => this.onOpen(row, this.columns[cells.indexOf(event.target.closest(".cell"))]);
    return line;
  }

  // The style cuts a name that is too long at its start, since the end tells tests apart.
  name(row) {
    const name = names[row].slice(-MAX_LINE);
    const text = element("bdi", { dir: "ltr" }, this.search.highlight(name));
    return element("span", { className: "name", title: name }, text);
  }

  // Why a search found the row, or else why it failed.
  cause(row) {
    const worst = worstPlatform(this.columns, row);
    const [failure] = failuresOf(worst, row);
    if (!failure) return outcomeOf(worst, row).is_stopped && span("cause", STOPPED);
    const logs = this.columns.flatMap((platform) => logsOf(platform, row));
    const found = logs.map((log) => this.search.excerpt(log, names[row])).find(Boolean);
    return span("cause", this.search.highlight((found ?? causeOf(failure)).slice(0, MAX_LINE)));
  }

  cell(platform, row) {
    const outcome = outcomeOf(platform, row);
    const time = hasTime(outcome, row) && duration(platform.times[row]);
    const label = [`${platform.name}: ${labelOf(outcome, row)}`, time].filter(Boolean).join(", ");
    const cell = element("span", { className: `cell ${outcome.kind}`, title: label, ariaLabel: label, role: "img" });
    if (outcome === ABSENT) cell.append("–");
    else if (outcome.kind === "skipped") cell.append("skipped");
    else if (outcome.code === "PASS") cell.append("✓ ", element("small", {}, time));
    else cell.append(span("code", visible(codeOf(outcome, row))));
    if (outcome.isFailure) cell.append(element("small", {}, (!this.showsTimes && outcome.verdict) || time));
    return cell;
  }

  // Such as "FAIL, new on Windows" and then "PASS on 4".
  summary(row) {
    const groups = new Map();
    const ran = this.columns.filter((platform) => outcomeOf(platform, row) !== ABSENT);
    for (const platform of ran) {
      const outcome = outcomeOf(platform, row);
      groups.set(outcome, [...(groups.get(outcome) ?? []), platform.name]);
    }
    const place = (outcome, where) => {
      if (this.columns.length === 1) return "";
      if (where.length === this.columns.length) return " everywhere";
      return ` on ${outcome.standsOut || where.length === 1 ? where.join(", ") : where.length}`;
    };
    const parts = [...groups]
      .sort(([a], [b]) => b.rank - a.rank)
      .map(([outcome, where]) => span(outcome.kind, visible(labelOf(outcome, row) + place(outcome, where))));
    const slowest = Math.max(...ran.map((platform) => platform.times[row]));
    return span("summary", span("outcomes", parts), slowest > 0 && element("small", {}, duration(slowest)));
  }

  focus() {
    this.view.focus();
  }

  choose(row) {
    this.chosen = row;
    this.reveal();
    this.draw();
  }

  reveal() {
    const place = this.rows.indexOf(this.chosen);
    if (place < 0 || !this.tops) return;
    const lowest = this.tops[place + 1] + byId("heading").offsetHeight - this.view.clientHeight;
    this.view.scrollTop = Math.min(this.tops[place], Math.max(this.view.scrollTop, lowest));
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || !this.rows.length) return;
    const place = this.rows.indexOf(this.chosen);
    const page = (direction) => this.placeAt((this.tops[place] ?? 0) + direction * 0.9 * this.view.clientHeight);
    const moves = {
      ArrowDown: place + 1,
      ArrowUp: place - 1,
      PageDown: page(1),
      PageUp: page(-1),
      Home: 0,
      End: this.rows.length - 1,
      Enter: place,
    };
    if (!(event.key in moves)) return;
    event.preventDefault();
    const row = this.rows[Math.max(0, Math.min(this.rows.length - 1, moves[event.key]))];
    if (event.key === "Enter") this.onOpen(row, undefined, { byKey: true });
    else this.onPoint(row);
  }
}
