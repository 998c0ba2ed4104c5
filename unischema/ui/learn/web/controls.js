// The lesson's buttons and sliders, and the lines of its formulas.
// `view.show` changes what is drawn; `view.set` also puts it in the URL, and retrains if need be.
import { h, number } from "./dom.js";

export function button(words, onclick, pressed = null, attributes = {}) {
  return h("button", { onclick, "aria-pressed": pressed, ...attributes }, words);
}

export function choice(view, name, title, words = {}) {
  const option = (value) =>
    button(words[value] ?? value, () => view.set({ [name]: value }), view.values[name] === value);
  const values = view.options[name].choices.map(String);
  return h(
    "div.choice",
    { role: "group", "aria-label": title },
    h("span", {}, title),
    values.map(option),
  );
}

export function slider(view, name, title, max) {
  const changed = (event) => ({ [name]: event.target.value });
  const input = h("input", {
    type: "range",
    min: 0,
    max,
    step: 0.01,
    value: view.values[name],
    oninput: (event) => view.show(changed(event)),
    onchange: (event) => view.set(changed(event)),
  });
  return h("label.slider", {}, title, input, h("output", {}, number(+view.values[name])));
}

export function truthSwitch(view) {
  return button("Show the truth", () => view.set({ truth: +!view.truth }), view.truth);
}

export function player(view, caption) {
  const { playing, time, last } = view.clock;
  const atEnd = time >= last;
  const name = playing ? "Pause" : atEnd ? "Replay" : "Play";
  const input = h("input", {
    type: "range",
    min: 0,
    max: last,
    value: view.frame,
    oninput: (event) => view.seek(+event.target.value),
  });
  return [
    button(name, () => view.seek(atEnd ? 0 : view.frame, !playing), null, { class: "play" }),
    h("label.slider", {}, input, h("output.caption", {}, caption)),
  ];
}

export function epochPlayer(view) {
  return player(view, `Epoch ${view.scene.epochs[view.frame]}`);
}

// Text in which `relations` get their colour, *terms* are bold and _{this} is a subscript.
export function prose(text) {
  return text.split(/(`.+?`|\*.+?\*|_\{.+?\})/).map((piece) => {
    const inner = piece.slice(1, -1);
    if (piece[0] === "`")
      return h("span.relation", { class: inner[0] === "X" ? "text" : "kb" }, inner);
    if (piece[0] === "*") return h("b", {}, inner);
    return piece.startsWith("_{") ? h("sub", {}, inner.slice(1)) : piece;
  });
}

export function math(text, classes) {
  return h("div.math", { class: classes }, prose(text));
}

export function note(text, classes) {
  return h("div.note", { class: classes }, prose(text));
}

export function cellName(scene, [row, column]) {
  return `${scene.pairs[row].join(", ")}: \`${scene.relations[column]}\``;
}

export function vector(values) {
  const shown = values.slice(0, 3).map((value) => number(value));
  return `(${shown.join(", ")}${values.length > 3 ? ", …" : ""})`;
}

export function dotProduct(trace, frame, [row, column]) {
  return [
    math(`= ${vector(trace.a[frame][column])} · ${vector(trace.v[frame][row])}`),
    math(`= *${number(trace.scores[frame][row][column])}*`),
  ];
}
