// The picture that most steps share. Pictures are 700 units wide and 530 high.
import { clamp, h, label, number } from "./dom.js";

export const WIDE = { left: 198, top: 60, width: 61, height: 22 };
export const NARROW = { left: 176, top: 104, width: 16.5, height: 20 };
export const FIRST_CELL = [2, 5]; // a gap that F fills, for the formula to begin with
const KB_GAP = 0.2;
const ARROW_KEYS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export function kindOf(scene, column) {
  return scene.isKb[column] ? "kb" : "text";
}

export function sameCell(one, other) {
  return one?.[0] === other[0] && one?.[1] === other[1];
}

function columnLeft(scene, { left, width }, column) {
  return left + width * (column + KB_GAP * scene.isKb[column]);
}

export function rowLabels(scene, { left, top, height }, marked = []) {
  return scene.pairs.map((pair, row) => {
    const classes = `end row ${marked.includes(row) ? "strong" : ""}`;
    return label(left - 6, top + height * (row + 0.5), pair.join(", "), classes);
  });
}

export function headings(scene, box) {
  const heading = (name, column) => {
    const x = columnLeft(scene, box, column) + box.width / 2 - 1;
    const lines = name.startsWith("X")
      ? ["X", ...name.match(/^X (.+) (\S+ Y)$/).slice(1)]
      : name.split(/ (?=\S+$)/);
    const y = (index) => box.top - 9 - 13 * (lines.length - 1 - index);
    return lines.map((words, i) =>
      label(x, y(i), words, `middle heading ${kindOf(scene, column)}`),
    );
  };
  const firstKb = columnLeft(scene, box, scene.isKb.indexOf(1));
  return [
    scene.relations.map(heading),
    label((box.left + firstKb) / 2, 9, "Text patterns", "middle strong text"),
    label(firstKb + 1.5 * box.width, 9, "KB relations", "middle strong kb"),
  ];
}

export function slantedHeadings(scene, box, degrees, columns = scene.relations.length) {
  return scene.relations.slice(0, columns).map((name, column) => {
    const x = columnLeft(scene, box, column) + box.width / 2;
    const transform = `translate(${x} ${box.top - 6}) rotate(${-degrees})`;
    return label(0, 0, name, `heading ${kindOf(scene, column)}`, { transform });
  });
}

// How an empty cell looks, given its score on its column's scale and the number to print in it.
export function shaded(scene, scaled, score) {
  const inferred = scaled > scene.inferredFrom;
  const words = score === undefined ? "" : number(score, 1);
  return { shade: clamp(scaled) * (inferred ? 1 : 0.5), inferred, words };
}

// `look(row, column)` gives {shade, inferred, words, hidden, ring}; `act(cell)` follows a click.
export function cells(view, box, { look, act, selected, point = true, columns }) {
  const { scene } = view;
  const shape = [scene.pairs.length, columns ?? scene.relations.length];
  const size = { width: box.width - 2, height: box.height - 2, rx: 3 };
  const isRoomy = box.width > 30;

  function draw(row, column) {
    const cell = [row, column];
    const { shade = 0, inferred, words, hidden, ring } = look(row, column);
    const observed = scene.observed[row][column] && !hidden;
    const state = observed ? "observed" : inferred ? "inferred" : "empty";
    const isTrue = scene.true[row][column];
    const judged = view.truth && !observed && (isTrue || inferred);
    const verdict = judged && (isTrue ? "true" : "false");
    const middle = [size.width / 2, size.height / 2];
    return h(
      "g.cell",
      {
        class: `${state} ${kindOf(scene, column)}`,
        transform: `translate(${columnLeft(scene, box, column)} ${box.top + row * box.height})`,
        "data-cell": cell.join("."),
        onclick: () => act(cell),
        onpointermove: point
          ? () => sameCell(selected, cell) || view.show({ cell: cell.join(".") })
          : null,
      },
      h("rect.ground", size),
      h("rect.shade", { ...size, "fill-opacity": observed ? 0 : (0.55 * shade).toFixed(2) }),
      observed && h("circle", { cx: middle[0], cy: middle[1], r: isRoomy ? 3.5 : 2 }),
      !observed && isRoomy && label(middle[0] - (verdict ? 5 : 0), middle[1], words, "middle"),
      verdict &&
        label(
          isRoomy ? size.width - 7 : middle[0],
          middle[1],
          isTrue ? "✓" : "✗",
          `middle mark ${verdict}`,
        ),
      view.edits.includes(cell.join(".")) && h("path.edited", { d: "M0 0h9L0 9z" }),
      ring && h("rect.ring", { ...size, class: ring }),
      sameCell(selected, cell) && h("rect.selected", size),
    );
  }

  function onkeydown(event) {
    const [from, move] = [selected ?? [0, 0], ARROW_KEYS[event.key]];
    if (move)
      view.show({ cell: from.map((at, i) => clamp(at + move[i], 0, shape[i] - 1)).join(".") });
    else if (event.key === "Enter") act(from);
    else return;
    event.preventDefault();
  }

  const grid = scene.pairs.map((_, row) =>
    Array.from({ length: shape[1] }, (_, column) => draw(row, column)),
  );
  const hint = "The matrix. Arrow keys choose a cell, and Enter clicks it.";
  return h("g.matrix", { tabindex: 0, role: "application", "aria-label": hint, onkeydown }, grid);
}

export function legend(view, inferred = "inferred") {
  const key = (x, classes, words) =>
    h(
      "g.cell.key",
      { class: classes, transform: `translate(${x} 509)` },
      h("rect.ground", { width: 22, height: 16, rx: 3 }),
      classes === "inferred" &&
        h("rect.shade", { width: 22, height: 16, rx: 3, "fill-opacity": 0.45 }),
      classes.startsWith("observed") && h("circle", { cx: 11, cy: 8, r: 3 }),
      label(27, 8, words, "quiet"),
    );
  return [
    key(174, "observed text", ""),
    key(198, "observed kb", "observed"),
    key(296, "empty", "unknown"),
    inferred && key(394, "inferred", inferred),
    view.truth && [
      label(590, 517, "✓ true", "mark true"),
      label(642, 517, "✗ false", "mark false"),
    ],
  ];
}

export function wideMatrix(view, options, inferred) {
  const { scene } = view;
  return [
    headings(scene, WIDE),
    rowLabels(scene, WIDE, [options.selected?.[0]]),
    cells(view, WIDE, options),
    legend(view, inferred),
  ];
}
