// A table that sorts, searches and turns pages. In print it has all its rows.

const PRINTED_ROWS = 2000;
const collator = new Intl.Collator("en", { numeric: true });

/** Lets a long name break after its slashes. */
const breakable = (text) => text.split(/(?<=\/)/).map((part, at) => [at > 0 && h("wbr"), part]);
const textColumn = (title, value) => ({ title, value, kind: "text", cell: (row) => breakable(value(row)) });
const numberColumn = (title, value, format = whole) => ({
  title,
  value,
  kind: "number",
  cell: (row) => format(value(row)),
});
/** A count that should be zero. */
const faultColumn = (title, value) =>
  numberColumn(title, value, (n) => h("span", { class: n ? "bad" : "faint" }, whole(n)));
const marginColumn = (title, value) =>
  numberColumn(title, value, (margin) => h("span", { class: margin < 0 && "bad" }, time(margin)));
const verdictColumn = (title, value) => ({
  title,
  value,
  kind: "verdict",
  cell: (row) => (value(row) === "none" ? h("span", { class: "faint" }, DASH) : badge(value(row))),
});

/** A bar that is `share` full, with a tick at `mark`. */
function meter(share, colour, mark) {
  const along = (part) => `${(100 * Math.min(part, 1)).toFixed(1)}%`;
  return h(
    "span",
    { class: "meter" },
    share != null && h("i", { style: `width:${along(share)};background:var(--${colour})` }),
    mark != null && h("b", { class: mark > 1 && "bad", style: `left:${along(mark)}` }),
  );
}

const LOAD_STEPS = [0.1, 0.3, 0.6, 0.9];
const loadColour = (load) => (load ? `level-${1 + LOAD_STEPS.filter((step) => load >= step).length}` : "level-0");
const loadColumn = (title, value) =>
  numberColumn(title, value, (load) => [percent(load), load != null && meter(load, loadColour(load))]);

/** `columns` may hold false. With `chosen`, a click chooses a row. A table that is not `sortable` keeps its order. */
function table(columns, rows, { chosen, pageSize = 10, noun = "row", sortable = true } = {}) {
  columns = columns.filter(Boolean);
  let [shown, page, sorted, direction] = [rows, 0, null, 1];
  const [body, pager] = [h("tbody"), h("div", { class: "pager" })];
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": `Search ${noun}s`,
    oninput: arrange,
  });
  const heads = columns.map((column) =>
    h(
      "th",
      { class: column.kind, scope: "col" },
      sortable && column.title ? button(column.title, () => sortBy(column)) : column.title,
    ),
  );

  function sortBy(column) {
    [sorted, direction] = [column, sorted === column ? -direction : 1];
    heads.forEach((head, at) =>
      head.setAttribute("aria-sort", columns[at] !== column ? "none" : direction > 0 ? "ascending" : "descending"),
    );
    arrange();
  }

  function compare(first, second) {
    const [a, b] = [sorted.value(first), sorted.value(second)];
    if (a == null || b == null) return (a == null) - (b == null);
    return direction * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
  }

  function arrange() {
    const wanted = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const searched = columns.filter((column) => column.kind !== "number");
    const text = (row) =>
      searched
        .map((column) => column.value(row))
        .join(" ")
        .toLowerCase();
    shown = rows.filter((row) => wanted.every((word) => text(row).includes(word)));
    if (sorted) shown.sort(compare);
    turnTo(0);
  }

  function line(row) {
    const cells = columns.map((column) => h("td", { class: column.kind }, (column.cell ?? column.value)(row)));
    if (!chosen) return h("tr", {}, cells);
    const onclick = () => chosen.set(row);
    const onkeydown = (event) => event.key === "Enter" && onclick();
    return Object.assign(h("tr", { tabindex: 0, onclick, onkeydown }, cells), { row });
  }

  function turnTo(next) {
    page = next;
    const [first, size] = isPrinting() ? [0, PRINTED_ROWS] : [page * pageSize, pageSize];
    const lines = (isPrinting() ? rows : shown).slice(first, first + size).map(line);
    const turn = (text, label, to) =>
      Object.assign(
        button(text, () => turnTo(to), label),
        { disabled: to < 0 || to * pageSize >= shown.length },
      );
    replace(body, lines);
    replace(
      pager,
      isPrinting()
        ? lines.length < rows.length && `The first ${whole(lines.length)} of ${count(rows.length, noun)}`
        : lines.length
          ? `${whole(first + 1)}–${whole(first + lines.length)} of ${count(shown.length, noun)}`
          : "Nothing matches",
      turn("‹", "Previous page", page - 1),
      turn("›", "Next page", page + 1),
    );
    mark();
  }

  function mark() {
    if (chosen) for (const each of body.children) each.setAttribute("aria-selected", each.row === chosen.get());
  }

  turnTo(0);
  chosen?.follow(mark);
  const element = h(
    "div",
    { class: "table" },
    rows.length > pageSize && h("div", { class: "tools" }, sortable && search, pager),
    h("div", { class: "scroll" }, h("table", {}, h("thead", {}, h("tr", {}, heads)), body)),
  );
  return Object.assign(element, { redraw: () => turnTo(page) });
}
