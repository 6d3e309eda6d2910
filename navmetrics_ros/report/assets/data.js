// The report's data, and small tools. Text enters the page only as text nodes.
const $ = (selector, within = document) => within.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const { colours, episodes, facets, grounds, meanings, runs } = data;
const [RUN, OUTCOME, CAUSE, ROUTE, ...LABELS] = facets;
const total = RUN.codes.length;
const words = new Intl.Collator("en", { numeric: true });

const valueOf = (facet, row) => facet.values[facet.codes[row]];
const whole = (count) => count.toLocaleString("en");
const countOf = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const fixed = (value, digits) => (value === null ? "n/a" : value.toFixed(digits));
const titleOf = (episode) => `Episode ${episode.number} of ${episode.folder}`;
const hasFailed = (outcome) => outcome !== "success" && outcome !== "unknown";

function filled(made, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else made.setAttribute(name, value);
  }
  for (const part of content.flat(2)) if (part || part === 0) made.append(part);
  return made;
}
const element = (tag, attributes = {}, ...content) => filled(document.createElement(tag), attributes, content);
const shape = (tag, attributes = {}, ...content) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);

function put(parent, ...content) {
  parent.replaceChildren();
  filled(parent, {}, content);
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// The greatest of 1, 2, 5, 10, 20... that is within the limit.
function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return Number((power * [5, 2, 1].find((step) => step * power <= limit * 1.0001)).toPrecision(1));
}

const links = new Map();
for (const episode of episodes) {
  episode.run = RUN.codes[episode.row];
  episode.grounds = [...new Set([...episode.lines, ...episode.marks].map((part) => part[1]))].sort((a, b) => a - b);
  episode.link = "#" + new URLSearchParams({ folder: episode.folder, episode: episode.number });
  if (links.has(episode.link)) episode.link += "&run=" + episode.run;
  links.set(episode.link, episode);
}
