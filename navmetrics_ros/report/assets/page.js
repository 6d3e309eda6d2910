"use strict";
const table = document.getElementById("episode-table");
const headings = [...table.tHead.rows[0].cells];
const dialog = document.getElementById("episode");
const rowOf = (element) => document.getElementById("episode" + element.dataset.episode);

// Unknown values go last in either direction.
function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const words = new Intl.Collator(undefined, { numeric: true });
  const rows = [...table.tBodies[0].rows].sort((one, other) => {
    const [a, b] = [one, other].map((row) => row.cells[heading.cellIndex]);
    if (!("value" in a.dataset)) return sign * words.compare(a.textContent, b.textContent);
    const [x, y] = [a.dataset.value, b.dataset.value];
    return x === "" || y === "" ? (x === "") - (y === "") : sign * (x - y);
  });
  table.tBodies[0].append(...rows);
  headings.forEach((each) => each.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

function show(row) {
  const { episode, about, map, view } = row.dataset;
  const picture = dialog.querySelector(".picture");
  document.getElementById("episode-title").textContent = "Episode " + episode;
  document.getElementById("episode-about").textContent = about;
  document.getElementById("no-picture").hidden = Boolean(view);
  picture.toggleAttribute("hidden", !view);
  if (view) {
    picture.setAttribute("viewBox", view);
    ["map" + map, "lines" + episode, "marks" + episode].forEach((id, layer) =>
      picture.children[layer].setAttribute("href", "#" + id));
  }
  const facts = [...row.cells].slice(1).filter((cell) => cell.textContent).map((cell) =>
    element("div", element("dt", headings[cell.cellIndex].textContent), element("dd", cell.textContent)));
  dialog.querySelector(".facts").replaceChildren(...facts);
  dialog.showModal();
}

headings.forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));
document.addEventListener("click", ({ target }) => {
  const chosen = target.closest("[data-episode]");
  if (chosen) show(rowOf(chosen));
});
dialog.addEventListener("click", ({ target, clientX: x, clientY: y }) => {
  const box = dialog.getBoundingClientRect();
  const outside = x < box.left || x > box.right || y < box.top || y > box.bottom;
  if (target === dialog && outside) dialog.close();
});
document.getElementById("group")?.addEventListener("change", ({ target: { value } }) => {
  for (const shape of document.querySelectorAll("#trajectories use[data-episode]")) {
    shape.toggleAttribute("hidden", value !== "" && rowOf(shape).dataset.group !== value);
  }
});
