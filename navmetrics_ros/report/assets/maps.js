// The trajectories of each run, and the runs overlaid on each route.
function showPictures(section, figures) {
  const isEmpty = !figures.length && !chosen.size && !view.place;
  $(section).hidden = $(`nav [href="${section}"]`).hidden = isEmpty;
  put($(section + " .pictures"), figures.length ? figures : element("p", { class: "small" }, "Nothing to draw for these filters."));
}

function drawTrajectories() {
  put($("#trajectories .legend"), legendOf(view.listed));
  showPictures("#trajectories", grounds.flatMap((ground, index) => {
    const here = view.listed.filter((drive) => drive.grounds.includes(index));
    return [...grouped(here, (drive) => drive.run)].map(([run, drives]) => {
      const name = [runs[run].name, ground.name].filter(Boolean).join(", ");
      const picture = new Picture(index, ground.extent, fitting(540), "Trajectories of " + name);
      const about = [countOf(drives.length, "episode") + (episodes.length < total ? " drawn" : ""), ground.name].filter(Boolean).join(", ");
      const caption = [swatch(run), runs[run].name + " ", element("span", {}, about)];
      return figureOf("trajectories " + name, caption, picture.draw(drives).opening(drives).svg);
    });
  }));
}

function successesOf(run, rows) {
  const having = (outcome) => rows.filter((row) => valueOf(OUTCOME, row) === outcome).length;
  const unknown = having("unknown") ? `, ${whole(having("unknown"))} unknown` : "";
  return element("span", { title: runs[run].name }, swatch(run), `${whole(having("success"))} of ${whole(rows.length)}${unknown}`);
}

function drawRoutes() {
  const rowsOf = grouped(view.rows, (row) => ROUTE.codes[row]);
  const drivesOf = grouped(view.listed.filter((drive) => drive.grounds.length), ({ row }) => ROUTE.codes[row]);
  const routes = (chosen.has(ROUTE) ? [...chosen.get(ROUTE).codes] : data.routes).filter((route) => drivesOf.has(route));
  put($("#routes .legend"), runs.map(({ name }, run) => element("span", {}, swatch(run), name)));
  showPictures("#routes", routes.flatMap((route) => {
    const [name, rows, drives] = [ROUTE.values[route], rowsOf.get(route), drivesOf.get(route)];
    return [...new Set(drives.flatMap((drive) => drive.grounds))].sort((a, b) => a - b).map((ground) => {
      const here = drives.filter((drive) => drive.grounds.includes(ground));
      const picture = new Picture(ground, frameOf(drives), innerWidth > 600 ? 250 : 170, "Route " + name);
      const about = [grounds[ground].name, here.length < rows.length && `${here.length} of ${whole(rows.length)} drawn`];
      const counts = [...grouped(rows, (row) => RUN.codes[row])].map((each) => successesOf(...each));
      const caption = [name + " ", element("span", {}, about.filter(Boolean).join(", "))];
      return figureOf("route " + name, caption, picture.draw(here).opening(here).svg, element("p", { class: "legend" }, counts));
    });
  }));
}
