// Saving figures as SVG or PNG, and tables as CSV.
function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name.replace(/[^\p{L}\p{N}.]+/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

const saveButtons = (actions) => element("span", { class: "save" }, "Save",
  Object.entries(actions).map(([kind, click]) => element("button", { class: "link", click }, kind)));

// A picture on white, above its title and the names of its runs.
function standalone(picture, title) {
  const { width, height } = picture.viewBox.baseVal;
  const drawn = [...picture.querySelectorAll("[data-run]")].map((line) => Number(line.dataset.run));
  const wrapped = (text, run) => text.match(new RegExp(`.{1,${Math.floor(width / 8)}}(?=\\s|$)|\\S{1,${Math.floor(width / 8)}}`, "gu"))
    ?.map((part, index) => [part.trim(), run, index]) ?? [];
  const lines = [...wrapped(title), ...[...new Set(drawn)].flatMap((run) => wrapped(runs[run].name, run))];
  const full = height + 16 * lines.length + 8;
  const copy = shape("svg", { width, height: full, viewBox: `0 0 ${width} ${full}`, ...FONT },
    shape("rect", { width, height: full, fill: "#fff" }),
    filled(picture.cloneNode(true), { width, height }, []),
    lines.map(([text, run, index], row) => {
      const y = height + 16 * row + 16;
      return [run !== undefined && !index && shape("path", { d: `M4,${y - 4}h22`, ...runLine(run, 2) }),
        shape("text", { x: run === undefined ? 4 : 32, y }, text)];
    }));
  return new XMLSerializer().serializeToString(copy);
}

function svgOf(figure) {
  const image = $("img", figure);
  if (!image) return standalone($(".picture", figure), $("figcaption", figure)?.textContent ?? figure.dataset.name);
  return new TextDecoder().decode(Uint8Array.from(atob(image.src.split(",")[1]), (byte) => byte.charCodeAt(0)));
}

async function savePng(name, svg) {
  const image = element("img", { src: "data:image/svg+xml," + encodeURIComponent(svg) });
  await image.decode();
  const canvas = element("canvas", { width: 3 * image.naturalWidth, height: 3 * image.naturalHeight });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(name, blob));
}

function saveable(figure) {
  const { name } = figure.dataset;
  figure.append(saveButtons({
    SVG: () => download(name + ".svg", new Blob([svgOf(figure)], { type: "image/svg+xml" })),
    PNG: () => savePng(name + ".png", svgOf(figure)),
  }));
  return figure;
}

// Text that a spreadsheet would run as a formula gets an apostrophe, as in episodes.csv.
function csvCell(value) {
  const text = String(value ?? "");
  const isFormula = /^ *[=+\-@\t\r]/.test(text) && Number.isNaN(Number(text));
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

const cellsOf = (table) => [...table.rows].map((row) =>
  [...row.cells].map((cell) => cell.dataset.value ?? cell.textContent.trim().replace(/\s+/g, " ")));

function offerCsv(table, rows = () => cellsOf(table)) {
  const text = () => "\ufeff" + rows().map((row) => row.map(csvCell).join(",") + "\r\n").join("");
  const name = (table.dataset.name ?? "table").toLowerCase() + ".csv";
  table.parentElement.after(saveButtons({ CSV: () => download(name, new Blob([text()], { type: "text/csv" })) }));
}
