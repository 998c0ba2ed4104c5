// Steps 1, 2, 4b and 5: the whole matrix, with something new in its cells each time.
import {
  button,
  cellName,
  choice,
  dotProduct,
  epochPlayer,
  math,
  note,
  player,
  prose,
  truthSwitch,
} from "./controls.js";
import { between, clamp, h, number } from "./dom.js";
import { FIRST_CELL, sameCell, shaded, wideMatrix } from "./matrix.js";

export function sourcesScene(view) {
  const { scene, frame } = view;
  const { sources } = scene;
  const selected = view.cell ?? sources[Math.min(frame, sources.length - 1)].cell;
  const look = (row, column) => {
    const source = sources.findIndex(({ cell }) => sameCell(cell, [row, column]));
    const arrives = source < 0 ? sources.length - 1 + (row + 1) / scene.pairs.length : source;
    const hasCome = view.clock.time >= arrives;
    return {
      hidden: !hasCome,
      words: frame === sources.length ? "?" : "",
      ring: source >= 0 && hasCome && "source",
    };
  };
  const card = ({ cell, sentence }, index) => {
    const [subject, object] = scene.pairs[cell[0]].map((name) => [name, `*${name}*`]);
    const words = sentence
      ? `“${sentence.replace(...subject).replace(...object)}”`
      : `KB: ${subject[1]} | ${scene.relations[cell[1]]} | ${object[1]}`;
    const classes = `card ${sentence ? "text" : "kb"} ${index > frame ? "later" : ""}`;
    return button(prose(words), () => view.select(cell), sameCell(selected, cell), {
      class: classes,
    });
  };
  const isFact = scene.observed[selected[0]][selected[1]];
  return {
    picture: wideMatrix(view, { look, selected, act: view.select }, ""),
    controls: [
      player(view, frame < sources.length ? `Fact ${frame + 1}` : "All facts"),
      truthSwitch(view),
    ],
    formula: [
      sources.map(card),
      note(cellName(scene, selected)),
      math(isFact ? "(r, t) ∈ O, so y_{r,t} = *1*" : "(r, t) ∉ O, so y_{r,t} = *?*"),
    ],
  };
}

export function fillingScene(view) {
  const { scene, frame } = view;
  const selected = view.cell ?? FIRST_CELL;
  const scaled = between(scene.scaledScores, view.clock.time);
  const look = (row, column) =>
    shaded(scene, scaled[row][column], scene.scores[frame][row][column]);
  const inferred = scene.true.flatMap((truths, row) =>
    truths.filter((_, column) => !scene.observed[row][column] && look(row, column).inferred),
  );
  const right = view.truth ? `, of which *${inferred.filter(Boolean).length}* true` : "";
  return {
    picture: wideMatrix(view, { look, selected, act: view.edit }, "inferred, with its score"),
    controls: [epochPlayer(view), truthSwitch(view)],
    formula: [
      note(cellName(scene, selected)),
      math("θ_{r,t} = a_{r} · v_{t}"),
      dotProduct(scene, frame, selected),
      note(`Loss *${number(scene.losses[frame])}*. Cells inferred: *${inferred.length}*${right}.`),
    ],
  };
}

export function likelihoodScene(view) {
  const { scene, frame } = view;
  const look = (row, column) => {
    const score = scene.scores[frame][row][column];
    const chance = 1 / (1 + Math.exp(-score));
    return { shade: score > 0 ? clamp(chance) : 0, inferred: score > 0, words: number(chance) };
  };
  const { negatives } = view.values;
  const objectives = {
    0: "max Σ log σ(θ⁺)",
    bpr: "max Σ log σ(θ⁺ − θ⁻)",
  };
  const empty = scene.observed.flat().filter((seen) => !seen).length;
  return {
    picture: wideMatrix(view, { look, selected: view.cell, act: view.edit }, "σ(θ) above 0.5"),
    controls: [epochPlayer(view), choice(view, "negatives", "Negatives", { bpr: "BPR" })],
    formula: [
      math(objectives[negatives] ?? `max Σ log σ(θ⁺) + ${negatives} × log σ(−θ⁻)`),
      math(`*${scene.called[frame]}* of ${empty} empty cells called true`, "result"),
      note(
        "θ⁺ scores a fact, and θ⁻ a sampled empty cell. Every run starts from the same small positive vectors.",
      ),
    ],
  };
}

const TERMS = { N: "Σ w_{r,r′}", F: "a_{r} · v_{t}", E: "Σ d_{r,i} · e_{i}" };
const COMPONENT_NAMES = { N: "N: neighbourhood", F: "F: latent features", E: "E: entities" };
const TOGETHER = "On so few facts, a sum may miss what one of its components finds alone.";

export function componentsScene(view) {
  const { scene } = view;
  const selected = view.cell ?? scene.cases[0];
  const [row, column] = selected;
  const letters = Object.keys(TERMS);
  const look = (row, column) => ({
    ...shaded(scene, scene.scaledScores[row][column], scene.scores[row][column]),
    ring: letters[scene.cases.findIndex((cell) => sameCell(cell, [row, column]))],
  });
  const toggle = (letter) => {
    const isOn = (other) => view.values.components.includes(other);
    const components = letters.filter((other) => isOn(other) !== (other === letter)).join("");
    // The last one cannot go off, so its switch hands over to the next.
    const next = components || letters[(letters.indexOf(letter) + 1) % letters.length];
    return button(COMPONENT_NAMES[letter], () => view.set({ components: next }), isOn(letter), {
      class: letter,
    });
  };
  const trained = Object.keys(scene.shares);
  const models = [...new Set([...letters, trained.join("")])];
  const alone = (model) =>
    button(model, () => view.set({ components: model }), model === trained.join(""), {
      class: model,
    });
  const verdict = (found, [row, column]) =>
    scene.observed[row][column]
      ? h("td", {}, "•")
      : h("td.mark", { class: String(found) }, found ? "✓" : "✗");
  const caseRow = (cell, index) =>
    h(
      "tr",
      { class: sameCell(selected, cell) ? "chosen" : "", onclick: () => view.select(cell) },
      h("th", {}, scene.pairs[cell[0]].join(", ")),
      models.map((model) => verdict(scene.finds[model][index], cell)),
    );
  const reason =
    trained.length > 1
      ? TOGETHER
      : scene.reasons[scene.cases.findIndex((cell) => sameCell(cell, selected))];
  const terms = trained.map((letter) => number(scene.shares[letter][row][column]));
  const sum = terms.length > 1 ? `${terms.join(" + ").replaceAll("+ −", "− ")} = ` : "";
  return {
    picture: wideMatrix(
      view,
      { look, selected, act: view.select, point: false },
      "inferred, with its score",
    ),
    controls: [letters.map(toggle), h("span.space", {}), truthSwitch(view)],
    formula: [
      h(
        "table",
        {},
        h(
          "tr",
          {},
          h("th.quiet", {}, "Clearly above all false cells?"),
          models.map((model) => h("td", {}, alone(model))),
        ),
        scene.cases.map(caseRow),
      ),
      note(cellName(scene, selected)),
      math(`θ = ${trained.map((letter) => TERMS[letter]).join(" + ")}`),
      math(`= ${sum}*${number(scene.scores[row][column])}*`),
      reason && note(reason),
    ],
  };
}
