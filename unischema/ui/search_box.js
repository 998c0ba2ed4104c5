// One box that searches on the server and lists the matches, after the WAI-ARIA combobox pattern.
const PAUSE = 150;

export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  const box = parentElement.querySelector(".search-box");
  box.update ??= build(box);
  box.update(data, setStateValue, setTriggerValue);
}

function build(box) {
  const [label, input, clear, list] = ["label", "input", "button", "ul"].map((name) =>
    box.querySelector(name),
  );
  input.id = label.htmlFor = `search-${Math.random().toString(36).slice(2)}`;
  input.setAttribute("aria-controls", (list.id = `${input.id}-list`));
  let data, search, send, timer;
  let typed = null; // what the user has typed since the last choice
  let active = -1;
  let isOpen = false;

  const isAnswered = () => !typed || typed === data.query;
  const options = () => (typed && data.query ? data.matches : data.first);

  function draw() {
    const items = (isOpen ? options() : []).map((option, at) => {
      const item = Object.assign(document.createElement("li"), {
        id: `${list.id}-${at}`,
        role: "option",
        ariaSelected: at === active,
        textContent: option.label,
      });
      item.onclick = () => choose(option);
      return item;
    });
    list.replaceChildren(...items);
    list.hidden = !isOpen;
    input.ariaExpanded = isOpen;
    input.setAttribute("aria-activedescendant", items[active]?.id ?? "");
    items[active]?.scrollIntoView({ block: "nearest" });
    clear.hidden = !(data.clearable && input.value);
  }

  function close(text) {
    clearTimeout(timer);
    [typed, active, isOpen, input.value] = [null, -1, false, text];
    input.blur(); // so that the judging keys work again
    draw();
  }

  function choose(option) {
    send("choice", { value: option.value });
    close(option.label);
  }

  function commit() {
    if (isAnswered() && options()[active]) choose(options()[active]);
    else if (typed === "" && data.clearable) choose({ value: "", label: "" });
    else {
      if (typed && !isAnswered()) send("choice", { text: typed }); // the server takes the best
      close(data.shown);
    }
  }

  input.onfocus = () => {
    isOpen = true;
    input.select();
    draw();
  };
  input.oninput = () => {
    typed = input.value.trim();
    active = typed ? 0 : -1;
    clearTimeout(timer);
    if (typed) timer = setTimeout(() => search("query", typed), PAUSE);
    draw();
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Enter") commit();
    else if (event.key === "Escape") close(data.shown);
    else if (step) {
      event.preventDefault();
      active = Math.max(0, Math.min(active + step, options().length - 1));
      draw();
    }
  };
  input.onblur = () => isOpen && document.hasFocus() && commit();
  list.onmousedown = clear.onmousedown = (event) => event.preventDefault(); // keeps the focus
  clear.onclick = () => choose({ value: "", label: "" });

  return (...given) => {
    [data, search, send] = given;
    label.textContent = data.label;
    clear.ariaLabel = `Clear ${data.label}`;
    input.placeholder = data.hint;
    input.title = data.exact;
    if (typed === null && input.value !== data.shown) input.value = data.shown;
    draw();
  };
}
