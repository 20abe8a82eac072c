// A slider over a list of stops. Unlike Streamlit's, it says where its thumb is during a drag.
const sliders = new Map();

class Slider {
  held; // the visitor's value, until the server has drawn it

  constructor(onMove, onRelease) {
    this.label = element("span");
    this.help = element("p", { className: "note", hidden: true });
    this.ask = element("button", { ariaLabel: "Help", onclick: () => (this.help.hidden = !this.help.hidden) }, "?");
    this.output = element("b");
    this.input = element("input", { type: "range" });
    const head = element("div", {}, this.label, this.ask, this.output);
    this.node = element("div", { className: "slider" }, head, this.input, this.help);
    this.input.oninput = () => {
      this.held = this.field.stops[this.input.value];
      this.dragged = true;
      this.show();
      onMove();
    };
    // Firefox can leave out `change`, and the figures would stay dimmed.
    for (const name of ["change", "pointerup", "keyup", "blur"]) {
      this.input.addEventListener(name, () => {
        if (!this.dragged) return;
        this.dragged = false;
        onRelease(this.field.name, this.held);
      });
    }
  }

  show(field = this.field) {
    this.field = field;
    const index = field.stops.indexOf(field.stops.includes(this.held) ? this.held : field.value);
    this.label.textContent = this.input.ariaLabel = field.label;
    this.help.textContent = this.ask.title = field.help;
    this.ask.hidden = !field.help;
    Object.assign(this.input, { max: field.stops.length - 1, value: index });
    this.output.textContent = this.input.ariaValueText = field.texts[index];
  }
}
