// The frame around every scene: the steps, the settings, the clock, and requests to the server.
import { directionScene, familyScene } from "./comparing.js";
import { button, choice, prose } from "./controls.js";
import { h, patch } from "./dom.js";
import { componentsScene, fillingScene, likelihoodScene, sourcesScene } from "./filling.js";
import { decisionsScene } from "./threshold.js";
import { PHASES, stepScene, vectorsScene } from "./vectors.js";

const lastEpoch = (scene) => scene.epochs.length - 1;
// `pace` is in frames a second. A change in `replayOn` starts again; any other shows the end.
const SCENES = {
  1: { draw: sourcesScene, last: (scene) => scene.sources.length, pace: 0.7 },
  2: { draw: fillingScene, last: lastEpoch, pace: 6 },
  3: { draw: vectorsScene, last: lastEpoch, pace: 4, replayOn: "seed" },
  4: { draw: stepScene, last: () => PHASES.length - 1, pace: 0.5, replayOn: "draw" },
  "4b": { draw: likelihoodScene, last: lastEpoch, pace: 9 },
  5: { draw: componentsScene },
  6: { draw: directionScene },
  7: { draw: decisionsScene },
  8: { draw: familyScene, last: lastEpoch, pace: 2.5 },
};
const SETTINGS = {
  dim: "Dimensions",
  epochs: "Epochs",
  step_size: "Step size",
  penalty: "Penalty",
};

class Lesson {
  clock = { time: 0, last: 0, playing: false };
  asked = 0;

  constructor(parent) {
    this.root = parent.appendChild(document.createElement("div"));
  }

  receive(data, send) {
    const before = this.data;
    Object.assign(this, { data, send, options: data.options });
    // While a later request is on its way, the controls keep what the visitor chose.
    if (!before || data.answered >= this.asked)
      [this.values, this.asked] = [data.values, data.answered];
    if (data.scene !== before?.scene) this.scene = JSON.parse(data.scene);
    const { last, replayOn } = (this.kind = SCENES[data.values.step]);
    const changed = (name) => data.values[name] !== before?.values[name];
    this.clock.last = this.scene && last ? last(this.scene) : 0;
    if (changed("step") || changed(replayOn)) {
      const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
      this.seek(isStill ? this.clock.last : 0, !isStill);
    } else if (data.scene !== before.scene) this.seek(this.clock.last);
    else this.render();
  }

  get frame() {
    return Math.floor(this.clock.time);
  }

  get cell() {
    return this.values.cell ? this.values.cell.split(".").map(Number) : null;
  }

  get edits() {
    return this.values.edits.split("_").filter(Boolean);
  }

  get truth() {
    return this.values.truth === "1";
  }

  show(changes) {
    const texts = Object.entries(changes).map(([name, value]) => [name, String(value)]);
    this.values = { ...this.values, ...Object.fromEntries(texts) };
    this.render();
  }

  set(changes) {
    this.asked += 1;
    this.show(changes);
    this.send("request", { values: this.values, number: this.asked });
  }

  select = (cell) => this.set({ cell: cell.join(".") });

  edit = (place) => {
    const cell = place.join(".");
    const others = this.edits.filter((other) => other !== cell);
    const edits = others.length < this.edits.length ? others : [...others, cell];
    this.set({ cell, edits: edits.sort().join("_") });
  };

  reset() {
    const defaults = Object.entries(this.options).map(([name, option]) => [name, option.default]);
    this.set({ ...Object.fromEntries(defaults), step: this.values.step });
  }

  seek(time, playing = false) {
    cancelAnimationFrame(this.nextTick);
    const { clock } = this;
    const began = performance.now();
    const tick = () => {
      const passed =
        playing && clock.last ? ((performance.now() - began) / 1000) * this.kind.pace : 0;
      clock.time = Math.min(clock.last, time + passed);
      clock.playing = playing && clock.time < clock.last;
      this.render();
      if (clock.playing && this.root.isConnected) this.nextTick = requestAnimationFrame(tick);
    };
    tick();
  }

  render() {
    const { steps, values, problem, answered } = this.data;
    const step = steps.find(({ key }) => key === values.step);
    const { picture, controls, formula } = this.scene ? this.kind.draw(this) : {};
    const tab = ({ key, tab }) =>
      button(
        [h("b", {}, key), h("span", {}, tab)],
        () => this.set({ step: key, cell: "", truth: 0 }),
        key === this.values.step,
        {
          "aria-label": `${key} ${tab}`,
        },
      );
    const page = h(
      "div.lesson",
      { "data-step": step.key, "aria-busy": answered < this.asked },
      h(
        "nav",
        {},
        steps.map(tab),
        h("span.space", {}),
        this.settings(),
        button("Reset", () => this.reset()),
      ),
      h(
        "figure",
        {},
        h("svg", { viewBox: "0 0 700 530", role: "group", "aria-label": step.title }, picture),
        h("div.controls", {}, controls),
        h("div.busy", {}, "Training. A model's first run also compiles its code."),
        problem && h("div.problem", { role: "alert" }, problem),
      ),
      h(
        "aside",
        {},
        h("h2", {}, step.title),
        step.text.map((text) => h("p", {}, prose(text))),
        formula && h("div.formula", {}, formula),
        h("p.task", {}, h("b", {}, "Try it. "), prose(step.task)),
      ),
    );
    patch(this.root, [page]);
  }

  settings() {
    const seed = h("input", {
      type: "number",
      min: 0,
      max: 999999,
      required: "",
      value: this.values.seed,
      onchange: ({ target }) => target.reportValidity() && this.set({ seed: +target.value }),
    });
    return h(
      "details",
      {},
      h("summary", {}, "Settings"),
      h(
        "div.settings",
        {},
        h("label.choice", {}, h("span", {}, "Seed"), seed),
        Object.entries(SETTINGS).map(([name, title]) => choice(this, name, title)),
        h(
          "div.note",
          {},
          "Steps 3 and 4 always have two dimensions, step 7 takes only the seed, and step 8 sets its own epochs. The address of this page holds it all.",
        ),
      ),
    );
  }
}

export default function mount({ data, parentElement, setTriggerValue }) {
  (parentElement.lesson ??= new Lesson(parentElement)).receive(data, setTriggerValue);
}
