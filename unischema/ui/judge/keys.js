// Keeps the judging keys working wherever the focus is, and keeps them off the wrong fact.
if (!window.judgingKeys) {
  window.judgingKeys = true;
  const UNTIL_SENT = 250;
  const AT_MOST = 5000;
  const FIELDS = { n: "Note", g: "Error tag" };
  const field = (name) =>
    [...document.querySelectorAll(`input[aria-label$="${name}"]`)].at(-1); // a dialog comes last
  const isTyping = (element) =>
    element.matches?.("textarea, input:not([type=range], [type=checkbox], [type=radio])");
  let clicked = -Infinity;

  const noteClick = (event) => {
    if (event.target.closest?.('[data-testid="stDataFrame"]')) clicked = event.timeStamp;
  };

  // A dialog keeps the focus inside itself, and would hand it back to a field that only lost it.
  const leave = (input) => {
    input.blur();
    input.closest("[role=dialog]")?.focus();
  };

  // Leaving a field saves it. Escape would otherwise close a dialog with the note unsaved.
  const inField = (event) => {
    const input = event.target;
    if (!Object.values(FIELDS).some((name) => input === field(name))) return;
    if (event.key === "Escape" && input === field(FIELDS.n)) {
      event.stopImmediatePropagation();
      event.preventDefault();
      leave(input);
    } else if (event.key === "Enter" || event.key === "Escape") {
      setTimeout(() => leave(input));
    }
  };

  const onKey = (event) => {
    if (!field(FIELDS.n) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (isTyping(event.target)) return inField(event);
    const key = event.key.toLowerCase();
    // After a click on a row, the earlier fact's buttons stay until the page is redrawn.
    const isIdle = document.querySelector('[data-test-script-state="notRunning"]');
    if ((isIdle ? UNTIL_SENT : AT_MOST) > event.timeStamp - clicked && "tfu".includes(key)) {
      event.stopImmediatePropagation();
    } else if (key in FIELDS) {
      event.preventDefault();
      field(FIELDS[key]).focus();
    } else if ("tfusz".includes(key) && event.target !== document.body && event.isTrusted) {
      // Streamlit ignores shortcuts that come from a slider or another control.
      event.stopImmediatePropagation();
      event.target.blur();
      const copy = { key, code: event.code, keyCode: event.keyCode, bubbles: true };
      for (const type of ["keydown", "keyup"]) {
        document.body.dispatchEvent(new KeyboardEvent(type, copy));
      }
    }
  };

  // A tag that is chosen with the mouse leaves the focus in its box.
  const afterChoice = (event) => {
    const input = field(FIELDS.g);
    if (event.target.closest?.("[role=option]") && document.activeElement === input) {
      setTimeout(() => leave(input), 50);
    }
  };

  addEventListener("pointerup", noteClick, true);
  addEventListener("pointerup", afterChoice, true);
  addEventListener("keydown", onKey, true);
}
