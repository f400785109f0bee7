// The top of the page: the verdict, what it rests on, and the figures that matter most.

/** `verdict` is pass, fail, none, or doubt for something that is neither but must not be missed. */
const finding = (verdict, word, lead, ...text) =>
  h("div", { class: `finding ${verdict}` }, badge(verdict, word), h("p", {}, h("strong", {}, lead), " ", text));
const verdictWord = (verdict) => (verdict === "none" ? "no verdict" : verdict);
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const scope = (run) => `${run.replications > 1 ? `${whole(run.replications)} runs of ` : ""}${time(run.duration_s)}`;

function runFinding({ run }, rows, tasks, lead) {
  const judged = rows.filter((row) => row.deadline != null);
  const total = (key) => sum(judged, (row) => row.seen[key]);
  const failing = (list) => list.filter((each) => each.verdict === "fail");
  const diverged = (run.plants ?? []).filter((plant) => plant.diverged_at_s != null);
  const [deadlocked, late] = ["deadlocked", "missed"].map((fault) => tasks.filter((task) => task.seen[fault]));
  const named = (list) =>
    names(
      list.map((each) => each.name),
      4,
    );
  return finding(
    run.verdict,
    verdictWord(run.verdict),
    lead,
    [
      run.partial && `Partial: stopped early, after ${scope(run)}.`,
      run.reason && `${capitalised(run.reason)}.`,
      failing(rows).length &&
        `${whole(failing(rows).length)} of ${count(judged.length, "path")} failed in ${scope(run)}: ` +
          `${count(total("late"), "frame")} late, ${whole(total("lost"))} lost, ${whole(total("overdue"))} in flight past the deadline.`,
      deadlocked.length && `Tasks in a deadlock: ${named(deadlocked)}.`,
      late.length && `Tasks that missed deadlines: ${named(late)}.`,
      failing(run.loops ?? []).length && `Loops that failed: ${named(failing(run.loops))}.`,
      diverged.length && `Plants that diverged: ${named(diverged)}.`,
      run.verdict === "pass" &&
        `Every deadline${run.loops ? " and limit" : ""} was met in ${scope(run)}` +
          `${total("received") ? `, over ${count(total("received"), "reception")}` : ""}. That speaks of ${run.replications > 1 ? "these runs" : "this run"} only.`,
    ]
      .filter(Boolean)
      .join(" "),
  );
}

/** What a run's verdict does not cover. */
function caveats({ run }, rows) {
  const isUntested = ({ deadline, seen }) => deadline != null && seen.received + seen.lost + seen.overdue === 0;
  const untested = run.partial ? [] : distinct(rows.filter(isUntested).map((row) => row.name));
  const overloaded = run.links.filter((link) => link.offered_load > 1).map((link) => arrow(link.from, link.to));
  const caveat = (word, lead, list) => list.length > 0 && finding("doubt", word, lead, `${names(list, 5)}.`);
  return [
    caveat("not tested", "The run ends before", run.unreached.map(prose)),
    caveat("not tested", "No frame arrived or was due for", untested),
    caveat("overloaded", "A longer run may be worse on", overloaded),
  ];
}

function boundFinding({ run, bounds, no_bounds, failures }, rows, tasks) {
  const lead = failures ? "Worst case with nothing failed." : "Worst case.";
  if (!bounds) return no_bounds && finding("doubt", "no bound", lead, `${capitalised(no_bounds)}.`);
  const judged = [...rows, ...tasks].filter((each) => each.guarantee !== "none");
  const failing = judged.filter((each) => each.guarantee === "fail");
  const unbounded = failing.filter((each) => each.bound.bound_s == null);
  const past = failing.filter((each) => each.bound.bound_s != null);
  const named = (list) => names(distinct(list.map((each) => each.name)), 3);
  if (bounds.verdict === "none") return !run && finding("none", "no verdict", lead, "No flow or task has a deadline.");
  if (bounds.verdict === "pass") {
    return finding(
      "pass",
      "pass",
      lead,
      `Whatever the offsets, no ${tasks.length ? "frame or job" : "frame"} can miss its deadline.`,
      run?.loops && " The limits of control loops are not part of this.",
    );
  }
  return finding(
    run?.verdict === "pass" ? "doubt" : "fail",
    "fail",
    lead,
    run?.verdict === "pass" && h("strong", {}, "The run passed, but the bound does not. "),
    `${whole(failing.length)} of ${count(judged.length, "deadline")} cannot be guaranteed.`,
    past.length > 0 && ` The bound is past the deadline for ${named(past)}.`,
    unbounded.length > 0 &&
      ` There is no bound for ${named(unbounded)}${unbounded.length > 1 ? "; for the first," : ":"} ${prose(unbounded[0].bound.reason)}.`,
  );
}

