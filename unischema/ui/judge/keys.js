// After a click on a row, the buttons of the earlier fact stay on the page until it is redrawn.
// Their keys are ignored until then, or a quick hand would judge the wrong fact.
if (!window.judgingKeysWait) {
  window.judgingKeysWait = true;
  const UNTIL_SENT = 250;
  const AT_MOST = 5000;
  let clicked = -Infinity;
  const noteClick = (event) => {
    if (event.target.closest?.('[data-testid="stDataFrame"]')) clicked = event.timeStamp;
  };
  const holdKey = (event) => {
    const isIdle = document.querySelector('[data-test-script-state="notRunning"]');
    const isStale = (isIdle ? UNTIL_SENT : AT_MOST) > event.timeStamp - clicked;
    if (isStale && /^[tfu]$/i.test(event.key)) event.stopImmediatePropagation();
  };
  addEventListener("pointerup", noteClick, true);
  addEventListener("keydown", holdKey, true);
}
