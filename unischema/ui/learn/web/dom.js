// A scene is a function from numbers to a tree. Only what changed is written to the page, so
// nothing flickers and the focus stays where it is.

const SVG = "http://www.w3.org/2000/svg";

// h("g.cell.empty", {attributes, onclick}, ...children). Strings become text, never markup.
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, attributes.class].filter(Boolean).join(" ");
  return {
    tag,
    attributes: { ...attributes, class: names || null },
    children: children
      .flat(Infinity)
      .filter((child) => child || child === 0)
      .map((child) => (child.tag ? child : String(child))),
  };
}

export function patch(parent, trees) {
  trees.forEach((tree, index) => {
    let node = parent.childNodes[index];
    if (!node || node.localName !== tree.tag) {
      const made = create(parent, tree);
      node ? node.replaceWith(made) : parent.append(made);
      node = made;
    }
    if (tree.tag) update(node, tree);
    else if (node.data !== tree) node.data = tree;
  });
  while (parent.childNodes.length > trees.length) parent.lastChild.remove();
}

function create(parent, { tag }) {
  if (!tag) return document.createTextNode("");
  const isSvg = tag === "svg" || parent.namespaceURI === SVG;
  return isSvg ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

function update(node, { attributes, children }) {
  const before = node.written ?? {};
  patch(node, children);
  for (const name in { ...before, ...attributes }) {
    const value = attributes[name] ?? null;
    if (value === (before[name] ?? null)) continue;
    if (name.startsWith("on") || name === "value") node[name] = value;
    else if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  node.written = attributes;
}

export function label(x, y, words, classes = "", attributes = {}) {
  return h("text", { x, y, class: classes, ...attributes }, words);
}

export function line([x1, y1], [x2, y2], classes) {
  return h("line", { x1, y1, x2, y2, class: classes });
}

export function number(value, digits = 2) {
  return value
    .toFixed(digits)
    .replace(/^-(0\.?0*)$/, "$1")
    .replace("-", "−");
}

export function percent(share) {
  return `${Math.round(100 * share)}%`;
}

export function clamp(value, low = 0, high = 1) {
  return Math.min(high, Math.max(low, value));
}

// Shapes glide between frames. Printed numbers are always those of a whole frame.
export function between(frames, time) {
  const mix = (a, b) => (a.map ? a.map((x, i) => mix(x, b[i])) : a + (b - a) * (time % 1));
  return mix(frames[Math.floor(time)], frames[Math.ceil(time)]);
}
