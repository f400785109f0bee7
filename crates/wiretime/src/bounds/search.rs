//! The search for the longest delay of one row.
//!
//! Every other flow is placed against the frame's arrival at one of their meetings, so that it moves along when the
//! frame is held up earlier on. The first placing packs them in just ahead of it, and small changes follow.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;
use std::sync::Arc;

use wiretime_bounds::{Contender, Meeting};
use wiretime_devs::Random;
use wiretime_net::{Detail, Record, Worst};
use wiretime_scenario::plan::{Id, PortId, RowId};

use super::script::{Freedom, Knob, Script};
use super::watch::{CLOSE_ENOUGH, Sighting, Watch, signed};
use crate::{Error, Plan, Simulation, Time};

/// What stands in for a bound where there is none.
const USUAL_SPAN: Time = Time::ms(5);

/// The longest delay found for each row, with the script that produces it.
pub type Finds = Vec<Option<(Time, Arc<Script>)>>;

/// Where one flow goes.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Place {
    meeting: usize,
    /// Among the meeting's others.
    contender: usize,
    /// Picoseconds after the frame's arrival, or for a blocker after the start of the busy period.
    shift: i64,
    blocks: bool,
}

#[derive(Clone, Debug, Default)]
struct Layout {
    places: BTreeMap<Knob, Place>,
    /// Moves everything against slots and gates.
    phase: i64,
    /// At each meeting, how late the frame arrives, and how long before that the port became busy.
    seen: Vec<(i64, i64)>,
    delay: Time,
}

/// What the run of one script showed.
struct Trial {
    delay: Time,
    /// `None` if no frame arrived.
    seen: Option<Vec<(i64, i64)>>,
    work: u64,
}

pub struct Search<'a> {
    freedom: &'a Freedom<'a>,
    plan: Arc<Plan>,
    row: RowId,
    meetings: Vec<Meeting>,
    /// By meeting.
    watches: Vec<Watch>,
    own: (Knob, Time),
    goal: Time,
    /// Everything happens within this time of `base`, when the frame is released.
    span: i64,
    base: i64,
    random: Random,
    pub finds: Finds,
    /// Devices, flows and records, summed over all trials.
    pub work: u64,
    trials: u64,
    /// Changes often lead back to a script that has been run.
    tried: BTreeMap<Arc<Script>, Trial>,
    /// Kept for its room.
    records: Vec<Record>,
}

impl<'a> Search<'a> {
    /// `None` if the scenario leaves no choice about when the row's frames are released.
    pub fn new(
        plan: &Plan,
        freedom: &'a Freedom,
        row: RowId,
        mut meetings: Vec<Meeting>,
        bound: Option<Time>,
    ) -> Option<Self> {
        let own = freedom.knob(plan[row].flow)?;
        for meeting in &mut meetings {
            meeting.others.retain(|other| freedom.knob(other.flow).is_some_and(|(knob, _)| knob != own.0));
        }
        let flows = || meetings.iter().flat_map(|meeting| meeting.others.iter().chain([&meeting.own]));
        let span = bound.unwrap_or(USUAL_SPAN) * 2 + flows().map(|it| it.earliest + it.cost).max()?;
        let lead =
            flows().map(|it| freedom.lead(it.flow) + freedom.knob(it.flow).map_or(Time::ZERO, |it| it.1)).max()?;
        // A frame that can lose one of its two ways is slowest while that is down.
        let faults = plan.ports.iter().flat_map(|port| &port.outages.0).map(|window| window.from);
        let first_fault = faults.chain(plan.flows.iter().filter(|it| it.babble).map(|it| it.timing.offset)).min();
        Some(Search {
            freedom,
            plan: Arc::new(plan.clone()),
            row,
            own,
            goal: bound.map_or(Time::NEVER, |bound| bound.saturating_sub(CLOSE_ENOUGH)),
            span: signed(span),
            base: signed(lead.max(first_fault.unwrap_or_default()) + span),
            watches: meetings.iter().map(|meeting| Watch::new(plan, meeting)).collect(),
            meetings,
            random: Random::new(plan.seed, row.index() as u64, "witness"),
            finds: vec![None; plan.rows.len()],
            work: 0,
            trials: 0,
            tried: BTreeMap::new(),
            records: Vec::new(),
        })
    }

    /// Searches until the bound is reached, or the trials or the work are used up.
    pub fn run(&mut self, trials: u64, work: u64, stop: impl Fn() -> bool) -> Result<(), Error> {
        let mut best = Layout { seen: vec![(0, 0); self.meetings.len()], ..Layout::default() };
        (0..self.meetings.len()).for_each(|meeting| self.pack(&mut best, meeting, false));
        (0..self.meetings.len()).for_each(|meeting| self.block(&mut best, meeting, false));
        self.settle(&mut best, work)?;
        let has_choices = self.meetings.iter().any(|meeting| meeting.scheduled || !meeting.others.is_empty());
        while has_choices && best.delay < self.goal && self.trials < trials && self.work < work && !stop() {
            let mut next = best.clone();
            while next.places == best.places && next.phase == best.phase || self.random.chance(0.3) {
                self.change(&mut next);
            }
            self.settle(&mut next, work)?;
            best = if next.delay >= best.delay { next } else { best };
        }
        Ok(())
    }

