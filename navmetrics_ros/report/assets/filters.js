// The filters. They run over every episode, listed or not, so their counts are whole.
const chosen = new Map();
const view = { rows: [], listed: [], place: null };

function choiceFor(facet) {
  const counts = new Map();
  for (const code of facet.codes) counts.set(code, (counts.get(code) ?? 0) + 1);
  const codes = Object.keys(facet.values).map(Number).filter((code) => counts.has(code));
  if (codes.length < 2 && facet !== OUTCOME && facet !== CAUSE) return null;
  if (facet !== RUN) codes.sort((a, b) => words.compare(facet.values[a], facet.values[b]));
  const options = codes.map((code) => [facet.values[code], [code]]);
  if (facet === OUTCOME) options.unshift(["any failure", codes.filter((code) => hasFailed(facet.values[code]))]);
  if (facet === CAUSE) options.unshift(["any cause", codes.filter((code) => facet.values[code] !== "none")]);
  const change = () => {
    const [name, wanted] = options[facet.select.selectedIndex - 1] ?? [];
    if (wanted) chosen.set(facet, { name, codes: new Set(wanted) });
    else chosen.delete(facet);
    refresh();
  };
  facet.select = element("select", { change, "aria-label": facet.name },
    element("option", {}, "all"), options.map(([name]) => element("option", {}, name)));
  return element("label", {}, facet.name, facet.select);
}

function clearFilters() {
  chosen.clear();
  view.place = null;
  for (const { select } of facets) if (select) select.selectedIndex = 0;
}

function showOnly(facet, name) {
  clearFilters();
  facet.select.value = name;
  facet.select.dispatchEvent(new Event("change"));
  $("#explore").scrollIntoView();
}

function applyFilters() {
  let rows = view.place?.rows ?? Array.from(RUN.codes.keys());
  for (const [facet, { codes }] of chosen) rows = rows.filter((row) => codes.has(facet.codes[row]));
  view.rows = rows;
  view.matches = new Uint8Array(total);
  for (const row of rows) view.matches[row] = 1;
  view.listed = episodes.filter(({ row }) => view.matches[row]);

  const terms = [...chosen].map(([facet, { name }]) => `${facet.name} is ${name}`);
  if (view.place) terms.push(`trouble began near ${view.place.name}`);
  const count = terms.length ? `${whole(rows.length)} of ${countOf(total, "episode")}: ${terms.join(", ")}.` : `All ${countOf(total, "episode")}.`;
  $("#matches").textContent = count + (view.listed.length < rows.length ? ` Listed and drawn: ${whole(view.listed.length)}.` : "");
  $("#clear").hidden = !terms.length;
  for (const facet of facets) facet.select?.classList.toggle("chosen", chosen.has(facet));
}
