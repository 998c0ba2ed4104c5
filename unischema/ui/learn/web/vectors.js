// Steps 3 and 4: model F in the plane, beside a narrow matrix.
import {
  button,
  cellName,
  dotProduct,
  epochPlayer,
  math,
  note,
  player,
  vector,
} from "./controls.js";
import { between, clamp, h, label, line, number } from "./dom.js";
import {
  FIRST_CELL,
  NARROW,
  cells,
  kindOf,
  rowLabels,
  sameCell,
  shaded,
  slantedHeadings,
} from "./matrix.js";

const PLANE = { x: 510, y: 300, radius: 186 };
const ZERO = [0, 0];
const LABEL_HEIGHT = 15;
const LABEL_DISTANCE = 19;

// The function that places a vector, so that the origin and all of `vectors` fill the plane.
function planeFor(vectors) {
  const [[left, right], [bottom, top]] = [0, 1].map((axis) => {
    const values = vectors.map((vector) => vector[axis]);
    return [Math.min(0, ...values), Math.max(0, ...values)];
  });
  const scale = (1.6 * PLANE.radius) / Math.max(0.1, right - left, top - bottom);
  return ([x, y]) => [
    PLANE.x + scale * (x - (left + right) / 2),
    PLANE.y - scale * (y - (bottom + top) / 2),
  ];
}

function axes(place) {
  const { x, radius } = PLANE;
  const origin = place(ZERO);
  return [
    h("rect.plane", { x: x - radius, y: NARROW.top, width: 2 * radius, height: 398, rx: 6 }),
    line([x - radius, origin[1]], [x + radius, origin[1]], "axis"),
    line([origin[0], NARROW.top], [origin[0], NARROW.top + 398], "axis"),
  ];
}

function arrow(from, to, classes, onclick) {
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  const turn = `translate(${to}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`;
  const head = h("path", {
    d: "M2 0l-10 4.5v-9z",
    transform: `${turn} scale(${clamp(Math.hypot(dx, dy) / 14)})`,
  });
  return h("g.arrow", { class: classes, onclick }, line(from, to, ""), head);
}

// Labels {at, words, classes, onclick} beside their points, moved outwards until they cover
// neither one another nor the `spots`.
function spreadLabels(labels, spots) {
  const placed = labels.map((item) => {
    const half = 3.2 * item.words.length;
    const x = item.at[0] + Math.sign(item.at[0] - PLANE.x) * (half + 6);
    const room = PLANE.radius - half;
    const y = item.at[1] + (item.at[1] < PLANE.y ? -17 : 17);
    return { ...item, half, x: clamp(x, PLANE.x - room, PLANE.x + room), y };
  });
  const settled = spots.map(([x, y]) => ({ x, y, half: 5 }));
  for (const item of [...placed].sort(
    (a, b) => Math.abs(a.y - PLANE.y) - Math.abs(b.y - PLANE.y),
  )) {
    const hits = (other) =>
      Math.abs(other.x - item.x) < other.half + item.half &&
      Math.abs(other.y - item.y) < LABEL_HEIGHT;
    const away = item.y < PLANE.y ? -1 : 1;
    while (settled.some(hits)) item.y += away;
    settled.push(item);
  }
  return placed.map(({ x, y, words, classes, onclick }) =>
    label(x, y, words, `middle halo ${classes}`, { onclick }),
  );
}

function narrowMatrix(view, marked, options) {
  return [
    slantedHeadings(view.scene, NARROW, 68),
    rowLabels(view.scene, NARROW, marked),
    cells(view, NARROW, { point: false, ...options }),
  ];
}

// The pair's shadow on the relation's line: its signed length times |a| is the score.
function shadow(place, a, v) {
  const along = (a[0] * v[0] + a[1] * v[1]) / (a[0] ** 2 + a[1] ** 2 || 1);
  const foot = place(a.map((x) => x * along));
  return [line(place(ZERO), foot, "shadow"), line(place(v), foot, "drop")];
}

export function vectorsScene(view) {
  const { scene, frame } = view;
  const selected = view.cell ?? FIRST_CELL;
  const [row, column] = selected;
  const [a, v, scaled] = [scene.a, scene.v, scene.scaledScores].map((frames) =>
    between(frames, view.clock.time),
  );
  const place = planeFor([...scene.a.flat(), ...scene.v.flat()]);
  const pick = (other) => () => view.select([row, other]);
  const relationClasses = (other) => `${kindOf(scene, other)} ${other === column ? "strong" : ""}`;
  const point = (at, other) => {
    const [cx, cy] = place(at);
    const classes =
      other === row ? "strong" : scene.observed[other][column] ? kindOf(scene, column) : "";
    const attributes = {
      cx,
      cy,
      r: other === row ? 7 : 5,
      class: classes,
      onclick: () => view.select([other, column]),
    };
    return h("circle.pair", attributes, h("title", {}, scene.pairs[other].join(", ")));
  };
  const names = a.map((at, other) => ({
    at: place(at),
    words: scene.relations[other],
    classes: relationClasses(other),
    onclick: pick(other),
  }));
  names.push({ at: place(v[row]), words: scene.pairs[row].join(", "), classes: "strong" });
  const [aLength, score] = [
    Math.hypot(...scene.a[frame][column]),
    scene.scores[frame][row][column],
  ];
  return {
    picture: [
      narrowMatrix(view, [row], {
        look: (r, c) => shaded(scene, scaled[r][c]),
        selected,
        act: view.select,
      }),
      axes(place),
      shadow(place, a[column], v[row]),
      a.map((at, other) => arrow(place(ZERO), place(at), relationClasses(other), pick(other))),
      spreadLabels(names, view.clock.playing ? [] : v.map(place)), // dodging moving points would jitter
      v.map(point),
      label(PLANE.x, 517, "Coloured points have the chosen relation as a fact.", "middle quiet"),
    ],
    controls: epochPlayer(view),
    formula: [
      note(cellName(scene, selected)),
      math("θ_{r,t} = a_{r} · v_{t}"),
      dotProduct(scene, frame, selected),
      note(
        `That is the arrow's length, ${number(aLength)}, times the point's purple shadow on it, ${number(score / (aLength || 1))}.`,
      ),
    ],
  };
}

