// Shows the frames that figures.py sends. Whatever does not belong to the controls as they stand is dimmed.
const STILL = 300; // milliseconds of quiet before the server is asked for frames
const root = document.documentElement;
const slots = [];
const tell = {}; // the ways back to the server
const fetched = new Map(); // by the digest of the other settings, the frame at each stop
let page, begun, coming, frame, file, timer, drawing, outdated, vegaLoading;
let changes = []; // [number, name, ...values], each sent again until a frame has taken it up
let number = Date.now();
let patience = STILL;
let touched = 0;

const unpack = (bytes) => {
  const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const floats = new Float64Array(new Uint8Array(bytes.subarray(end)).buffer);
  const header = new TextDecoder().decode(bytes.subarray(4, end));
  return JSON.parse(header, (_, value) => (value?.floats ? floats.subarray(...value.floats) : value));
};

const change = (name, ...values) => {
  changes.push([++number, name, ...values]);
  tell.changes?.("told", changes);
  redraw();
};

const movedSliders = () =>
  [...sliders.values()].filter(({ held, field }) => held !== undefined && held !== frame?.settings[field.key]);

// The whole frame for the controls if there is one, or else the stop that some of the blocks can follow.
const wanted = () => {
  if (!coming || frame?.begun !== begun || changes.some(([, name]) => !sliders.has(name))) return {};
  const moved = movedSliders();
  if (!moved.length) return coming.run === frame.run ? frame : {};
  const [{ held, field }] = moved;
  const others = frame.others[field.key];
  if (moved.length > 1 || !others || others !== coming.others[field.key]) return {};
  const there = fetched.get(others)?.get(held);
  if (there?.elements === frame.elements) return there;
  return field.key === frame.main ? { slots: frame.slots, stop: held } : {};
};

const showBlock = async (block, slot, index, stop) => {
  const there = slot.children[index];
  if (block.chart && !charts.has(block.chart)) charts.set(block.chart, new Chart(block.chart, change));
  const chart = charts.get(block.chart);
  const node = chart?.node ?? (there?.html ? there : element("div", { className: "block" }));
  if (node !== there) slot.insertBefore(node, there ?? null);
  const framed = block.frames?.find(([at]) => at === stop)?.[1];
  const follows = chart ? block.frame === frame.settings[frame.main] && chart.holds(block, stop) : Boolean(framed);
  node.classList.toggle("follows", follows);
  if (chart) return chart.show(block, follows ? stop : block.frame);
  const html = framed ?? block.html; // escaped by the server
  node.ariaLive = html.includes('role="status"') ? "polite" : null;
  if (node.html !== html) node.innerHTML = node.html = html;
};

const draw = async () => {
  const { slots: blocks, stop } = wanted();
  root.dataset.figures = "stale";
  root.dataset.moved = movedSliders().length > 0;
  if (!blocks) return;
  const { run } = frame;
  await Promise.all(
    slots.flatMap((slot, index) => {
      const shown = (blocks[index] ?? []).map((block, place) => showBlock(block, slot, place, stop));
      while (slot.children.length > shown.length) slot.lastChild.remove();
      return shown;
    }),
  );
  for (const [name, chart] of charts) if (!chart.node.parentNode) chart.close(), charts.delete(name);
  const whole = charts.size && !window.vegaEmbed ? "loading" : "whole";
  root.dataset.figures = stop === undefined ? whole : "partial";
  root.dataset.run = changes.length ? "" : run;
};

const redraw = async () => {
  outdated = true;
  if (drawing) return;
  drawing = true;
  try {
    await null; // for the other mounts of this run
    while (outdated) (outdated = false), await draw();
  } finally {
    drawing = false;
  }
};

// Nearest first, and the stop in use last: that leaves the server's caches holding the visitor's own data.
const lacking = () => {
  for (const { field, node } of sliders.values()) {
    if (!node.isConnected || !frame.ahead.includes(field.key)) continue;
    const here = field.stops.indexOf(field.value);
    const far = (stop) => Math.abs(field.stops.indexOf(stop) - here) || Infinity;
    const stops = field.stops.filter((stop) => !fetched.get(frame.others[field.key])?.has(stop));
    if (stops.length) return { key: field.key, stops: stops.sort((a, b) => far(a) - far(b)) };
  }
};