    fn pick(&mut self, count: usize) -> usize {
        self.random.below(count as u64) as usize
    }

    fn knob(&self, contender: &Contender) -> Knob {
        self.freedom.knob(contender.flow).expect("the others were left out").0
    }

    /// Lines up the flows that are first met here, link by link, so that they are all in just before the frame.
    fn pack(&mut self, layout: &mut Layout, at: usize, shuffled: bool) {
        let meeting = &self.meetings[at];
        let mut links: BTreeMap<Option<PortId>, Vec<(usize, &Contender)>> = BTreeMap::new();
        for (index, other) in meeting.others.iter().enumerate().filter(|(_, it)| it.urgency != Ordering::Less) {
            if layout.places.get(&self.knob(other)).is_none_or(|place| place.meeting >= at) {
                links.entry(other.feed.map(|feed| feed.0)).or_default().push((index, other));
            }
        }
        for (link, mut train) in links {
            // The longest goes first, so that none catches up with another on the way.
            let style = if shuffled { self.random.below(4) } else { 0 };
            train.sort_by_cached_key(|(_, it)| match style {
                0 => (it.urgency, Reverse(it.cost.as_ps())),
                1 => (Ordering::Equal, Reverse(it.cost.as_ps())),
                2 => (it.urgency, Reverse(u64::MAX - it.cost.as_ps())),
                _ => (it.urgency, Reverse(self.random.bits())),
            });
            let equals = train.iter().rposition(|(_, it)| it.urgency == Ordering::Equal).map_or(0, |last| last + 1);
            let shared = link.is_some() && link == meeting.own.feed.map(|feed| feed.0);
            let ahead = match shuffled {
                true => equals + self.random.below((train.len() - equals + 1) as u64) as usize,
                false if link.is_none() => train.len(),
                false => equals.max(usize::from(!shared)),
            };
            let gap = |it: &Contender| signed(it.spacing).max(1);
            let length = |it: &Contender| gap(it) * self.freedom.cluster(it.flow).0.min(1 << 16) as i64;
            let last = if shared { -gap(&meeting.own) } else { -2 };
            let mut shift = last - train[..ahead].iter().map(|(_, it)| length(it)).sum::<i64>();
            for (position, &(contender, other)) in train.iter().enumerate() {
                shift = if shared && position == ahead { 0 } else { shift };
                let place = Place { meeting: at, contender, shift: shift + gap(other), blocks: false };
                layout.places.insert(self.knob(other), place);
                shift += length(other);
            }
        }
    }

    /// Has a less urgent frame start just before the port becomes busy.
    fn block(&mut self, layout: &mut Layout, at: usize, any: bool) {
        let others = self.meetings[at].others.iter().enumerate();
        let mut lower: Vec<(usize, &Contender)> = others.filter(|(_, it)| it.urgency == Ordering::Less).collect();
        lower.retain(|(_, it)| any || !layout.places.contains_key(&self.knob(it)));
        lower.sort_by_key(|(_, it)| Reverse(it.cost));
        let draws = [0; 2].map(|_| if any { self.random.below(lower.len() as u64) as usize } else { 0 });
        if let Some(&(contender, blocker)) = lower.get(draws[0].min(draws[1])) {
            layout.places.retain(|_, place| !(place.blocks && place.meeting == at));
            layout.places.insert(self.knob(blocker), Place { meeting: at, contender, shift: -1, blocks: true });
        }
    }

    fn change(&mut self, layout: &mut Layout) {
        let at = self.pick(self.meetings.len());
        let count = self.meetings[at].others.len();
        match self.pick(8) {
            0..=3 if self.meetings[at].scheduled => {
                let scale = self.span >> self.pick(24);
                layout.phase =
                    (layout.phase + self.random.below(2 * scale as u64 + 1) as i64 - scale).rem_euclid(self.span);
            }
            _ if count == 0 => {}
            0 | 1 => self.pack(layout, at, true),
            2 => self.block(layout, at, true),
            _ => {
                let (moved, beside) = (self.pick(count), self.pick(count));
                self.nudge(layout, at, moved, beside);
            }
        }
    }

