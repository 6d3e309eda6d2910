// The view of one episode. The address holds its link while it is open.
const dialog = $("#episode");
const opened = { episode: null, at: 0, isFresh: false };

function openEpisode(episode) {
  if (!episode) return;
  history.replaceState(null, "", episode.link);
  showEpisode(episode);
}

function neighbours() {
  const among = view.ordered.includes(opened.episode) ? view.ordered : sorted(episodes);
  const at = among.indexOf(opened.episode);
  return { previous: among[at - 1], next: among[at + 1], position: `${whole(at + 1)} of ${whole(among.length)}` };
}

function factsOf(episode) {
  const { row, flags, started, offset } = episode;
  const explained = (kind, name) => [name, Object.hasOwn(meanings[kind], name) && element("small", {}, " " + meanings[kind][name])];
  const date = started > 1e9 && started < 1e10 && ` (${new Date(1000 * started).toISOString().slice(0, 19).replace("T", " ")} UTC)`;
  return [
    ["Outcome", explained("outcome", valueOf(OUTCOME, row))],
    ["Cause", valueOf(CAUSE, row)],
    ["Nav2's verdict", episode.nav2 ?? "not recorded"],
    ...[RUN, ROUTE, ...LABELS].map((facet) => [facet.name, valueOf(facet, row)]),
    ...numberColumns.map(({ title, read, digits, inTable }) => [title, (inTable || read(episode) !== null) && fixed(read(episode), digits)]),
    ...flags.map((flag) => ["Flag", explained("flag", flag)]),
    ["Note", episode.note],
    ["Recording", episode.recording],
    ["Starts in it at", offset !== null && `${offset.toFixed(1)} s`],
    ["Start on the robot's clock", started !== null && [`${started.toFixed(1)} s`, date]],
    ["Id", episode.id],
  ].filter(([, value]) => value).map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)));
}

function episodePicture(episode, ground) {
  const picture = new Picture(ground, frameOf([episode]), fitting(510), "The episode on its map").draw([episode]);
  picture.add(episode.events.map((event, at) =>
    event.spot?.[0] === ground && eventBadge(picture.x(event.spot[1]), picture.y(event.spot[2]) - 12, at + 1, event)).reverse());
  return figureOf(`${titleOf(episode)} ${grounds[ground].name}`.trim(), grounds[ground].name, picture.svg);
}

function showEpisode(episode) {
  opened.episode = episode;
  const { previous, next, position } = neighbours();
  const timeline = episode.timeline && timelineOf(episode);
  put($("#episode-title"), titleOf(episode));
  put($("#sentence"), episode.sentence);
  put($("#position"), position);
  $("#previous").disabled = !previous;
  $("#next").disabled = !next;
  $("#own-link").href = episode.link;
  $("#no-picture").hidden = episode.grounds.length > 0;
  put($("#episode-pictures"), episode.grounds.map((ground) => episodePicture(episode, ground)));
  put($(".legend", dialog), legendOf([episode]));
  put($("#timeline"), timeline && figureOf(titleOf(episode) + " timeline", null, timeline));
  put($("#events"), episode.events.map(({ time, until, count, kind, evidence }) =>
    element("li", {}, time !== null && `${time.toFixed(1)}${until - time >= 1 ? " to " + until.toFixed(1) : ""} s, `,
      element("b", {}, kind), evidence && ": " + evidence, count > 1 && ` (${whole(count)} times)`)));
  put($(".facts"), factsOf(episode));
  put($("#commands"), episode.commands.map((command) => element("code", {}, command)));
  if (!dialog.open) {
    Object.assign(opened, { at: performance.now(), isFresh: true });
    dialog.showModal();
  }
}

function followLink() {
  if (links.has(location.hash)) showEpisode(links.get(location.hash));
  else if (dialog.open) dialog.close();
  $("#no-such-episode").hidden = links.has(location.hash) || !location.hash.includes("episode=");
}

// The second half of a double click or tap lands on the view that the first half opened.
function dropSecondClick(event) {
  const isSecond = event.detail > 1 || (event.pointerType === "touch" && performance.now() - opened.at < 400);
  opened.isFresh &&= isSecond;
  if (opened.isFresh) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

function startEpisodes() {
  for (const kind of ["mousedown", "click"]) {
    dialog.addEventListener(kind, (event) => (kind === "click" || event.detail > 1) && dropSecondClick(event), true);
  }
  dialog.addEventListener("click", ({ target, clientX: x, clientY: y }) => {
    const box = dialog.getBoundingClientRect();
    if (target === dialog && (x < box.left || x > box.right || y < box.top || y > box.bottom)) dialog.close();
  });
  dialog.addEventListener("close", () => {
    if (!dialog.open && location.hash === opened.episode.link) history.replaceState(null, "", location.pathname + location.search);
  });
  addEventListener("keydown", ({ key, altKey }) => {
    if (dialog.open && !altKey) openEpisode(neighbours()[{ ArrowLeft: "previous", ArrowRight: "next" }[key]]);
  });
  for (const way of ["previous", "next"]) $("#" + way).addEventListener("click", () => openEpisode(neighbours()[way]));
  $("#close").addEventListener("click", () => dialog.close());
  addEventListener("hashchange", followLink);
  followLink();
}