const ask = () => {
  if (frame?.begun !== begun) return;
  const needed = file ? { file } : !vegaLoading && { vega: true };
  const request = needed || lacking();
  root.dataset.lacking = Boolean(request);
  if (!request) return;
  const busy = changes.length || coming?.run !== frame.run || Date.now() - touched < 2 * STILL;
  if (!needed && (document.hidden || busy)) return later(STILL);
  tell.requests?.("told", request);
  later(needed ? 5000 : (patience = Math.min(2 * patience, 10_000))); // a busy server answers with nothing
};

const later = (wait) => {
  clearTimeout(timer);
  timer = setTimeout(ask, wait);
};

// While the layout changes a slot has two mounts, and may be left in the one that Streamlit then removes.
const homes = new Map();
new MutationObserver(() => {
  for (const [home, index] of homes) {
    if (!home.isConnected) homes.delete(home);
    else if (!slots[index].isConnected) home.append(slots[index]);
  }
}).observe(document.body, { childList: true, subtree: true });

const ROLES = {
  slider(field, { parentElement }) {
    if (!sliders.has(field.name)) sliders.set(field.name, new Slider(redraw, change));
    const slider = sliders.get(field.name);
    slider.show(field);
    if (slider.node.parentNode !== parentElement) parentElement.append(slider.node);
  },
  slot(index, { parentElement }) {
    slots[index] ??= element("div", { className: "slot" });
    homes.set(parentElement, index);
    if (slots[index].parentNode !== parentElement) parentElement.append(slots[index]);
    redraw();
  },
  coming(payload, { setTriggerValue }) {
    [coming, tell.changes] = [payload, setTriggerValue];
    redraw();
  },
  frame(payload) {
    if (payload.run === frame?.run) return;
    frame = payload;
    document.querySelector(".st-key-redirect a")?.click();
    changes = changes.filter(([sent]) => sent > frame.taken);
    if (changes.length) tell.changes?.("told", changes);
    for (const [name, slider] of sliders) {
      if (slider.dragged || changes.some(([, changed]) => changed === name)) continue;
      slider.held = undefined;
      slider.show();
    }
    for (const others of fetched.keys()) if (!Object.values(frame.others).includes(others)) fetched.delete(others);
    delete root.dataset.lacking;
    later(vegaLoading ? (patience = STILL) : 0);
    redraw();
  },
  answer({ vega, file: saved, others, frames }, { setTriggerValue }) {
    tell.requests = setTriggerValue;
    if (vega) vegaLoading ??= import(address(vega, "text/javascript")).then(redraw);
    if (file && saved?.[0] === file) save(`${file}.csv`, address(saved[1], "text/csv")), (file = null);
    if (frames?.length) fetched.set(others, new Map([...(fetched.get(others) ?? []), ...frames])), redraw();
    if (vega || saved || frames?.length) (patience = STILL), later(0);
  },
};

const receive = (mount) => {
  const [role, payload] = unpack(mount.data);
  ROLES[role](payload, mount);
};

addEventListener("click", ({ target }) => {
  if (target.matches(".go-on")) tell.page("told", true);
  if (target.matches(".save[value]")) (file = target.value), ask();
});

// On a phone the menu covers the page, and Streamlit closes it only at a press outside.
const closeMenu = ({ target }) => {
  const press = new MouseEvent("mousedown", { bubbles: true });
  if (target.closest(".st-key-menu a")) document.querySelector("h1")?.dispatchEvent(press);
};
addEventListener("click", closeMenu, true);

// Streamlit would send a request together with what the visitor has just done, so it waits.
for (const name of ["pointerdown", "click", "keydown", "popstate"]) {
  addEventListener(name, () => (touched = Date.now()), true);
}

// Each whole run of a page mounts this first.
export default ({ data, setTriggerValue }) => {
  if (data.page !== page && frame?.begun !== data.begun) for (const slot of slots) slot?.replaceChildren();
  [page, begun, tell.page] = [data.page, data.begun, setTriggerValue];
  redraw();
  const waiting = Array.from(window.oracleMounts ?? []);
  window.oracleMounts = { push: receive };
  waiting.forEach(receive);
  later(0);
};
