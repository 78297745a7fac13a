// A forest goes by its place in the table, in which the last setting changes fastest.
const { settings, searches, plot } = JSON.parse(document.getElementById("explorer-data").textContent);
const form = document.getElementById("landscape-explorer");
const controls = form.elements;
const sizes = settings.map((setting) => setting.levels.length);
const strides = sizes.map((_, setting) => sizes.slice(setting + 1).reduce((product, size) => product * size, 1));
const levelOf = (forest, setting) => Math.floor(forest / strides[setting]) % sizes[setting];
const describe = (forest) =>
  settings.map(({ title, levels }, setting) => `${title.toLowerCase()} = ${levels[levelOf(forest, setting)]}`).join(", ");

async function unpack(option) {
  const packed = (await fetch(option.dataset.table)).body.pipeThrough(new DecompressionStream("gzip"));
  const hundredths = new Int16Array(await new Response(packed).arrayBuffer());
  for (let forest = 1; forest < hundredths.length; forest++) hundredths[forest] += hundredths[forest - 1];
  return hundredths;
}

const tables = await Promise.all([...controls.score.options].map(unpack));
const errorOf = (table, forest) => (table[forest] / 100).toFixed(2);
const bestOf = (table, forests) => forests.reduce((best, forest) => (table[forest] < table[best] ? forest : best));
form.hidden = false;
document.getElementById("explorer-fallback").hidden = true;
await Bokeh.embed.embed_item(plot, "explorer-plot");
const model = (name) => Bokeh.documents.at(-1).get_model_by_name(name);

let x, y, fixed, timer;
const isOnMap = (forest) => fixed.every(([setting, level]) => levelOf(forest, setting) === level);

function readControls() {
  if (controls.x.value === controls.y.value) [controls.x.value, controls.y.value] = [y, x];
  [x, y] = [Number(controls.x.value), Number(controls.y.value)];
  fixed = [];
  settings.forEach((_, setting) => {
    const choice = controls[`fixed${setting}`];
    choice.parentElement.hidden = setting === x || setting === y;
    if (!choice.parentElement.hidden && choice.value) fixed.push([setting, Number(choice.value)]);
  });
}

function drawMap() {
  const table = tables[controls.score.selectedIndex];
  const best = new Array(sizes[x] * sizes[y]).fill(-1);
  for (let forest = 0; forest < table.length; forest++) {
    const cell = levelOf(forest, x) * sizes[y] + levelOf(forest, y);
    if ((best[cell] < 0 || table[forest] < table[best[cell]]) && isOnMap(forest)) best[cell] = forest;
  }
  for (const [side, setting] of [["x", x], ["y", y]]) {
    const { title, levels } = settings[setting];
    const ticks = [...levels.keys()].filter((level) => levels.length <= 10 || level % 10 === 0);
    model(`${side} range`).setv({ start: -0.5, end: levels.length - 0.5 });
    model(`${side} axis`).ticker.ticks = ticks;
    model(`${side} axis`).setv({ axis_label: title, major_label_overrides: new Map(levels.entries()) });
  }
  const numbersFit = (form.clientWidth - 70) / sizes[x] > 36 && sizes[y] <= 10;
  model("cells").data = {
    x: best.map((forest) => levelOf(forest, x)),
    y: best.map((forest) => levelOf(forest, y)),
    error: best.map((forest) => table[forest] / 100),
    text: best.map((forest) => (numbersFit ? errorOf(table, forest) : "")),
    forest: best.map(describe),
  };
  const winner = bestOf(table, best);
  const worst = Math.max(...best.map((forest) => table[forest])) / 100;
  controls.best.value = `The errors on this map run from ${errorOf(table, winner)} (the strongest blue) to ${worst.toFixed(2)}. `
    + `The best is a forest with ${describe(winner)}.`;
}

function drawSearch() {
  const repeats = searches[controls.optimizer.value];
  controls.repeat.max = repeats.length;
  const search = repeats[controls.repeat.value - 1] ?? repeats[0];
  controls.trial.max = search.length;
  const tried = search.slice(0, controls.trial.valueAsNumber);
  const [validation, test] = tables;
  const leader = tried.length ? tried.indexOf(bestOf(validation, tried)) : -1;
  const spread = (trial, step) => 0.8 * ((trial * step) % 1) - 0.4; // So that trials in one cell do not hide each other.
  model("dots").data = {
    x: tried.map((forest, trial) => levelOf(forest, x) + spread(trial, 0.7549)),
    y: tried.map((forest, trial) => levelOf(forest, y) + spread(trial, 0.5698)),
    marker: tried.map((_, trial) => (trial === leader ? "star" : "circle")),
    size: tried.map((_, trial) => (trial === leader ? 24 : trial === tried.length - 1 ? 15 : 7)),
    alpha: tried.map((forest) => (isOnMap(forest) ? 1 : 0.3)),
  };
  controls.progress.value = tried.length
    ? `Trial ${tried.length} of ${search.length} (the large dot) has a validation MSE of ${errorOf(validation, tried.at(-1))}. `
      + `The best so far (the star) has ${errorOf(validation, tried[leader])}, and a test MSE of ${errorOf(test, tried[leader])}.`
      + (fixed.length ? " Faint trials have other values of the fixed settings." : "")
    : "Press Play, or move the slider, to see the search's trials on the map.";
}

function play(on) {
  clearInterval(timer);
  timer = on ? setInterval(advance, 120) : undefined;
  controls.play.textContent = on ? "Pause" : "Play";
}

function advance() {
  controls.trial.stepUp();
  drawSearch();
  if (controls.trial.value === controls.trial.max) play(false);
}

function draw(event) {
  readControls();
  if (!["optimizer", "repeat", "trial"].includes(event?.target.name)) drawMap();
  drawSearch();
}

controls.play.addEventListener("click", () => {
  if (controls.trial.value === controls.trial.max) controls.trial.value = 0;
  play(!timer);
});
form.addEventListener("input", draw);
form.addEventListener("submit", (event) => event.preventDefault());
draw();
