// Starts the page.
function refresh() {
  applyFilters();
  drawTrajectories();
  drawTrouble();
  drawTable();
  drawRoutes();
}

function setTheme(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  $("#theme").textContent = isDark ? "Light theme" : "Dark theme";
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
setTheme(prefersDark.matches);
prefersDark.addEventListener("change", ({ matches }) => setTheme(matches));
$("#theme").addEventListener("click", () => setTheme(!document.documentElement.classList.contains("dark")));

document.querySelectorAll(".charts figure").forEach(saveable);
for (const each of document.querySelectorAll("table:not(#episode-table)")) offerCsv(each);
for (const button of document.querySelectorAll("[data-facet]")) {
  button.addEventListener("click", () => showOnly(button.dataset.facet === "Cause" ? CAUSE : OUTCOME, button.textContent));
}
if ($(".cards")) {
  const figuresOf = (card) => [...card.querySelectorAll(".figure")].map((figure) =>
    [$("h3", card).firstChild, ...[".name", "b", "small", ".doubts"].map((part) => $(part, figure))].map((part) => part?.textContent.trim()));
  offerCsv($(".card"), () => [["Measure", "Run", "Value", "95% interval", "Doubts"], ...[...document.querySelectorAll(".card")].flatMap(figuresOf)]);
}
put($("#choices"), facets.map(choiceFor));
$("#clear").addEventListener("click", () => {
  clearFilters();
  refresh();
});
startTable();
refresh();
startEpisodes();
