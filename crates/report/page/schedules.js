// Who had each bus, hub and processor, and when.

const OPENING_BARS = 90;

function excerptTimeline(schedule, { stretches, focus_s: focus }, flows) {
  const bars = stretches.map(([lane, kind, flow, from, length]) => {
    const [name, isJob] = [flows[flow] ?? schedule.lanes[lane], kind === "job" || kind === "missed"];
    return {
      lane, kind, from: from / 1e9, until: (from + length) / 1e9, colour: stageColour(kind), label: flows[flow], thin: isJob,
      tip: () => [name, `${kind === "missed" ? "job that missed its deadline" : words(kind)}: ${time(length / 1e9)}`, `from ${instant(from / 1e9)}`],
    };
  });
  const byLane = Map.groupBy(bars.toSorted((a, b) => b.thin - a.thin), (bar) => bar.lane);
  const lanes = [...byLane.keys()].sort((a, b) => a - b).map((lane) => ({ name: schedule.lanes[lane], bars: byLane.get(lane) }));
  // A job or wait may have begun long before the excerpt, of which only the time since its first end is complete.
  const start = (focus == null ? least(bars.map((bar) => bar.from)) : bars[0].until);
  const whole = [start, Math.max(start + 1e-9, greatest(bars.map((bar) => bar.until)))];
  const centre = focus == null ? 0 : bars.findLastIndex((bar) => bar.until <= focus + 1e-9);
  const first = Math.max(0, Math.min(centre - Math.round(0.75 * OPENING_BARS), bars.length - OPENING_BARS));
  const opening = [first ? bars[first].until : start, bars[first + OPENING_BARS]?.until ?? whole[1]];
  return [
    timeline(lanes, whole, { opening: opening[1] > opening[0] ? opening : whole }),
    legend(stageKeys(bars.map((bar) => bar.kind))),
  ];
}

function schedulesSection({ recording, network }) {
  const views = (recording?.schedules ?? []).flatMap((schedule) => schedule.excerpts.map((excerpt) => ({ schedule, excerpt })));
  if (!views.length) return null;
  const label = ({ schedule: { name, kind }, excerpt }) =>
    `${name}: ${excerpt.focus_s == null ? "start of the run" : `around the slowest ${kind === "processor" ? "job" : "frame"}`}`;
  const groups = Map.groupBy(views, ({ schedule }) => (schedule.kind === "processor" ? "Processors" : "Buses and hubs"));
  return section("schedules", "Schedules", [...groups].map(([title, group]) => {
    const chosen = choice(group[0]);
    return card(title,
      h("div", { class: "tools" }, chooser(title, group.map(label), (at) => chosen.set(group[at]))),
      following(chosen, ({ schedule, excerpt }) => excerptTimeline(schedule, excerpt, network.flows)),
      note(title === "Processors" ? "A thin line runs from a job's arrival to its end." : "One lane for each station that sent.",
        hint("Drag to zoom, double-click to see the whole excerpt.")));
  }));
}
