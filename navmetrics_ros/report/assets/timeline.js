// An episode's speed, distance to go and height over time, under its numbered events.
function eventBadge(x, y, number, { kind }) {
  const fill = Object.hasOwn(meanings.cause, kind) ? "#a84600" : colours.muted;
  return shape("g", { class: "event" }, shape("circle", { cx: x, cy: y, r: 8, fill, stroke: "#fff" }),
    shape("text", { x, y: y + 3.5, fill: "#fff", "font-size": 10, "text-anchor": "middle" }, number));
}

function timelineOf({ timeline, events, run, values: [ne] }) {
  const { first, last, speed, toGo, height, isBelieved } = timeline;
  const step = speed && ((last - first) / speed.length).toFixed(1);
  const [speedName, distanceName] = isBelieved ? ["Believed speed", "Believed distance"] : ["Speed", "Distance"];
  const series = [["speed", `${speedName} (m/s), mean over ${step} s`, speed], ["to-go", `${distanceName} to go (m), straight`, toGo],
    ["height", "Height (m)", height]].filter(([, , cm]) => cm);
  const [width, left, top, band] = [fitting(510), 42, events.length ? 20 : 0, 100];
  const bottom = top + band * series.length;
  const end = Math.max(timeline.end, ...events.map(({ time }) => time ?? 0));
  const x = (time) => left + ((width - left - 14) * time) / end;
  const svg = shape("svg", { class: "picture", viewBox: `0 0 ${width} ${bottom + 34}`, role: "img", "aria-label": "Timeline", ...FONT });
  const caption = (at, y, anchor, text) => shape("text", { x: at, y, "text-anchor": anchor, fill: colours.muted, "font-size": 11 }, text);
  const timed = events.map((event, at) => [event, at + 1]).filter(([{ time }]) => time !== null).reverse();
  filled(svg, {}, timed.map(([event, number]) => [
    shape("path", { d: `M${x(event.time)},9V${bottom}`, ...stroke(colours.reference, 0.8), "stroke-dasharray": "2 3" }),
    eventBadge(x(event.time), 9, number, event)]));
  series.forEach(([name, title, cm], row) => {
    const known = cm.filter((value) => value !== null).map((value) => value / 100);
    const hasNe = cm === toGo && ne !== null;
    if (hasNe) known.push(ne);
    const unit = roundStep(Math.max(0.1, Math.max(0, ...known) - Math.min(0, ...known)) / 2);
    const [low, high] = [Math.floor(Math.min(0, ...known) / unit) * unit, Math.ceil(Math.max(unit, ...known) / unit) * unit];
    const base = top + band * (row + 1) - 4;
    const y = (value) => base - ((band - 30) * (value - low)) / (high - low);
    const timeAt = (at) => first + (last - first) * (cm === speed ? (at + 0.5) / cm.length : at / (cm.length - 1));
    const d = cm.map((value, at) => (value === null ? "" :
      `${(cm[at - 1] ?? null) === null ? "M" : "L"}${x(timeAt(at)).toFixed(1)},${y(value / 100).toFixed(1)}h0`)).join("");
    filled(svg, {}, [
      [low, high].map((value) => [shape("path", { d: `M${left},${y(value)}H${x(end)}`, ...stroke(colours.rule, 1) }),
        caption(left - 6, y(value) + 4, "end", Number(value.toPrecision(3)))]),
      shape("text", { x: left, y: y(high) - 7, stroke: "#fff", "stroke-width": 4, "paint-order": "stroke" }, title),
      shape("path", { class: name, d, ...stroke(runs[run].colour, 1.8), "stroke-linecap": "round" }),
      hasNe && [shape("circle", { class: "ne", cx: x(timeline.end), cy: y(ne), r: 3, fill: colours.belief }),
        caption(x(timeline.end), y(ne) + (y(ne) < y(high) + 16 ? 15 : -7), "middle", "NE")]]);
  });
  const tick = roundStep(end / 3);
  for (let at = 0; at * tick <= end; at++) svg.append(caption(x(at * tick), bottom + 12, "middle", Number((at * tick).toPrecision(3))));
  svg.append(caption(x(end / 2), bottom + 28, "middle", speed ? "Seconds from the start" : "Points from the start"));
  return series.length ? svg : null;
}
