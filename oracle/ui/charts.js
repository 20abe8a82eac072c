// Vega's views. Each is built once for its specification, and after that only its rows and signals change.
const charts = new Map();

const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

const save = (name, href) => element("a", { download: name, href }).click();
const address = (text, type) => URL.createObjectURL(new Blob([text], { type }));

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

class Chart {
  constructor(name, onClick) {
    const button = (label, title, onclick) => element("button", { className: "save", title, onclick }, label);
    const table = button("CSV", "Save this chart's numbers", null);
    table.value = name;
    const drawing = async () => save(`${name}.svg`, address(await this.view.toSVG(), "image/svg+xml"));
    const picture = async () => {
      const canvas = await this.view.toCanvas(2);
      const pen = Object.assign(canvas.getContext("2d"), { globalCompositeOperation: "destination-over" });
      Object.assign(pen, { fillStyle: "white" }).fillRect(-1e4, -1e4, 2e4, 2e4);
      save(`${name}.png`, canvas.toDataURL());
    };
    const buttons = [table, button("SVG", "Save as a drawing", drawing), button("PNG", "Save as a picture", picture)];
    this.heading = element("h3");
    this.plot = element("div", { className: "plot", role: "img" });
    this.node = element("div", { className: "block chart" }, this.heading, this.plot, element("p", {}, ...buttons));
    // Not `click`, which a browser drops if the mark that was pressed is redrawn before the release.
    let pressed;
    this.plot.onpointerdown = ({ button, clientX, clientY }) => {
      pressed = !button && this.block?.clickable && { clientX, clientY, point: this.pointAt(clientX, clientY) };
    };
    this.plot.onpointerup = ({ clientX, clientY }) => {
      const still = pressed?.point && Math.hypot(clientX - pressed.clientX, clientY - pressed.clientY) < 10;
      if (still) onClick(name, ...pressed.point);
      pressed = null;
    };
    this.resizing = new ResizeObserver(() => this.view?.runAsync(null, () => this.fit()));
    this.resizing.observe(this.plot);
  }

  pointAt(clientX, clientY) {
    if (!this.view) return;
    const [box, padding] = [this.plot.getBoundingClientRect(), this.view.padding()];
    const [x, y] = [clientX - box.left - padding.left, clientY - box.top - padding.top];
    if (x < 0 || y < 0 || x > this.view.width() || y > this.view.height()) return;
    return [this.view.scale("x").invert(x), this.view.scale("y").invert(y)];
  }

  fit() {
    const [room, { left, right }] = [this.plot.clientWidth, this.view.padding()];
    if (room && room - left - right !== this.view.width()) this.view.signal("room", room).width(room - left - right);
  }

  // Whether its rows hold the frame for this stop of the main slider.
  holds(block, stop) {
    return Object.values(block.tables).some(({ columns, frame }) => columns[frame]?.includes(stop));
  }

  async show(block, frame) {
    if (this.view && block === this.block && frame === this.frame) return;
    Object.assign(this.heading, { textContent: block.title, hidden: !block.heading });
    this.plot.ariaLabel = block.title;
    this.plot.style.minHeight = `${block.height}px`;
    this.node.classList.toggle("clickable", block.clickable);
    if (!window.vegaEmbed) return;
    const rows = Object.entries(block.tables).map(([name, table]) => [name, rowsOf(table, frame)]);
    // An axis of names keeps its first order, so a new order takes a new view.
    if (block.spec !== this.block?.spec || String(block.order) !== String(this.block.order)) {
      const spec = JSON.parse(block.spec);
      const signals = { ...block.signals, room: this.plot.clientWidth };
      spec.params.unshift(...Object.entries(signals).map(([name, value]) => ({ name, value })));
      spec.config.font = `${getComputedStyle(this.plot).fontFamily}, sans-serif`;
      this.view?.finalize(); // its scales still serve a click that comes meanwhile
      const options = { actions: false, renderer: "svg", defaultStyle: false, logLevel: 1 /* errors */ };
      this.view = (await vegaEmbed(this.plot, spec, options)).view;
    }
    Object.assign(this, { block, frame });
    await this.view.runAsync(null, () => {
      this.fit();
      for (const [name, value] of Object.entries(block.signals)) {
        if (String(this.view.signal(name)) !== String(value)) this.view.signal(name, value);
      }
      for (const [name, wanted] of rows) if (!same(this.view.data(name), wanted)) this.view.data(name, wanted);
    });
  }

  close() {
    this.resizing.disconnect();
    this.view?.finalize();
  }
}
