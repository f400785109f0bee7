// Building the page. Text goes in as text nodes only, so no name is ever read as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return replace(element, children);
}

/** Replaces an element's children. Lists are flattened, and null, false and "" are left out. */
function replace(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity))
    if (child != null && child !== false && child !== "") element.append(child);
  return element;
}

const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const section = (id, title, ...children) => h("section", { id, "data-title": title }, h("h2", {}, title), children);
const card = (title, ...children) => h("div", { class: "card" }, title && h("h3", {}, title), children);
const note = (...text) => h("p", { class: "note" }, text);
const hint = (text) => h("span", { class: "screen" }, " " + text);
const button = (text, onclick, label) => h("button", { type: "button", onclick, "aria-label": label }, text);
const badge = (verdict, text = verdict) => h("span", { class: `badge ${verdict}` }, text);
const swatch = (colour, text, shape = "") =>
  h("span", { class: "key" }, h("i", { class: shape, style: `color:var(--${colour})` }), text);
const legend = (...keys) => h("div", { class: "legend" }, keys);

/** A drop-down list that tells the position of the choice. */
function chooser(label, names, onchoose) {
  const options = names.map((name) => h("option", {}, name));
  return h("select", { "aria-label": label, onchange: (event) => onchoose(event.target.selectedIndex) }, options);
}

/** A value that several views follow. */
function choice(value) {
  const followers = [];
  return {
    get: () => value,
    set(next) {
      value = next;
      followers.forEach((follower) => follower(value));
    },
    follow(follower) {
      followers.push(follower);
      follower(value);
    },
  };
}

/** An element that shows `view(value)` for each value of a choice. */
function following(chosen, view) {
  const element = h("div", { class: "stack" });
  chosen.follow((value) => replace(element, view(value)));
  return element;
}

const isPrinting = () => document.documentElement.classList.contains("printing");

/** A figure that is drawn for its width, and again when that or the colours change. `draw` may return a clean-up. */
customElements.define(
  "drawn-figure",
  class extends HTMLElement {
    observer = new ResizeObserver(() => this.clientWidth !== this.width && this.redraw());

    connectedCallback() {
      this.observer.observe(this);
    }

    disconnectedCallback() {
      this.observer.disconnect();
      this.cleanUp?.();
    }

    redraw() {
      this.cleanUp?.();
      this.width = this.clientWidth;
      this.cleanUp = this.width > 0 ? this.draw(this, this.width) : null;
    }
  },
);
const figure = (height, draw) => Object.assign(h("drawn-figure", { style: `height:${height}px` }), { draw });
const redrawAll = () => document.querySelectorAll(".table, drawn-figure").forEach((each) => each.redraw());
const cssValue = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

const ruler = document.createElement("canvas").getContext("2d");
const smallFont = () => `11.5px ${cssValue("font")}`;
ruler.font = smallFont();
const textWidth = (text) => ruler.measureText(text).width;

/** As much of the text as fits a width, without its middle: names tend to differ at their ends. */
function shortened(text, width) {
  const letters = [...text];
  let short = text;
  for (let half = Math.min(letters.length >> 1, Math.floor(width / 6)); textWidth(short) > width; half--) {
    if (half < 2) return "";
    short = `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
  }
  return short;
}

const tooltip = document.body.appendChild(h("div", { id: "tooltip", role: "tooltip", hidden: "" }));

/** Shows lines of text at a place in the window, or with no lines hides them. */
function tell(lines, x, y) {
  tooltip.hidden = !lines;
  if (!lines) return;
  replace(
    tooltip,
    lines.map((line) => line && h("div", {}, line)),
  );
  tooltip.style.left = `${Math.max(4, Math.min(x + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
  tooltip.style.top = `${Math.max(4, Math.min(y + 16, innerHeight - tooltip.offsetHeight - 4))}px`;
}

/** Gives an element a tooltip. `lines` is called when it is needed. */
function telling(element, lines) {
  element.addEventListener("pointermove", (event) => tell(lines(), event.clientX, event.clientY));
  element.addEventListener("pointerleave", () => tell());
  return element;
}
addEventListener("scroll", () => tell());
