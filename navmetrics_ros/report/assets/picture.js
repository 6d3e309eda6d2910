// Drives on a map, as SVG in pixels that needs no style sheet.
const FONT = { "font-family": "system-ui, sans-serif", "font-size": 12, fill: colours.ink };
const REACH_PX = 20;
const CROWD = 60;
const stroke = (colour, width) => ({ fill: "none", stroke: colour, "stroke-width": width, "stroke-linejoin": "round" });
const circle = (x, y, r) => `M${x - r},${y}a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`;
const square = (x, y, r) => `M${x - r},${y - r}h${2 * r}v${2 * r}h${-2 * r}z`;
const LINES = {
  reference: { name: "shortest path", ...stroke(colours.reference, 1.4), "stroke-dasharray": "1.4 3" },
  error: stroke(colours.belief, 1.2),
};
const MARKS = {
  goal: { name: "goal and radius", outline: circle, size: 4.5, look: stroke(colours.goal, 1.5) },
  start: { name: "start", outline: circle, size: 2.5, look: { fill: colours.ink } },
  believed: { name: "believed end", outline: square, size: 3, look: { ...stroke(colours.belief, 1.4), fill: "#fff" } },
  failed: { name: "failed here", outline: circle, size: 4, look: { ...stroke(colours.ink, 1.5), fill: "#fff" } },
  measured: { name: "measured end", outline: circle, size: 2, look: { fill: colours.belief } },
  collision: { name: "collision", outline: square, size: 3, look: { ...stroke(colours.ink, 1.2), fill: "#f0e442" } },
};

const runLine = (run, width) =>
  ({ ...stroke(runs[run].colour, width), "stroke-dasharray": runs[run].dashes.map((dash) => 1.6 * dash).join(" ") || "none" });
const key = (attributes) => shape("svg", { class: "swatch", viewBox: "0 0 22 10", "aria-hidden": true }, shape("path", attributes));
const swatch = (run) => key({ d: "M0,5H22", ...runLine(run, 2.5) });
const fitting = (width) => Math.min(width, Math.max(240, innerWidth - 54));

function legendOf(drives) {
  const kinds = new Set(drives.flatMap((drive) => [...drive.lines, ...drive.marks].map(([kind]) => kind)));
  return [
    kinds.has("reference") && element("span", {}, key({ d: "M0,5H22", ...LINES.reference }), LINES.reference.name),
    ...Object.entries(MARKS).filter(([kind]) => kinds.has(kind)).map(([, { name, outline, size, look }]) =>
      element("span", {}, key({ d: outline(16, 5, size), ...look }), name)),
  ];
}