    /// Moves one flow to where something happens: next to the frame, or next to another flow.
    fn nudge(&mut self, layout: &mut Layout, at: usize, contender: usize, beside: usize) {
        let meeting = &self.meetings[at];
        let (moved, other, knob) =
            (&meeting.others[contender], &meeting.others[beside], self.knob(&meeting.others[contender]));
        let shift_of = |it: &Contender| {
            let place = layout.places.get(&self.knob(it)).filter(|place| place.meeting == at);
            place.map_or(-1, |place| place.shift - if place.blocks { layout.seen[at].1 } else { 0 })
        };
        let (now, theirs) = (shift_of(moved), shift_of(other));
        let (frames, next) = self.freedom.cluster(moved.flow);
        let (cost, spacing) = (signed(moved.cost), signed(moved.spacing));
        let jiggle = self.random.below(2 * cost as u64) as i64 >> self.random.below(8);
        let shifts = [
            -1,
            0,
            spacing,
            -signed(meeting.own.spacing) - 1,
            -layout.seen[at].1 - 1,
            -layout.seen[at].1 - cost + 1,
            theirs - 1,
            theirs + 1,
            theirs + spacing,
            theirs - signed(other.spacing),
            theirs - cost + 1,
            now - next.map_or(spacing * (frames as i64 - 1), signed),
            now - spacing,
            now + spacing,
            now - jiggle,
            now + jiggle,
        ];
        match shifts.get(self.random.below(shifts.len() as u64 + 1) as usize) {
            Some(&shift) => layout.places.insert(knob, Place { meeting: at, contender, shift, blocks: false }),
            None => layout.places.remove(&knob),
        };
    }

    /// Tries a layout until the frame comes when the others expect it.
    fn settle(&mut self, layout: &mut Layout, work: u64) -> Result<(), Error> {
        for round in 0..2 * self.meetings.len() + 1 {
            let expected = layout.seen.clone();
            self.try_out(layout)?;
            let stale = |place: &Place| {
                let (was, is) = (expected[place.meeting], layout.seen[place.meeting]);
                was.0 != is.0 || place.blocks && was.1 != is.1
            };
            if !layout.places.values().any(stale) || round > self.meetings.len() && self.work > work {
                break;
            }
        }
        Ok(())
    }

    fn script(&self, layout: &Layout) -> Script {
        let release = self.base + layout.phase;
        let mut times = vec![(self.own.0, Time::ps(release as u64) - self.own.1)];
        for (&knob, place) in &layout.places {
            let (meeting, (late, busy)) = (&self.meetings[place.meeting], layout.seen[place.meeting]);
            let other = &meeting.others[place.contender];
            let arrives = signed(meeting.own.earliest) + late + place.shift - if place.blocks { busy } else { 0 };
            let key = release + (arrives - signed(other.earliest)).clamp(-self.span, self.span);
            times.push((knob, Time::ps(key as u64) - self.freedom.knob(other.flow).map_or(Time::ZERO, |it| it.1)));
        }
        Script { times, duration: Time::ps((release + 2 * self.span) as u64) }
    }

    fn try_out(&mut self, layout: &mut Layout) -> Result<(), Error> {
        let script = Arc::new(self.script(layout));
        if !self.tried.contains_key(&script) {
            let trial = self.simulate(&script)?;
            self.tried.insert(script.clone(), trial);
        }
        let trial = &self.tried[&script];
        (self.trials, self.work, layout.delay) = (self.trials + 1, self.work + trial.work, trial.delay);
        trial.seen.iter().for_each(|seen| layout.seen.clone_from(seen));
        Ok(())
    }

    fn simulate(&mut self, script: &Arc<Script>) -> Result<Trial, Error> {
        self.freedom.apply(script, Arc::make_mut(&mut self.plan));
        let mut simulation = Simulation::new(&self.plan, 0)?;
        self.records.clear();
        let log = simulation.engine_mut().world_mut().log();
        (log.detail, log.records) = (Detail::All, std::mem::take(&mut self.records));
        // On a bus, each node that overhears a frame counts towards the work.
        log.terse = self.plan.buses.is_empty();
        simulation.run_until(script.duration)?;
        self.records = std::mem::take(&mut simulation.engine_mut().world_mut().log().records);
        let world = simulation.engine().world();
        for (row, find) in self.finds.iter_mut().enumerate() {
            let tally = world.tally(RowId::new(row));
            if tally.worst.is_some() && find.as_ref().is_none_or(|(delay, _)| tally.delays.max() > *delay) {
                *find = Some((tally.delays.max(), script.clone()));
            }
        }
        let sightings: Vec<Sighting> = self.records.iter().filter_map(Sighting::of).collect();
        let (plan, tally) = (&self.plan, world.tally(self.row));
        let seen = |worst: Worst| self.watches.iter().map(|watch| watch.observe(&sightings, &worst.frame)).collect();
        let work = self.records.len() + plan.ports.len() + plan.flows.len() + plan.rows.len();
        Ok(Trial { delay: tally.delays.max(), seen: tally.worst.map(seen), work: work as u64 })
    }
}