// For each moving point, the side on which its label stays clearest of the rest of the picture.
function labelOffsets(before, after, origin) {
  const along = (from, to) => [0, 0.25, 0.5, 0.75, 1].map((share) => between([from, to], share));
  const paths = before.map((from, i) => along(from, after[i]));
  const shaft = [0.6, 0.8, 0.9].map((share) => between([origin, after[0]], share));
  const taken = [...paths.flat(), ...shaft];
  const sides = [0, 1, 2, 3, 4, 5, 6, 7].map((eighth) =>
    [Math.cos, Math.sin].map((turn) => LABEL_DISTANCE * turn((eighth * Math.PI) / 4)),
  );
  return paths.map((path) => {
    const ends = ([dx, dy]) => [path[0], path.at(-1)].map(([x, y]) => [x + dx, y + dy]);
    const others = taken.filter((spot) => !path.includes(spot));
    const distance = (spots, [x, y]) => Math.min(...spots.map(([u, v]) => Math.hypot(u - x, v - y)));
    // Its own arrow must not run through the label, and other points should be further off.
    const room = (side) =>
      Math.min(...ends(side).map((at) => Math.min(distance(others, at), 2 * distance(path, at))));
    const best = sides.reduce((a, b) => (room(b) > room(a) ? b : a));
    taken.push(...ends(best));
    return best;
  });
}

export const PHASES = ["Draw a fact", "Sample a pair", "Score both", "The gradient", "Move"];

export function stepScene(view) {
  const { scene, frame } = view;
  const { fact, sampled, before, after, scores } = scene;
  const now = between([before, after], clamp(view.clock.time - (PHASES.length - 2)));
  const place = planeFor([...before, ...after]);
  const kind = kindOf(scene, fact[1]);
  const shown = frame ? [0, 1, 2] : [0, 1];
  const classes = [kind, "true", "false"];
  const symbols = ["a", "v⁺", "v⁻"];
  const names = [scene.relations[fact[1]], ...[fact, sampled].map(([row]) => scene.pairs[row].join(", "))];
  const point = (i) =>
    h("circle.pair", { cx: place(now[i])[0], cy: place(now[i])[1], r: 7, class: classes[i] });
  const offsets = labelOffsets(before.map(place), after.map(place), place(ZERO));
  const symbol = (i) => {
    const [x, y] = place(now[i]).map((at, axis) => at + offsets[i][axis]);
    return label(x, y, symbols[i], `middle halo strong symbol ${classes[i]}`);
  };
  const key = (i) =>
    label(PLANE.x - 100, 46 + 20 * i, `${symbols[i]}: ${names[i]}`, `strong ${classes[i]}`);
  const value = (i) => `${symbols[i]} = ${vector(before[i])}`;
  const look = (...cell) => ({
    ring: sameCell(fact, cell) ? "true" : frame && sameCell(sampled, cell) && "false",
  });
  const moved = (i) => vector(after[i].map((x, k) => x - before[i][k]));
  const gap = (when) =>
    `${number(scores[when][0])} − ${number(scores[when][1]).replace(/^−.*/, "($&)")} = *${number(scores[when][0] - scores[when][1])}*`;
  const lines = [
    [note(`Fact t⁺: ${cellName(scene, fact)}`), math(`${value(0)}, ${value(1)}`)],
    [note(`Empty t⁻: ${names[2]}`), math(value(2))],
    [math(`θ⁺ − θ⁻ = ${gap(0)}`), math(`g = σ(θ⁻ − θ⁺) = *${number(scene.pull)}*`)],
    [
      math(`Δa = η(g(v⁺ − v⁻) − λa) = ${moved(0)}`),
      math(`Δv⁺ = η(g a − λv⁺) = ${moved(1)}`),
      math(`Δv⁻ = η(−g a − λv⁻) = ${moved(2)}`),
      note(`Step size η = ${view.values.step_size}, penalty λ = ${view.values.penalty}`),
    ],
    [math(`θ⁺ − θ⁻ = ${gap(1)}`)],
  ];
  const again = (changes) => view.set({ draw: +view.values.draw + 1, ...changes });
  const act = ([row, column]) => scene.observed[row][column] && again({ cell: `${row}.${column}` });
  return {
    picture: [
      narrowMatrix(view, frame ? [fact[0], sampled[0]] : [fact[0]], {
        look,
        act,
        selected: view.cell,
      }),
      axes(place),
      frame >= 2 && [1, 2].map((i) => h("g.thin", {}, shadow(place, now[0], now[i]))),
      arrow(place(ZERO), place(now[0]), `${kind} strong`),
      shown.slice(1).map(point),
      frame >= 3 && shown.map((i) => arrow(place(before[i]), place(after[i]), "gradient")),
      shown.map(symbol),
      shown.map(key),
    ],
    controls: [player(view, PHASES[frame]), button("Draw again", () => again({ cell: "" }))],
    formula: lines.map((some, phase) =>
      h("div.phase", { class: phase > frame ? "later" : phase === frame ? "now" : "" }, some),
    ),
  };
}