// A 4:3 view of some drives, with room around them.
function frameOf(drives) {
  let [left, right, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
  const hold = (x, y) => ([left, right, bottom, top] = [Math.min(left, x), Math.max(right, x), Math.min(bottom, y), Math.max(top, y)]);
  for (const { lines, marks } of drives) {
    for (const [, , cm] of lines) for (let at = 0; at < cm.length; at += 2) hold(cm[at] / 100, cm[at + 1] / 100);
    for (const [, , x, y] of marks) hold(x, y);
  }
  const half = Math.max(1.1 * (right - left) + 1.5, (1.1 * (top - bottom) + 1.5) / 0.75) / 2;
  const [x, y] = [(left + right) / 2, (bottom + top) / 2];
  return [x - half, x + half, y - 0.75 * half, y + 0.75 * half];
}

class Picture {
  constructor(ground, [left, right, bottom, top], width, name) {
    const height = Math.min(1.1 * width, (width * (top - bottom)) / (right - left));
    this.ground = ground;
    this.scale = height / (top - bottom);
    this.x = (metres) => Math.round(10 * (width / 2 + (metres - (left + right) / 2) * this.scale)) / 10;
    this.y = (metres) => Math.round(10 * (top - metres) * this.scale) / 10;
    const metres = roundStep(width / 4 / this.scale);
    const bar = metres * this.scale;
    this.layer = shape("svg", { width, height });
    this.svg = shape("svg", { class: "picture", viewBox: `0 0 ${width} ${height + 20}`, role: "img", "aria-label": name, ...FONT },
      this.layer,
      shape("g", { class: "scale" },
        shape("path", { d: `M2,${height + 8}v6h${bar}v-6`, ...stroke(colours.ink, 1.2) }),
        shape("text", { x: bar + 8, y: height + 16 }, `${metres} m`)));
    const { image } = grounds[ground];
    if (image) {
      const [x0, x1, y0, y1] = image.extent;
      const place = { x: this.x(x0), y: this.y(y1), width: (x1 - x0) * this.scale, height: (y1 - y0) * this.scale };
      // Shrinking by the nearest pixel would lose thin walls.
      const style = image.pixel * this.scale > 2 ? "image-rendering: pixelated" : "";
      this.add(shape("image", { ...place, href: image.href, opacity: 0.75, style }));
    }
  }

  add(...shapes) {
    filled(this.layer, {}, shapes);
  }

  linesOf(drive, kind) {
    return drive.lines.filter((line) => line[0] === kind && line[1] === this.ground).map((line) => line[2]);
  }

  outline(drives, kind) {
    const parts = new Set();
    for (const cm of drives.flatMap((drive) => this.linesOf(drive, kind))) {
      let part = "M";
      for (let at = 0; at < cm.length; at += 2) part += `${this.x(cm[at] / 100)},${this.y(cm[at + 1] / 100)} `;
      parts.add(part);
    }
    return [...parts].join("");
  }

  // Each run is one translucent path, narrower than the one under it, so none hides another.
  draw(drives) {
    const thin = drives.length > CROWD ? 0.6 : 1;
    const byRun = [...grouped(drives, (drive) => drive.run)].sort(([a], [b]) => a - b);
    this.add(shape("path", { class: "reference", d: this.outline(drives, "reference"), ...LINES.reference }));
    byRun.forEach(([run, members], place) => {
      const wider = 1 + (2 * (byRun.length - 1 - place)) / Math.max(byRun.length - 1, 1);
      const look = { ...runLine(run, 1.7 * thin * wider), "stroke-opacity": byRun.length > 1 && members.length > 1 ? 0.5 : 0.85 / Math.sqrt(wider) };
      this.add(shape("path", { "data-run": run, d: this.outline(members, "driven"), ...look }));
    });
    this.add(shape("path", { class: "error", d: this.outline(drives, "error"), ...LINES.error }));
    for (const [kind, { outline, size, look }] of Object.entries(MARKS)) {
      const parts = drives.flatMap(({ marks, radius }) => marks
        .filter((mark) => mark[0] === kind && mark[1] === this.ground)
        .map(([, , x, y]) => outline(this.x(x), this.y(y), kind === "goal" ? Math.max(1.5, radius * this.scale) : size * thin)));
      if (parts.length) this.add(shape("path", { class: kind, d: [...new Set(parts)].join(""), ...look }));
    }
    return this;
  }

  // The drive that passes nearest to the pointer, if any is within reach.
  nearest(drives, { clientX, clientY }) {
    const toScreen = this.svg.getScreenCTM();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toScreen.inverse());
    let [best, least] = [null, REACH_PX / toScreen.a];
    const tryStep = (drive, x0, y0, x1, y1) => {
      const [ax, ay, dx, dy] = [this.x(x0) - x, this.y(y0) - y, (x1 - x0) * this.scale, (y0 - y1) * this.scale];
      const along = Math.min(1, Math.max(0, -(ax * dx + ay * dy) / (dx * dx + dy * dy || 1)));
      const distance = Math.hypot(ax + along * dx, ay + along * dy);
      if (distance < least) [best, least] = [drive, distance];
    };
    for (const drive of drives) {
      for (const [, ground, mx, my] of drive.marks) if (ground === this.ground) tryStep(drive, mx, my, mx, my);
      for (const cm of this.linesOf(drive, "driven")) {
        for (let at = 2; at < cm.length; at += 2) tryStep(drive, cm[at - 2] / 100, cm[at - 1] / 100, cm[at] / 100, cm[at + 1] / 100);
      }
    }
    return best;
  }

  opening(drives) {
    const [glow, tip] = [shape("path", stroke(colours.ink, 3)), shape("title")];
    const point = (drive) => {
      glow.setAttribute("d", drive ? this.outline([drive], "driven") : "");
      tip.textContent = drive ? `${titleOf(drive)}. ${drive.sentence}` : "";
      this.svg.style.cursor = drive ? "pointer" : "";
    };
    this.add(glow);
    filled(this.svg, {
      pointermove: (event) => point(this.nearest(drives, event)),
      pointerleave: () => point(null),
      click: (event) => openEpisode(this.nearest(drives, event)),
    }, [tip]);
    return this;
  }
}

const figureOf = (name, caption, svg, ...below) =>
  saveable(element("figure", { "data-name": name }, caption && element("figcaption", {}, caption), svg, below));
