// Where trouble clusters: one place for each episode that has a cause.
const MOST_PLACES = 8;

// The fullest cell takes every spot within the radius of its centre, and so on down.
function clustersOf(spots, radius) {
  const cellOf = (x, y) => `${Math.floor(x / radius)},${Math.floor(y / radius)}`;
  const centreOf = (some) => ["x", "y"].map((axis) => some.reduce((sum, spot) => sum + spot[axis], 0) / some.length);
  const cells = grouped(spots, ({ x, y }) => cellOf(x, y));
  const [taken, clusters] = [new Set(), []];
  for (const cell of [...cells.values()].sort((a, b) => b.length - a.length)) {
    const seeds = cell.filter((spot) => !taken.has(spot));
    if (!seeds.length) continue;
    const [x, y] = centreOf(seeds);
    const around = [-radius, 0, radius].flatMap((dx) => [-radius, 0, radius].flatMap((dy) => cells.get(cellOf(x + dx, y + dy)) ?? []));
    const members = [...new Set([...seeds, ...around.filter((spot) => !taken.has(spot) && Math.hypot(spot.x - x, spot.y - y) <= radius)])];
    for (const spot of members) taken.add(spot);
    const centre = centreOf(members);
    clusters.push({ centre, name: `(${centre.map((metres) => metres.toFixed(1)).join(", ")})`, rows: members.map(({ row }) => row).sort((a, b) => a - b) });
  }
  return clusters.sort((a, b) => b.rows.length - a.rows.length);
}

const tallyOf = (facet, rows) => [...grouped(rows, (row) => valueOf(facet, row))]
  .sort((a, b) => b[1].length - a[1].length).map(([name, some]) => `${name}:\u00a0${whole(some.length)}`).join(", ");

function choosePlace(place) {
  view.place = place;
  refresh();
}

function troubleMap(ground, clusters, radius) {
  const { extent, name } = grounds[ground];
  const picture = new Picture(ground, extent, fitting(540), "Where trouble clusters");
  const largest = Math.max(4, clusters[0].rows.length);
  for (const cluster of clusters) {
    const [cx, cy, count] = [picture.x(cluster.centre[0]), picture.y(cluster.centre[1]), cluster.rows.length];
    const r = Math.max(4, Math.max(16, 0.6 * radius * picture.scale) * Math.sqrt(count / largest));
    picture.add(shape("g", { class: "spot", click: () => choosePlace(cluster) },
      shape("title", {}, `${cluster.name}: ${tallyOf(CAUSE, cluster.rows)}`),
      shape("circle", { cx, cy, r, ...stroke("#a84600", 1.2), fill: "#f5b27a", "fill-opacity": 0.8 }),
      r >= 7 && shape("text", { x: cx, y: cy + 4, "text-anchor": "middle", "font-weight": 600 }, whole(count))));
  }
  const count = countOf(clusters.reduce((sum, { rows }) => sum + rows.length, 0), "episode");
  return figureOf("trouble " + name, ["Trouble ", element("span", {}, [count, name].filter(Boolean).join(", "))], picture.svg);
}

function troubleTable(clusters, radius) {
  const heads = ["Near (x, y)", "Episodes", "Causes", ...(runs.length > 1 ? ["Runs"] : [])];
  const table = element("table", { "data-name": "trouble" },
    element("thead", {}, element("tr", {}, heads.map((head, at) => element("th", at === 1 ? {} : { class: "text" }, head)))),
    element("tbody", {}, clusters.slice(0, MOST_PLACES).map((cluster) => element("tr", {},
      element("td", { class: "text" }, element("button", { class: "link", click: () => choosePlace(cluster) }, cluster.name)),
      element("td", {}, cluster.rows.length),
      [CAUSE, RUN].slice(0, heads.length - 2).map((facet) => element("td", { class: "text wrap" }, tallyOf(facet, cluster.rows)))))));
  const which = clusters.length > MOST_PLACES ? `The ${MOST_PLACES} worst of ${whole(clusters.length)} places` : "Places";
  const panel = element("div", { class: "panel" },
    element("h3", {}, which + " ", element("span", {}, `each about ${radius} m in radius`)), element("div", { class: "scroll" }, table));
  offerCsv(table);
  return panel;
}

function drawTrouble() {
  const { rows, points, grounds: under, placeless } = data.trouble;
  const spots = rows.map((row, at) => ({ row, ground: under[at], x: points[2 * at] / 100, y: points[2 * at + 1] / 100 }))
    .filter(({ row }) => view.matches[row]);
  const unplaced = view.rows.filter((row) => !["none", ...placeless].includes(valueOf(CAUSE, row))).length - spots.length;
  put($("#trouble > .small"), "Each episode with a cause counts once: where it first showed, or else where it ended. ",
    `A ${placeless.join(" or ")} goal is left out. `,
    unplaced > 0 && `For ${countOf(unplaced, "episode")} the place is unknown. `,
    element("span", { class: "screen" }, "Choose a place to see only its episodes."));
  showPictures("#trouble", [...grouped(spots, ({ ground }) => ground)].sort(([a], [b]) => a - b).flatMap(([ground, here]) => {
    const [left, right, bottom, top] = grounds[ground].extent;
    const radius = Math.max(1, roundStep(Math.max(right - left, top - bottom) / 15));
    const clusters = clustersOf(here, radius);
    return [troubleMap(ground, clusters, radius), troubleTable(clusters, radius)];
  }));
}
