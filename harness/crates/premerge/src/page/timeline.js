// A chart for each platform, with a lane for each worker. All charts have one scale.
class Timeline {
  static LEGEND = [
    ["passed", "passed"],
    ["retried", "passed on a retry"],
    ["known", "known failure"],
    ["failed", "failed"],
    ["skipped", "skipped"],
    ["faded", "left out by the search or filter"],
  ];

  // The handlers are as for `Table`, and get the platform too.
  constructor(handlers) {
    Object.assign(this, { handlers, charts: [], view: byId("timeline") });
    new ResizeObserver(() => this.paint((chart) => chart.width !== chart.canvas.clientWidth)).observe(this.view);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.paint());
  }

  show({ rows, columns }) {
    const timed = columns.filter((platform) => platform.lanes.length);
    const untimed = columns.filter((platform) => !platform.lanes.length).map(({ name }) => visible(name));
    const isShown = new Uint8Array(names.length);
    for (const row of rows) isShown[row] = 1;
    const shared = { ...this.handlers, isShown, end: Math.max(1, ...timed.map(Chart.endOf)) };
    this.charts = timed.map((platform) => new Chart(platform, shared));
    const legend = Timeline.LEGEND.map(([kind, label]) => element("li", {}, span(`swatch ${kind}`), label));
    const missing = `No timeline for ${untimed.join(", ")}: only rlit's own result files say when each test ran.`;
    const parts = [
      timed.length > 0 && element("ul", { id: "legend" }, legend),
      this.charts.map((chart) => chart.section),
      untimed.length > 0 && element("p", { className: "aside" }, missing),
    ];
    this.view.replaceChildren(element("div", {}, parts));
    this.paint();
  }

  paint(isStale = () => true) {
    this.charts.filter(isStale).forEach((chart) => chart.paint());
  }

  choose(row, platform) {
    this.charts.forEach((chart) => chart.choose(row));
    this.current = this.charts.find((chart) => chart.platform === platform) ?? this.charts[0];
  }

  focus() {
    (this.charts.includes(this.current) ? this.current : this.charts[0])?.canvas.focus();
  }
}

// One platform's lanes. A bar is [row, start].
class Chart {
  static LEFT = 46;
  static TOP = 20;
  // How many pixels a pointer may miss a bar by.
  static REACH = 4;
  static HINT = "Arrow keys: left and right for a test, up and down for a worker. Enter opens it.";

  static endOf(platform) {
    const later = (end, [row, start]) => Math.max(end, start + platform.times[row]);
    return platform.lanes.reduce((end, lane) => lane.tests.reduce(later, end), 0);
  }

  constructor(platform, shared) {
    Object.assign(this, shared, { platform });
    // The bars that can be chosen.
    this.lanes = platform.lanes.map((lane) => lane.tests.filter((bar) => this.isShown[bar[0]]));
    this.laneHeight = Math.max(4, Math.min(22, Math.floor(240 / this.lanes.length)));
    const ariaLabel = `Timeline of ${platform.name}. ${Chart.HINT}`;
    this.canvas = element("canvas", { tabIndex: 0, role: "application", ariaLabel });
    this.cursor = span("cursor");
    this.caption = element("p", { className: "caption", ariaLive: "polite" });
    const totals = `${counted(this.lanes.length, "worker")}, ${duration(Chart.endOf(platform))}`;
    const heading = element("h2", {}, visible(platform.name), element("small", {}, totals));
    const plot = element("div", { className: "plot" }, this.canvas, this.cursor);
    this.section = element("section", {}, heading, plot, this.caption);
    this.canvas.onkeydown = (event) => this.press(event);
    this.canvas.onfocus = this.canvas.onblur = () => this.showChoice();
    this.canvas.onmousemove = (event) => (this.canvas.title = this.describe(this.barUnder(event)?.[0]));
    this.canvas.onclick = (event) => {
      const bar = this.barUnder(event);
      if (bar) this.onOpen(bar[0], platform);
    };
  }

  describe(row) {
    if (row === undefined) return "";
    const label = labelOf(outcomeOf(this.platform, row), row);
    return visible(`${names[row].slice(-MAX_LINE)}: ${label}, ${duration(this.platform.times[row])}`);
  }

