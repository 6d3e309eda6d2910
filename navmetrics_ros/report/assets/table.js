// The table of episodes. The outcome comes next to the number, so that a phone shows it.
const FIRST_ROWS = 100;
const table = $("#episode-table");
const order = { column: null, sign: 1, isWhole: false };
const facetColumn = (facet, look = "text") => ({ title: facet.name, look, read: ({ row }) => valueOf(facet, row) });
const numberColumns = data.columns.map((column, at) => ({ ...column, read: ({ values }) => values[at] }));
const columns = [
  { title: "#", digits: 0, read: ({ number }) => number },
  facetColumn(OUTCOME, "text outcome"),
  { title: "Cause", look: "text", read: ({ row }) => (valueOf(CAUSE, row) === "none" ? null : valueOf(CAUSE, row)) },
  runs.length > 1 && facetColumn(RUN),
  episodes.some(({ folder, run }) => folder !== runs[run].name) && { title: "Folder", look: "text", read: ({ folder }) => folder },
  ...LABELS.filter((facet) => facet.inTable).map((facet) => facetColumn(facet)),
  { title: "Nav2", look: "text", read: ({ nav2 }) => nav2 },
  facetColumn(ROUTE),
  ...numberColumns.filter((column) => column.inTable),
  { title: "Flags", look: "text wrap", read: ({ flags }) => flags.join(", ") || null },
].filter(Boolean);

// Unknown values go last in either direction.
function sorted(some) {
  if (!order.column) return some;
  const { read, look } = order.column;
  return [...some].sort((one, other) => {
    const [a, b] = [read(one), read(other)];
    if (a === null || b === null) return (a === null) - (b === null);
    return order.sign * (look ? words.compare(a, b) : a - b);
  });
}

function cellOf(episode, { read, look, digits }, at) {
  const value = read(episode);
  if (!at) return element("td", {}, element("a", { href: episode.link, "aria-label": titleOf(episode) }, value));
  if (!look) return element("td", {}, fixed(value, digits));
  if (at > 1) return element("td", { class: value?.length > 30 ? look + " name" : look }, value);
  return element("td", { class: `${look} ${hasFailed(value) ? "failed" : value}`, title: meanings.outcome[value] ?? "" }, value);
}

function drawTable(isWhole = order.isWhole) {
  view.ordered = sorted(view.listed);
  const shown = isWhole ? view.ordered : view.ordered.slice(0, FIRST_ROWS);
  put(table.tBodies[0], shown.map((episode) => element("tr", {
    click: (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      openEpisode(episode);
    },
  }, columns.map((column, at) => cellOf(episode, column, at)))));
  $("#all-rows").hidden = shown.length === view.ordered.length;
  $("#all-rows").textContent = `These are the first ${FIRST_ROWS} rows. Show all ${whole(view.ordered.length)}`;
}

function sortBy(column, heading) {
  order.sign = order.column === column ? -order.sign : 1;
  order.column = column;
  for (const each of heading.parentElement.cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
  drawTable();
}

function startTable() {
  put(table.tHead, element("tr", {}, columns.map((column) =>
    element("th", { class: column.look ? "text" : "", click: ({ currentTarget }) => sortBy(column, currentTarget) },
      element("button", {}, column.title)))));
  const saved = [{ title: "Episode", read: ({ number }) => number }, ...columns.slice(1), { title: "episode_id", read: ({ id }) => id }];
  offerCsv(table, () => [saved.map(({ title }) => title), ...view.ordered.map((episode) => saved.map(({ read }) => read(episode)))]);
  $("#all-rows").addEventListener("click", () => drawTable((order.isWhole = true)));
  addEventListener("beforeprint", () => drawTable(true));
  addEventListener("afterprint", () => drawTable());
}
