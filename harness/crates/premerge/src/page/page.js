// Starts the page. Each control changes the address, and `render` shows what the address says.

// As in the style: there is room for the list or for one test, but not for both.
const narrow = matchMedia("(max-width: 900px)");
const address = new Address(render);
const NO_TEST = { test: "", on: "" };
const choiceOf = (row, platform) => ({ test: keyOf(row), on: platform?.name ?? "" });

const handlers = {
  onPoint(row, platform) {
    if (narrow.matches) list().choose(row, platform);
    else address.replace(choiceOf(row, platform));
  },
  onOpen(row, platform, { byKey } = {}) {
    address.push(choiceOf(row, platform));
    if (byKey) details.focus();
  },
};
const table = new Table(handlers);
const timeline = new Timeline(handlers);
const details = new Details({
  onTab: (row, platform) => address.replace(choiceOf(row, platform)),
  onClose: closeDetails,
  linkTo: (row, platform) => address.link(choiceOf(row, platform)),
});

// What the list shows. It is worked out again only when the view, the search or a filter changes.
let listing;
const list = () => (listing.view === "timeline" ? timeline : table);
const platformNamed = (name) => platforms.find((platform) => platform.name === name);

function focusList() {
  (listing.rows.length ? list() : byId("clear")).focus();
}

function closeDetails() {
  if (details.canClose) address.push(NO_TEST);
  focusList();
}

// A value that these results do not have counts as none, in the controls and in the list alike.
function renderList({ view: givenView, search: query, result, platform: platformName }) {
  const view = ["slowest", "timeline"].includes(givenView) ? givenView : "";
  const [filter, only] = [FILTERS.has(result) ? result : "", platformNamed(platformName)];
  const [columns, search] = [only ? [only] : platforms, new Search(query)];
  const rows = matchingRows({ columns, filter, search, bySlowest: view === "slowest" });
  listing = { view, rows, columns, search };

  for (const button of byId("views").children) button.ariaPressed = button.value === view;
  for (const card of byId("platforms").children) card.ariaPressed = card.value === only?.name;
  for (const cause of byId("causes").children) cause.ariaPressed = cause.value === filter;
  if (byId("search").value !== query) byId("search").value = query;
  byId("result").value = filter;
  byId("platform").value = only?.name ?? "";
  byId("count").value = countOf(rows);

  const isFiltered = search.terms.length > 0 || filter !== "" || only !== undefined;
  const wanted = [query.trim() && `the search “${query.trim()}”`, (filter || only) && "these filters"].filter(Boolean);
  byId("empty").hidden = rows.length > 0;
  byId("empty").firstChild.textContent = isFiltered
    ? `No test matches ${wanted.join(" and ")}.`
    : "There are no results.";
  byId("clear").hidden = !isFiltered;
  byId("table").hidden = !rows.length || view === "timeline";
  byId("timeline").hidden = !rows.length || view !== "timeline";
  list().show(listing);
}

function renderDetails({ test, on }) {
  const { view, rows, columns, search } = listing;
  const startsWithFailure =
    view === "" && rows.length > 0 && outcomeOf(worstPlatform(columns, rows[0]), rows[0]).standsOut;
  const firstFailure = startsWithFailure && !narrow.matches ? rows[0] : undefined;
  const row = test ? rowWithKey(test) : firstFailure;
  const wasOpen = !byId("details").hidden;
  const isOpen = test !== "" || row !== undefined;
  byId("details").hidden = !isOpen;
  details.canClose = firstFailure === undefined || row === undefined;
  for (const covered of document.querySelectorAll("header, nav, #list")) covered.inert = isOpen && narrow.matches;
  if (row !== undefined) {
    const hasTab = (platform) => platform && (!isBuildStep(row) || outcomeOf(platform, row) !== ABSENT);
    // Where the search found the test by a log, that log's platform is the one to see.
    const found = columns.filter((platform) => logsOf(platform, row).some((log) => search.excerpt(log, names[row])));
    const candidates = [
      platformNamed(on),
      worstPlatform(found.length ? found : columns, row),
      worstPlatform(platforms, row),
    ];
    const platform = candidates.find(hasTab);
    details.show({ row, platform, search, canClose: details.canClose });
    list().choose(row, platform);
  } else if (isOpen) {
    details.showUnknown(test);
  }
  if (narrow.matches && isOpen && !wasOpen) details.focus();
  if (narrow.matches && wasOpen && !isOpen) focusList();
}

function render() {
  const { view, search, result, platform } = address.state;
  const listed = JSON.stringify([view, search, result, platform]);
  if (listed !== listing?.listed) {
    renderList(address.state);
    listing.listed = listed;
  }
  renderDetails(address.state);
}

function addOptions() {
  byId("platform").append(
    new Option("All platforms", ""),
    ...platforms.map(({ name }) => new Option(visible(name), name)),
  );
  const codes = element("optgroup", { label: "Result code" });
  const causes = element("optgroup", { label: "Cause" });
  for (const [value, [label]] of FILTERS) {
    const list = value.startsWith("code:") ? codes : value.startsWith("cause:") ? causes : byId("result");
    list.append(new Option(label, value));
  }
  byId("result").append(codes, ...(groups.length ? [causes] : []));
}

function listen() {
  for (const button of byId("views").children) button.onclick = () => address.push({ view: button.value });
  for (const key of ["result", "platform"]) {
    byId(key).onchange = () => address.push({ [key]: byId(key).value, ...NO_TEST });
  }
  // Back undoes a whole search, rather than a letter of it.
  byId("search").oninput = () => {
    const changes = { search: byId("search").value, ...NO_TEST };
    if (address.state.search && changes.search) address.replace(changes);
    else address.push(changes);
  };
  byId("search").onkeydown = (event) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "ArrowDown")) return;
    event.preventDefault();
    focusList();
  };
  byId("clear").onclick = () => {
    address.push({ search: "", result: "", platform: "" });
    byId("search").focus();
  };
  document.onkeydown = (event) => {
    if (event.target === byId("search") || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape" && !byId("details").hidden) closeDetails();
    if (event.key === "/") {
      event.preventDefault();
      if (narrow.matches) address.push(NO_TEST);
      byId("search").focus();
      byId("search").select();
    }
  };
  narrow.onchange = render;
}

byId("details").hidden = true;
byId("overview").open = !narrow.matches;
showOverview(({ name }) => address.push({ platform: address.state.platform === name ? "" : name, ...NO_TEST }));
showCauses((filter) => address.push({ result: address.state.result === filter ? "" : filter, ...NO_TEST }));
addOptions();
listen();
render();
