// Steps 6 and 8: several methods side by side, on the same rows.
import {
  cellName,
  choice,
  dotProduct,
  epochPlayer,
  math,
  note,
  slider,
  truthSwitch,
} from "./controls.js";
import { between, h, label, number } from "./dom.js";
import { FIRST_CELL, WIDE, cells, legend, rowLabels, shaded, slantedHeadings } from "./matrix.js";

export function directionScene(view) {
  const { scene } = view;
  const { premise, conclusion, chances } = scene;
  const least = +view.values.similarity;
  const filled = scene.filled[scene.levels.findIndex((level) => level >= least)];
  const columns = chances[0].length;
  const only = (has, lacks) => scene.observed.findLastIndex((seen) => seen[has] && !seen[lacks]);
  const ways = [
    [premise, conclusion],
    [conclusion, premise],
  ].map(([from, to]) => ({ from, to, row: only(from, to) }));
  const ring = (row, column) =>
    ways.some((way) => way.row === row && way.to === column) && "source";
  const looks = {
    "Universal schema": (row, column) =>
      shaded(scene, chances[row][column], chances[row][column] || undefined),
    "Clusters of synonyms": (row, column) => ({
      ...shaded(scene, filled[row][column]),
      words: filled[row][column] ? "yes" : "",
    }),
  };
  const box = (index) => ({ left: WIDE.left + 240 * index, top: 102, width: 43, height: 20 });
  const panel = ([title, look], index) => [
    label(box(index).left + 107, 9, title, "middle strong"),
    slantedHeadings(scene, box(index), 42, columns),
    cells(view, box(index), {
      look: (...cell) => ({ ...look(...cell), ring: ring(...cell) }),
      act: view.edit,
      selected: view.cell,
      columns,
    }),
  ];
  const word = (column) => scene.relations[column].split(" ")[1];
  const wayRow = ({ from, to, row }) =>
    row >= 0 &&
    h(
      "tr",
      {},
      h("th", {}, `${word(from)} → ${word(to)}`),
      [number(chances[row][to]), filled[row][to] ? "yes" : "no"].map((text) =>
        h("td", {}, h("b", {}, text)),
      ),
    );
  return {
    picture: [
      rowLabels(
        scene,
        box(0),
        ways.map((way) => way.row),
      ),
      Object.entries(looks).map(panel),
      legend(view),
    ],
    controls: [slider(view, "similarity", "Merge patterns from similarity", 1), truthSwitch(view)],
    formula: [
      math("p = σ(s_{r} Σ w_{r,r′} + b_{r})"),
      h(
        "table",
        {},
        h("tr", {}, h("th", {}), h("td.quiet", {}, "p"), h("td.quiet", {}, "Clusters")),
        ways.map(wayRow),
      ),
      math(
        `cos(${word(premise)}, ${word(conclusion)}) = *${number(scene.similarities[premise][conclusion])}*`,
      ),
      note("A cell without a number has no evidence in its row."),
    ],
  };
}

const MEMBERS = {
  linear: [
    "Linear",
    "model",
    "θ = b + Σ w_{i} x_{i}",
    "One weight per feature (relation, pair, entity, pattern), and no interaction.",
  ],
  machine: [
    "Factorization",
    "machine",
    "θ = b + Σ w_{i} x_{i} + Σ (v_{i} · v_{j}) x_{i} x_{j}",
    "Every two features also interact, through their vectors.",
  ],
  sgd: [
    "Factorization",
    "by SGD",
    "θ = a_{r} · v_{t}",
    "Stochastic gradient descent: many small, random BPR steps.",
  ],
  als: [
    "Factorization",
    "by ALS",
    "θ = a_{r} · v_{t}",
    "Alternating least squares: solve for every v, then for every a.",
  ],
  nmf: [
    "Non-negative",
    "factors (NMF)",
    "θ = a_{r} · v_{t},  a, v ≥ 0",
    "No factor is negative, so each reads as a topic.",
  ],
};

export function familyScene(view) {
  const { scene, frame } = view;
  const selected = view.cell ?? FIRST_CELL;
  const box = (index) => ({ left: 186 + 103 * index, top: 42, width: 11.6, height: 19.5 });
  const panel = ([member, [kind, method]], index) => {
    const [trace, { left }] = [scene.members[member], box(index)];
    const scaled = between(trace.scaledScores, view.clock.time);
    const isChosen = member === view.values.member;
    const curve = trace.map
      .slice(0, frame + 1)
      .map((value, i) => [left + (93 * scene.epochs[i]) / scene.epochs.at(-1), 500 - 60 * value]);
    return h(
      "g.member",
      { "data-member": member },
      h("rect", {
        x: left - 4,
        y: 1,
        width: 101,
        height: 527,
        rx: 6,
        class: isChosen ? "chosen" : "",
        onclick: () => view.set({ member }),
      }),
      [kind, method].map((words, i) => label(left + 47, 13 + 16 * i, words, "middle strong")),
      cells(view, box(index), {
        look: (row, column) => shaded(scene, scaled[row][column]),
        act: (cell) => view.set({ member, cell: cell.join(".") }),
        selected: isChosen ? selected : null,
        point: isChosen,
      }),
      h("rect.plane", { x: left, y: 440, width: 93, height: 60 }),
      h("polyline.curve.F", { points: curve.join(" ") }),
      label(left + 47, 515, `MAP ${number(trace.map[frame])}`, "middle strong"),
    );
  };
  const [, , formula, sentence] = MEMBERS[view.values.member];
  const trace = scene.members[view.values.member];
  return {
    picture: [
      rowLabels(scene, box(0), [selected[0]]),
      Object.entries(MEMBERS).map(panel),
      label(176, 22, "Columns as in step 2", "end quiet"),
      label(176, 470, "MAP over the epochs", "end quiet"),
    ],
    controls: [epochPlayer(view), choice(view, "dim", "Dimensions")],
    formula: [
      note(sentence),
      note(cellName(scene, selected)),
      math(formula),
      trace.a.length
        ? dotProduct(trace, frame, selected)
        : math(`= *${number(trace.scores[frame][selected[0]][selected[1]])}*`),
    ],
  };
}