function failuresFinding({ failures: { verdict, partial, cases, at_s }, run }) {
  const harmful = cases.filter(isHarmful);
  return finding(
    verdict,
    verdictWord(verdict),
    "Single failures.",
    partial && "Partial: stopped before every failure was tried. ",
    `${whole(harmful.length)} of ${whole(cases.length)} broke a flow${run.tasks ? ", loop or task" : ""}, each lasting from ${time(at_s)} to ${time(run.duration_s)}.`,
    harmful.length > 0 &&
      ` The worst is ${harmful[0].kind} ${harmful[0].name}, which breaks ${count(harmful[0].broken_flows, "flow")}.`,
    verdict === "pass" && " That speaks of these runs only.",
  );
}

/** The bounds under the failures that the runs survived. */
function failureBoundsFinding({ failures: { verdict, cases } }) {
  const survived = cases.filter((each) => each.verdict !== "fail" && each.worst_case);
  const failing = survived.filter((each) => each.worst_case.verdict === "fail");
  const [lead, all] = ["Worst case under a failure.", `${count(survived.length, "failure")} that the runs survived`];
  if (!survived.length) return null;
  if (!failing.length) return finding("pass", "pass", lead, `Every deadline is guaranteed under the ${all}.`);
  const worst = least(failing, (each) => boundMarginUnder(each) ?? -Infinity) ?? failing[0];
  return finding(
    verdict === "pass" ? "doubt" : "fail",
    "fail",
    lead,
    verdict === "pass" && h("strong", {}, "The runs passed, but the bounds do not. "),
    `Under ${whole(failing.length)} of the ${all}, a deadline cannot be guaranteed.`,
    ` The worst is ${worst.worst_case.name}, without ${worst.kind} ${worst.name}.`,
  );
}

function keyFigures({ run, network }, rows, tasks) {
  const [tight, tightBound] = [least(rows, (row) => row.margin), least(rows, (row) => row.boundMargin)];
  const slowest = greatest(rows, (row) => (run ? row.max : row.bound.bound_s));
  const media = network.devices.filter((device) => device.load != null);
  const directions = network.links
    .filter((link) => !link.ends.some((end) => network.devices[end].load != null))
    .flatMap(({ ends, load }) =>
      [0, 1].map((end) => ({
        load: load[end],
        name: arrow(network.devices[ends[end]].name, network.devices[ends[1 - end]].name),
      })),
    );
  const busiest = greatest(
    [...media, ...directions, ...(run?.processors ?? []).map((it) => ({ ...it, load: it.utilisation }))],
    (it) => it.load,
  );
  const loop = greatest(run?.loops ?? [], (each) => each.overshoot);
  const isUnbounded = rows.some((row) => row.deadline != null && row.boundMargin == null);
  const marked = (text, isBad) => h("span", { class: isBad && "bad" }, text);
  const [lost, missed] = [run && sum(rows, (row) => row.seen.lost), run && sum(tasks, (task) => task.seen.missed)];
  const figures = [
    tight && fact("Least margin, observed", marked(time(tight.margin), tight.margin < 0), tight.label),
    tightBound &&
      !isUnbounded &&
      fact(
        "Least margin to a bound",
        marked(time(tightBound.boundMargin), tightBound.boundMargin < 0),
        tightBound.label,
      ),
    slowest &&
      fact(run ? "Greatest delay" : "Greatest bound", time(slowest.max ?? slowest.bound.bound_s), slowest.label),
    loop &&
      fact(
        "Greatest overshoot",
        marked(percent(loop.overshoot), loop.diverged || loop.broken.includes("max_overshoot")),
        loop.name,
      ),
    busiest && fact("Greatest load", marked(percent(busiest.load), busiest.load > 1), busiest.name),
    run &&
      rows.length > 0 &&
      fact(
        "Frames lost",
        marked(whole(lost), lost),
        `of ${whole(sum(rows, (row) => row.seen.sent))} on ${count(rows.length, "path")}`,
      ),
    run &&
      tasks.length > 0 &&
      fact(
        "Jobs missed",
        marked(whole(missed), missed),
        `of ${whole(sum(tasks, (task) => task.seen.jobs))} in ${count(tasks.length, "task")}`,
      ),
  ].filter(Boolean);
  return figures.length > 0 && facts(figures);
}

function verdictSection(report, rows, tasks) {
  const { inputs, run, failures, sweep } = report;
  const assumptions = inputs.assumptions.length;
  return h(
    "header",
    { id: "verdict", "data-title": "Verdict" },
    h("h1", {}, inputs.title),
    h(
      "div",
      { class: "card findings" },
      sweep
        ? sweepFinding(sweep)
        : [
            failures && [failuresFinding(report), failureBoundsFinding(report)],
            run && runFinding(report, rows, tasks, failures ? "Simulation with nothing failed." : "Simulation."),
            run && caveats(report, rows),
            boundFinding(report, rows, tasks),
          ],
      assumptions > 0 &&
        h(
          "p",
          { class: "assuming" },
          "This holds under ",
          button(count(assumptions, "assumption"), () => goTo("scenario")),
          ", listed with the scenario.",
        ),
      !sweep && !failures && keyFigures(report, rows, tasks),
    ),
  );
}
