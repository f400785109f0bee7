// Puts the page together from the data that it carries.

const goTo = (id) => document.getElementById(id).scrollIntoView();

function navigation(sections, rows, chosen) {
  const step = (by) => chosen.set(rows.at((rows.indexOf(chosen.get()) + by) % rows.length));
  const theme = () => setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  return h(
    "nav",
    {},
    h(
      "div",
      {},
      h("span", { class: "brand" }, "wiretime"),
      h(
        "span",
        { class: "places" },
        sections.map(({ id, dataset }) => button(dataset.title, () => goTo(id))),
      ),
      rows.length > 1 &&
        h(
          "span",
          { class: "stepper" },
          button("‹", () => step(-1), "Previous flow"),
          following(chosen, (row) => row.label),
          button("›", () => step(1), "Next flow"),
        ),
      button("◐", theme, "Light or dark"),
    ),
  );
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  redrawAll();
}

function preparePrinting() {
  const { classList, dataset } = document.documentElement;
  let [theme, folded] = [];
  addEventListener("beforeprint", () => {
    [theme, folded] = [dataset.theme, [...document.querySelectorAll("details:not([open])")]];
    folded.forEach((details) => (details.open = true));
    classList.add("printing");
    setTheme("light");
  });
  addEventListener("afterprint", () => {
    folded.forEach((details) => (details.open = false));
    classList.remove("printing");
    setTheme(theme);
  });
}

// A large report carries its data compressed, as one string.
function inflated(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const carried = JSON.parse(document.getElementById("data").textContent);
const report = typeof carried === "string" ? await inflated(carried) : carried;
report.run ??= report.failures?.intact;
const [rows, tasks] = [flowRows(report), taskRows(report)];
const chosen = choice(rows[0]);
const sections = [
  verdictSection(report, rows, tasks),
  report.check?.witness && witnessSection(report),
  report.sweep && sweepSections(report.sweep),
  report.failures ? failuresSection(report) : !report.sweep && networkSection(report, chosen),
  report.run?.loops && controlSection(report, tasks),
  flowsSection(report, rows, chosen),
  chosenFlowSection(report, chosen),
  !report.run?.loops && controlSection(report, tasks),
  schedulesSection(report),
  loadSection(report),
  scenarioSection(report.inputs, (report.findings ?? []).filter(isSetting)),
]
  .flat()
  .filter(Boolean);

const dark = matchMedia("(prefers-color-scheme: dark)");
const followSystem = () => isPrinting() || setTheme(dark.matches ? "dark" : "light");
dark.addEventListener("change", followSystem);
document.body.append(navigation(sections, rows, chosen), h("main", {}, sections));
followSystem();
preparePrinting();
