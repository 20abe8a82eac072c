// Fills the page's charts and sentences with what figures.py sends. Streamlit's sliders report only on release,
// so this also reads them as they are dragged, and shows the frames that it already holds.
(() => {
  if (window.oracleFills) return;
  window.oracleFills = true;

  const STILL = 300; // milliseconds of quiet before the server is asked for anything more
  const latest = {}; // by courier: its content, and its way back to the server
  let ahead = { stops: new Map() };
  let patience = STILL;
  let timer, pressed, failed, unlinked;

  const unpack = (bytes) => {
    const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
    const floats = new Float64Array(new Uint8Array(bytes.subarray(end)).buffer);
    const header = new TextDecoder().decode(bytes.subarray(4, end));
    return JSON.parse(header, (_, value) => (value?.floats ? floats.subarray(...value.floats) : value));
  };

  const thumb = (within) => {
    const text = document.querySelector(`.st-key-${within} [aria-valuetext]`)?.getAttribute("aria-valuetext");
    return text === undefined ? undefined : Number(text.replaceAll(",", ""));
  };

  const rowsOf = ({ columns, frame, up_to }, shown) => {
    const names = Object.keys(columns);
    const rows = [];
    for (let i = 0; i < columns[names[0]].length; i++) {
      if (frame && !(up_to ? columns[frame][i] <= shown : columns[frame][i] === shown)) continue;
      const row = {};
      for (const name of names) row[name] = columns[name][i];
      rows.push(row);
    }
    return rows;
  };

  const same = (held, rows) =>
    held.length === rows.length &&
    rows.every((row, i) => Object.keys(row).every((name) => Object.is(row[name], held[i][name])));

  // What each view was last given. Streamlit may put older rows back, so a change of rows voids that.
  const filled = new WeakMap();
  const fillChart = (view, chart, frame) => {
    const last = filled.get(view);
    if (last?.chart === chart && last.frame === frame) return;
    filled.set(view, { chart, frame });
    for (const name of last ? [] : Object.keys(chart.tables)) {
      view.addDataListener(name, (_, rows) => {
        if (rows[0]?.filled) return;
        filled.set(view, {});
        setTimeout(fill);
      });
    }
    view.runAsync(null, () => {
      for (const [name, value] of Object.entries(chart.signals)) {
        if (String(view.signal(name)) !== String(value)) view.signal(name, value);
      }
      for (const [name, table] of Object.entries(chart.tables)) {
        const rows = rowsOf(table, frame);
        if (same(view.data(name), rows)) continue;
        if (rows.length) rows[0].filled = true;
        view.data(name, rows);
      }
    });
  };

  const fill = () => {
    if (!latest.words || !latest.rows) return;
    const words = latest.words.content;
    let { texts, frame } = words;
    let charts = latest.rows.content;
    const dragged = words.ahead ? thumb(words.ahead.widget) : undefined;
    let behind = dragged !== undefined && dragged !== words.ahead.value;
    const there = behind && ahead.others === words.ahead.others && ahead.stops.get(dragged);
    if (there?.layout === words.layout) ({ texts, charts } = there), (behind = false);
    const framed = behind && frame !== null && document.querySelector(`.st-key-main .st-key-${words.ahead.widget}`);
    document.body.classList.toggle("figures-behind", behind && !framed);

    const main = thumb("main");
    if (texts.some(({ frames }) => frames?.some(([stop]) => stop === main))) frame = main;
    for (const element of document.querySelectorAll(`[data-slot^="${words.layout}/"]`)) {
      const { html, frames } = texts[element.dataset.slot.split("/")[1]];
      const wanted = new Map(frames).get(frame) ?? html;
      // The server escaped these sentences, as it did the ones that they replace.
      if (element.shown !== wanted) element.innerHTML = element.shown = wanted;
    }
    for (const root of document.querySelectorAll(".stVegaLiteChart svg.marks .root > g")) {
      try {
        const view = root.__data__.context.dataflow;
        const chart = charts[view.signal("drawing")];
        if (chart) fillChart(view, chart, frame);
        root.ownerSVGElement.classList.toggle("clickable", Boolean(chart?.clickable));
      } catch (error) {
        if (!failed) latest.words.tell("failed", (failed = String(error)));
      }
    }
  };

  // Nearest first, and the stop in use last: that leaves the server's caches holding the visitor's own data.
  const lackingOf = (slider) => {
    if (!slider || thumb(slider.widget) === undefined) return [];
    if (ahead.others !== slider.others) ahead = { others: slider.others, stops: new Map() };
    const here = slider.stops.findIndex((stop) => stop >= slider.value);
    const far = (stop) => (stop === slider.value ? Infinity : Math.abs(slider.stops.indexOf(stop) - here));
    return slider.stops.filter((stop) => !ahead.stops.has(stop)).sort((a, b) => far(a) - far(b));
  };

  const ask = () => {
    if (!latest.words || !latest.ahead) return;
    const slider = latest.words.content.ahead;
    const lacking = lackingOf(slider);
    document.body.dataset.lacking = lacking.length;
    if (!lacking.length && !unlinked) return;
    const running = !document.querySelector('[data-test-script-state="notRunning"]');
    const busy = (document.hidden && !unlinked) || (pressed && !pressed.closest(`.st-key-${slider?.widget}`));
    if (running || busy) return later(running ? 30 : STILL);
    latest.ahead.tell("asked", lacking);
    unlinked = false;
    later((patience = Math.min(2 * patience, 10_000))); // a busy server answers with nothing
  };
  const later = (wait) => {
    clearTimeout(timer);
    timer = setTimeout(ask, wait);
  };

  const receive = () => {
    for (const { data, setTriggerValue } of window.oracleParcels?.splice(0) ?? []) {
      const [name, content] = unpack(data);
      latest[name] = { content, tell: setTriggerValue };
      if (name === "words") {
        unlinked = content.unlinked;
        delete document.body.dataset.lacking;
        later((patience = STILL));
      }
      if (name === "ahead" && content && content.others === ahead.others && content.stops.length) {
        for (const [stop, there] of content.stops) ahead.stops.set(stop, there);
        patience = STILL;
        later(0);
      }
    }
    fill();
  };

  const click = ({ target, clientX, clientY }) => {
    const root = target.closest("svg.clickable")?.querySelector(".root > g");
    if (!root) return;
    const view = root.__data__.context.dataflow;
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(root.getScreenCTM().inverse());
    if (x < 0 || y < 0 || x > view.width() || y > view.height()) return;
    latest.words.tell("clicked", [view.signal("drawing"), view.scale("x").invert(x), view.scale("y").invert(y)]);
  };

  addEventListener("oracle-parcel", receive);
  addEventListener("click", click);
  addEventListener("pointerdown", ({ target }) => (pressed = target), true);
  for (const name of ["pointerup", "pointercancel", "keydown"]) {
    addEventListener(name, () => ((pressed = null), later(STILL)), true);
  }
  new MutationObserver(fill).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["aria-valuetext"],
  });
  receive();
})();
