// The run with other offsets that shows a missed deadline.

/** @type {(report: {check: {witness: {seen: object, failure: ?string, scenario: string}}}) => HTMLElement} */
function witnessSection(report) {
  const { seen, failure, scenario } = report.check.witness;
  const row = { seen, deadline: seen.deadline_s, max: seen.delay_s?.max };
  return section(
    "witness",
    "Witness",
    card(
      h("span", { class: "name" }, arrow(seen.name, seen.to)),
      h(
        "div",
        { class: "tools" },
        h(
          "p",
          {},
          `The scenario allows other offsets than those of its own run. With these${failure ? `, and without ${failure},` : ""} the deadline is missed. `,
          h("code", {}, "wiretime run witness.toml"),
          " repeats it.",
        ),
        saveButton("witness.toml", scenario),
      ),
      seen.late > 0 ? journey({ ...report, run: { replications: 1 }, recording: null }, row) : flowFacts({ seen, from: seen.from }),
    ),
  );
}
