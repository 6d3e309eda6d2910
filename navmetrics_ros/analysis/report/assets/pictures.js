"use strict";
// Draws episodes on their map. Units are centimetres, and a box is [left, top, right, bottom].
const pictures = JSON.parse(document.getElementById("pictures").textContent);

function addShape(parent, tag, attributes) {
  const shape = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return parent.appendChild(shape);
}

// The 4:3 view that holds every box, with a margin.
function viewOf(boxes) {
  const [left, top, right, bottom] = [Math.min, Math.min, Math.max, Math.max].map(
    (outer, edge) => boxes.reduce((most, box) => outer(most, box[edge]), boxes[0][edge]),
  );
  const width = 1.08 * Math.max(right - left + 50, ((bottom - top + 50) * 4) / 3, 200);
  const height = (width * 3) / 4;
  return { x: (left + right - width) / 2, y: (top + bottom - height) / 2, width, height };
}

function drawPicture(svg, rows, mapId, zoom) {
  const map = pictures.maps[mapId];
  const episodes = rows.map((row) => pictures.episodes[row]);
  const boxes = episodes.map((episode) => episode.box).filter(Boolean);
  if (map && !(zoom && boxes.length)) boxes.push(map.known);
  svg.replaceChildren();
  svg.toggleAttribute("hidden", !boxes.length);
  if (!boxes.length) return;

  const view = viewOf(boxes);
  svg.setAttribute("viewBox", Object.values(view).join(" "));
  const pixel = view.width / (Math.min(svg.clientWidth, (svg.clientHeight * 4) / 3) || 400);
  if (map) {
    const [x, y, right, bottom] = map.box;
    const size = { width: right - x, height: bottom - y, preserveAspectRatio: "none" };
    addShape(svg, "image", { href: map.image, x, y, ...size });
  }
  const references = new Set(episodes.map((episode) => episode.reference));
  addShape(svg, "path", { class: "reference", d: [...references].join("") });
  const crowded = rows.length > 30;
  for (const row of rows) drawDriven(svg, row, crowded);
  for (const episode of episodes) drawMarks(svg, episode, crowded ? 0.7 * pixel : pixel);
  drawRuler(svg, view, pixel);
}

function drawDriven(svg, row, crowded) {
  const { run, driven } = pictures.episodes[row];
  const { colour, dashes } = pictures.runs[run];
  const width = crowded ? 1 : 1.8;
  if (!driven) return;
  addShape(svg, "path", {
    class: "driven",
    d: driven,
    stroke: colour,
    opacity: crowded ? 0.45 : 0.9,
    "stroke-width": width,
    "stroke-dasharray": dashes.map((dash) => dash * width).join(" ") || "none",
    "data-row": row,
  });
}

function drawMarks(svg, episode, pixel) {
  const circle = (name, [cx, cy], r) => addShape(svg, "circle", { class: name, cx, cy, r });
  if (episode.start) circle("start", episode.start, 3 * pixel);
  if (episode.goal) circle("goal", episode.goal, Math.max(episode.radius, 2 * pixel));
  if (episode.final && episode.failed) {
    const [x, y] = episode.final.map((centre) => centre - 3 * pixel);
    const stroke = pictures.runs[episode.run].colour;
    addShape(svg, "rect", { class: "failed", x, y, width: 6 * pixel, height: 6 * pixel, stroke });
  }
  const size = 8 * pixel;
  for (const [x, y] of episode.collisions) {
    const d = `M${x - size / 2} ${y - size / 2}l${size} ${size}m0 ${-size}l${-size} ${size}`;
    addShape(svg, "path", { class: "collision", d });
  }
}

function drawRuler(svg, view, pixel) {
  const decade = 10 ** Math.floor(Math.log10(view.width / 6));
  const length = decade * [5, 2, 1].find((step) => step * decade <= view.width / 6);
  const [x, y] = [view.x + 6 * pixel, view.y + view.height - 6 * pixel];
  addShape(svg, "path", { class: "ruler", d: `M${x} ${y}h${length}` });
  const place = { x: x + length + 5 * pixel, y: y + 4 * pixel, "font-size": 11 * pixel };
  addShape(svg, "text", place).textContent = `${length / 100} m`;
}