  paint() {
    const [width, height] = [this.canvas.clientWidth, Chart.TOP + this.laneHeight * this.lanes.length];
    if (!width) return;
    this.width = width;
    this.scale = (width - Chart.LEFT - 4) / this.end;
    this.canvas.style.height = `${height}px`;
    [this.canvas.width, this.canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.paintAxes(pen, width, height);
    // By rank, with the faded bars at 0. Failures go last, so that a short one is not painted over.
    const colours = ["faded", ...KINDS.slice(1)].map((kind) => this.colourOf(kind));
    this.platform.lanes.forEach((lane, at) => {
      const [top, gap] = [Chart.TOP + at * this.laneHeight + 1, this.laneHeight > 6 ? 3 : 1];
      this.stretchesOf(lane).forEach((stretches, rank) => {
        pen.fillStyle = colours[rank];
        for (const { left, right } of stretches)
          pen.fillRect(Chart.LEFT + left, top, right - left, this.laneHeight - gap);
      });
    });
    this.showChoice();
  }

  // That of its swatch in the legend.
  colourOf(kind) {
    return getComputedStyle(document.querySelector(`.swatch.${kind}`)).backgroundColor;
  }

  paintAxes(pen, width, height) {
    const { color, borderColor, fontFamily } = getComputedStyle(this.canvas);
    Object.assign(pen, { font: `11px ${fontFamily}`, textBaseline: "middle" });
    const steps = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5];
    const step = steps.find((step) => step * this.scale >= 70) ?? this.end / 2;
    for (let time = 0; time <= this.end; time += step) {
      const x = Math.round(Chart.LEFT + time * this.scale);
      pen.fillStyle = borderColor;
      pen.fillRect(x, 2, 1, height);
      pen.fillStyle = color;
      const label = duration(time).replace(".0 ", " ");
      if (x + 4 + pen.measureText(label).width < width) pen.fillText(label, x + 4, 9);
    }
    pen.fillText("Worker", 0, 9, Chart.LEFT - 4);
    const runs = [...new Set(this.platform.lanes.map((lane) => lane.run))];
    const every = Math.ceil(12 / this.laneHeight);
    this.platform.lanes.forEach(({ run, worker }, at) => {
      const label = runs.length > 1 ? `${runs.indexOf(run) + 1}.${worker + 1}` : `${worker + 1}`;
      if (at % every === 0) pen.fillText(label, 0, Chart.TOP + (at + 0.5) * this.laneHeight, Chart.LEFT - 4);
    });
  }

  // The pixels that a lane's bars cover, by rank. Bars that touch are one stretch.
  stretchesOf(lane) {
    const byRank = KINDS.map(() => []);
    for (const [row, start] of lane.tests) {
      const { rank, isFailure } = outcomeOf(this.platform, row);
      const left = Math.floor(start * this.scale);
      const length = Math.floor((start + this.platform.times[row]) * this.scale) - left;
      // A gap shows where a bar ends, if the bar can spare it.
      const right = left + (length > 3 ? length - 1 : Math.max(length, isFailure ? 3 : 1));
      const stretches = byRank[this.isShown[row] ? rank : 0];
      const last = stretches.at(-1);
      if (last?.right >= left) last.right = Math.max(last.right, right);
      else stretches.push({ left, right });
    }
    return byRank;
  }

  // How long before or after `time` a bar is.
  distance([row, start], time) {
    return Math.max(0, start - time, time - start - this.platform.times[row]);
  }

  nearest(bars, time) {
    return bars.reduce((best, bar) => (this.distance(bar, time) < this.distance(best, time) ? bar : best), bars[0]);
  }

  // A thin failure is easier to hit than its neighbours.
  barUnder({ offsetX, offsetY }) {
    const time = (offsetX - Chart.LEFT) / this.scale;
    const lane = this.lanes[Math.floor((offsetY - Chart.TOP) / this.laneHeight)] ?? [];
    const near = lane.filter((bar) => this.distance(bar, time) * this.scale <= Chart.REACH);
    const failures = near.filter(([row]) => outcomeOf(this.platform, row).isFailure);
    return this.nearest(failures.length ? failures : near, time);
  }

  choose(row) {
    // A test that failed in two ways has two bars, and the keys may have reached the second.
    if (this.lanes[this.lane]?.[this.place]?.[0] !== row) {
      this.lane = this.lanes.findIndex((bars) => bars.some(([other]) => other === row));
      this.place = this.lanes[this.lane]?.findIndex(([other]) => other === row);
    }
    this.showChoice();
  }

  showChoice() {
    const [row, start] = this.lanes[this.lane]?.[this.place] ?? [];
    this.cursor.hidden = row === undefined;
    const hint = document.activeElement === this.canvas ? Chart.HINT : "";
    this.caption.textContent = this.describe(row) || hint;
    if (row === undefined) return;
    Object.assign(this.cursor.style, {
      left: `${Chart.LEFT + start * this.scale}px`,
      top: `${Chart.TOP + this.lane * this.laneHeight}px`,
      width: `${Math.max(3, this.platform.times[row] * this.scale)}px`,
      height: `${this.laneHeight - 1}px`,
    });
  }

  press(event) {
    const busy = [...this.lanes.keys()].filter((lane) => this.lanes[lane].length);
    if (event.altKey || event.ctrlKey || event.metaKey || !busy.length) return;
    const [row, start] = this.lanes[this.lane]?.[this.place] ?? [];
    const time = start + this.platform.times[row] / 2;
    const near = (lane, time) => [lane, this.lanes[lane].indexOf(this.nearest(this.lanes[lane], time))];
    const across = (step) => near(busy[busy.indexOf(this.lane) + step] ?? this.lane, time);
    const moves = {
      ArrowLeft: () => [this.lane, Math.max(0, this.place - 1)],
      ArrowRight: () => [this.lane, Math.min(this.lanes[this.lane].length - 1, this.place + 1)],
      ArrowUp: () => across(-1),
      ArrowDown: () => across(1),
      PageUp: () => near(this.lane, time - this.end / 10),
      PageDown: () => near(this.lane, time + this.end / 10),
      Home: () => [this.lane, 0],
      End: () => [this.lane, this.lanes[this.lane].length - 1],
      Enter: () => [this.lane, this.place],
    };
    if (!(event.key in moves)) return;
    event.preventDefault();
    [this.lane, this.place] = row === undefined ? [busy[0], 0] : moves[event.key]();
    const [reached] = this.lanes[this.lane][this.place];
    if (event.key === "Enter") this.onOpen(reached, this.platform, { byKey: true });
    else this.onPoint(reached, this.platform);
  }
}
