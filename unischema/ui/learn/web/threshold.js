// Step 7: what a number claims, against what is true, and what a threshold keeps.
import { choice, math, slider } from "./controls.js";
import { clamp, h, label, line, number, percent } from "./dom.js";

const CHART = { top: 36, size: 280 };
const MEASURES = { raw: "σ(θ)", recorded: "Recorded", calibrated: "True" };
const FORMULAS = { raw: "σ(θ)", recorded: "g", calibrated: "(1 − c) / c · g / (1 − g)" };
const AXES = { raw: "σ(θ)", recorded: "the chance of being recorded", calibrated: "the chance of being true" };

// A square chart from 0 to 1 both ways, and the function that places a point in it.
function chart(left, title, xTitle) {
  const { top, size } = CHART;
  const place = (x, y) => [left + size * x, top + size * (1 - y)];
  const tick = (at) => [
    line(place(0, at), place(1, at), "axis"),
    label(left - 6, place(0, at)[1], percent(at), "end quiet"),
    label(place(at, 0)[0], top + size + 14, number(at, 1), "middle quiet"),
  ];
  const frame = [
    label(left + size / 2, 14, title, "middle strong"),
    h("rect.plane", { x: left, y: top, width: size, height: size }),
    [0, 0.5, 1].map(tick),
    label(left + size / 2, top + size + 34, xTitle, "middle"),
  ];
  return [frame, place];
}

function reliabilityChart(view) {
  const [frame, place] = chart(
    48,
    "How many cells are really true?",
    "The number that the model gives them",
  );
  const curve = ([measure, name], index) => {
    const points = view.scene[measure].reliability.map(([claimed, share]) => place(claimed, share));
    const classes = `${measure} ${measure === view.values.measure ? "" : "later"}`;
    return h(
      "g.measure",
      { class: classes, onclick: () => view.set({ measure }) },
      h("polyline.curve", { points: points.join(" ") }),
      points.map(([cx, cy]) => h("circle", { cx, cy, r: 4 })),
      label(...place(0.42, 0.34 - 0.07 * index), `● ${name}`, "strong"),
    );
  };
  return [
    frame,
    line(place(0, 0), place(1, 1), "drop"),
    label(...place(0.42, 0.13), "- - ideal", "quiet"),
    Object.entries(MEASURES).map(curve),
  ];
}

function precisionRecallChart(view, table, at) {
  const [frame, place] = chart(
    408,
    "What does a threshold trade?",
    `Threshold on ${AXES[view.values.measure]}`,
  );
  const curve = (name) => {
    const points = table.threshold
      .map((x, i) => place(x, table[name][i]))
      .filter((_, i) => table.kept[i]);
    const [cx, cy] = place(table.threshold[at], table[name][at]);
    const isUpper = name === (table.precision[at] > table.recall[at] ? "precision" : "recall");
    return h(
      "g.measure",
      { class: name },
      h("polyline.curve", { points: points.join(" ") }),
      h("circle", { cx, cy, r: 6 }),
      label(
        cx + (at > 60 ? -10 : 10),
        cy + (isUpper && cy > CHART.top + 20 ? -13 : 15),
        name,
        `strong halo ${at > 60 ? "end" : ""}`,
      ),
    );
  };
  const pointed = (event) => {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    return { threshold: clamp(Math.round((100 * (event.clientX - left)) / width), 0, 99) / 100 };
  };
  return [
    frame,
    line(place(at / 100, 0), place(at / 100, 1), "cut"),
    ["precision", "recall"].map(curve),
    h("rect.handle", {
      x: 408,
      y: CHART.top,
      width: CHART.size,
      height: CHART.size,
      onpointerdown: (event) => event.currentTarget.setPointerCapture(event.pointerId),
      onpointermove: (event) => event.buttons && view.show(pointed(event)),
      onpointerup: (event) => view.set(pointed(event)),
    }),
  ];
}

function outcomeBars(counts) {
  const most = Math.max(...counts.map(([, count]) => count));
  return counts.map(([words, count, classes], index) => {
    const [y, width] = [400 + 40 * index, (460 * count) / most];
    return [
      label(150, y + 14, words, "end strong"),
      h("rect.bar", { x: 160, y, width, height: 28, rx: 3, class: classes }),
      label(168 + width, y + 14, count.toLocaleString("en"), "strong"),
    ];
  });
}

export function decisionsScene(view) {
  const { measure, threshold } = view.values;
  const { precisionRecall: table, true: all } = view.scene[measure];
  const at = Math.round(100 * threshold);
  const [kept, right] = [table.kept[at], table.right[at]];
  const ratio = (name, whole) => {
    const share = whole ? percent(table[name][at]) : "none kept";
    return math(
      `${name} = ${right.toLocaleString("en")} / ${whole.toLocaleString("en")} = *${share}*`,
    );
  };
  return {
    picture: [
      reliabilityChart(view),
      precisionRecallChart(view, table, at),
      outcomeBars([
        ["Kept, and true", right, "true"],
        ["Kept, but false", kept - right, "false"],
        ["True, but missed", all - right, "missed"],
      ]),
    ],
    controls: [
      choice(view, "measure", "Number", MEASURES),
      slider(view, "threshold", "Threshold", 0.99),
    ],
    formula: [
      math(`keep if ${FORMULAS[measure]} ≥ *${number(+threshold)}*`),
      ratio("precision", kept),
      ratio("recall", all),
    ],
  };
}
