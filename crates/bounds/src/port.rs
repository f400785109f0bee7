//! The waits and backlogs at an Ethernet port or a shared fabric.
//!
//! A frame starts once the port has dealt with one less urgent frame, with all that came to its queue before it, and
//! with all more urgent frames that come until then. Frames that share an input link come one after another, so the
//! work from each input is capped by a line whose slope is the ratio of the two rates.

use std::collections::HashMap;

use wiretime_scenario::plan::{GAP_BYTES, PREAMBLE_BYTES, Port};
use wiretime_scenario::units::Rate;

use crate::arrivals::Count;
use crate::curve::{Curve, UNIT, Wait};
use crate::level::{FULL, Level, MOST_STEPS, Obstacle, Outcome, Portion, Stream};
use crate::{LONGEST, NEVER, Ps};

/// The longest frame that pre-emption cannot cut (IEEE 802.3br).
const UNCUT_BYTES: u64 = 123;
const QUEUES: usize = 8;

/// How long frames take a link or a fabric.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pace {
    pub rate: Rate,
    /// Byte times on top of each frame.
    pub overhead: u64,
}

impl Pace {
    pub fn time(self, bytes: u16) -> Ps {
        self.rate.time_for((u64::from(bytes) + self.overhead) * 8).as_ps()
    }

    /// The most work here for each picosecond on `input`, in the curves' units, for frames between two sizes.
    fn slope(self, input: Pace, smallest: u16, largest: u16) -> i64 {
        if self == input {
            return UNIT as i64;
        }
        let ratio = |bytes: u16| {
            let scaled = |pace: Pace, other: Pace| {
                u128::from(u64::from(bytes) + pace.overhead) * u128::from(other.rate.bits_per_second())
            };
            (scaled(self, input) * UNIT as u128).div_ceil(scaled(input, self)) as u64
        };
        let slope = ratio(smallest).max(ratio(largest));
        let rounds_up = !1_000_000_000_000u64.is_multiple_of(self.rate.bits_per_second());
        (slope + if rounds_up { slope.div_ceil(self.time(smallest)) } else { 0 }) as i64
    }
}

/// A way in, on which frames come one after another.
#[derive(Clone, Copy, Debug, Default)]
pub struct Input {
    /// `None` if any number can come at once.
    pub pace: Option<Pace>,
    /// By how much their delays from there to here differ.
    pub slack: Ps,
    /// Whether a frame is here as soon as its header is in.
    pub cut_through: bool,
}

/// One leg.
#[derive(Clone, Copy, Debug)]
pub struct Traffic<'a> {
    pub stream: Stream<'a>,
    pub queue: usize,
    pub input: usize,
    pub bytes: u16,
    pub least_bytes: u16,
    /// Whether a receiver may be waiting for it, so that it is worth a closer look.
    pub wanted: bool,
}

/// A port or a fabric with all that it is offered.
pub struct Outlet<'a> {
    /// `None` for a fabric.
    pub port: Option<&'a Port>,
    pub pace: Pace,
    pub buffer: u64,
    /// A fabric that all inputs come through.
    pub fabric: Option<Pace>,
    pub inputs: &'a [Input],
    pub traffic: &'a [Traffic<'a>],
}

/// The frames from one input to one queue.
#[derive(Clone, Default)]
struct Group {
    /// As if the input could bring them all at once.
    steps: Curve,
    load: f64,
    /// The costs of the two longest frames that can be in one busy period.
    longest: [Ps; 2],
    /// The cost of the longest frame, and whose it is.
    blocker: Option<Portion>,
}

impl Group {
    fn hold(&mut self, cost: Ps) {
        self.longest = [self.longest[0].max(cost), self.longest[1].max(cost.min(self.longest[0]))];
    }
}

/// The work of one queue and of those above it, and how long that keeps the port busy.
struct Demand {
    queue: usize,
    own: Curve,
    urgent: Curve,
    both: Curve,
    busy: Option<Ps>,
}

struct Study<'a> {
    outlet: &'a Outlet<'a>,
    /// The queues in use, the most urgent first.
    queues: Vec<usize>,
    /// By queue and input.
    groups: [Vec<Group>; QUEUES],
    slopes: Vec<Option<i64>>,
    fabric_slope: Option<i64>,
    /// The curves hold up to here.
    horizon: Ps,
    counts: Vec<Count>,
    steps: usize,
}

impl Outlet<'_> {
    pub fn analyse(&self) -> Outcome {
        let mut study = Study::new(self);
        let demands = study.follow_busy_periods();
        let mut outcome = Outcome { levels: Vec::new(), waits: vec![(0, NEVER); self.traffic.len()] };
        let mut members: [Vec<usize>; QUEUES] = Default::default();
        self.traffic.iter().enumerate().for_each(|(who, traffic)| members[traffic.queue].push(who));
        let all_done = demands.last().and_then(|demand| demand.busy).filter(|_| self.is_plain());
        for demand in &demands {
            let own = &members[demand.queue];
            own.iter().for_each(|&who| outcome.waits[who].0 = outcome.levels.len());
            let level = study.level(demand, own, all_done, &mut outcome.waits);
            outcome.levels.push(level);
        }
        outcome
    }

    fn weights(&self) -> Option<&[u16]> {
        self.port.map(|port| &port.weights[..]).filter(|weights| !weights.is_empty())
    }

    /// Whether it serves whole frames by priority, and never idles while one waits.
    fn is_plain(&self) -> bool {
        self.port.is_none_or(|port| port.shaping.is_none() && port.weights.is_empty())
    }

    fn queue_name(&self, queue: usize) -> String {
        let Some(port) = self.port else { return "fabric".into() };
        let priorities: Vec<u8> = (0..8).filter(|&priority| usize::from(port.queue_of(priority)) == queue).collect();
        match priorities[..] {
            [first, .., last] => format!("priorities {first} to {last}"),
            _ => format!("priority {}", priorities[0]),
        }
    }
}

impl<'a> Study<'a> {
    fn new(outlet: &'a Outlet<'a>) -> Study<'a> {
        let mut groups: [Vec<Group>; QUEUES] = Default::default();
        let mut sizes = vec![(u16::MAX, 0); outlet.inputs.len()];
        let mut counts = Vec::with_capacity(outlet.traffic.len());
        for (who, &Traffic { stream, queue, input, bytes, least_bytes, .. }) in outlet.traffic.iter().enumerate() {
            groups[queue].resize_with(outlet.inputs.len(), Group::default);
            let (group, count) = (&mut groups[queue][input], stream.count(0));
            group.steps.step(0, count.most.saturating_mul(stream.cost));
            group.load += stream.load();
            (0..count.most.min(2)).for_each(|_| group.hold(stream.cost));
            if group.blocker.is_none_or(|blocker| blocker.time < stream.cost) {
                group.blocker = Some(Portion { who, count: 1, time: stream.cost });
            }
            sizes[input] = (sizes[input].0.min(least_bytes), sizes[input].1.max(bytes));
            counts.push(count);
        }
        let slope = |pace: Option<Pace>, (smallest, largest)| Some(outlet.pace.slope(pace?, smallest, largest));
        let all_sizes = sizes.iter().fold((u16::MAX, 0), |all, one| (all.0.min(one.0), all.1.max(one.1)));
        Study {
            outlet,
            queues: (0..QUEUES).rev().filter(|&queue| !groups[queue].is_empty()).collect(),
            groups,
            slopes: outlet.inputs.iter().zip(&sizes).map(|(input, &sizes)| slope(input.pace, sizes)).collect(),
            fabric_slope: slope(outlet.fabric, all_sizes),
            horizon: 0,
            counts,
            steps: 0,
        }
    }

    /// The long-run load of these queues together.
    fn load(&self, queues: &[usize]) -> f64 {
        let limit = |slope: Option<i64>| slope.map_or(f64::INFINITY, |slope| slope as f64 / UNIT as f64);
        let by_input = self.outlet.inputs.iter().zip(&self.slopes).enumerate().map(|(index, (input, &slope))| {
            let offered: f64 = queues.iter().map(|&queue| self.groups[queue][index].load).sum();
            offered.min(limit(slope.filter(|_| input.slack != NEVER)))
        });
        by_input.sum::<f64>().min(limit(self.fabric_slope))
    }

    /// A queue and those that are more urgent.
    fn down_to(&self, queue: usize) -> &[usize] {
        &self.queues[..self.queues.partition_point(|&other| other >= queue)]
    }

    fn below(&self, queue: usize) -> &[usize] {
        &self.queues[self.down_to(queue).len()..]
    }

    fn longest(&self, queues: &[usize]) -> Option<Portion> {
        let blockers = queues.iter().flat_map(|&queue| &self.groups[queue]).filter_map(|group| group.blocker);
        blockers.reduce(|longest, next| if next.time > longest.time { next } else { longest })
    }

    /// The frame that may just have begun.
    fn blocking(&self, queue: usize) -> Option<Portion> {
        let express = self.outlet.port.and_then(|port| port.shaping.as_ref()).map_or(0, |shaping| shaping.express);
        let uncut = self.outlet.pace.rate.time_for((UNCUT_BYTES + PREAMBLE_BYTES + GAP_BYTES) * 8).as_ps();
        let blocks = |&other: &usize| match express != 0 && express >> other & 1 == 0 {
            true => self.longest(&[other]).map(|frame| Portion { time: frame.time.min(uncut), ..frame }),
            false => self.longest(&[other]),
        };
        self.below(queue).iter().filter_map(blocks).max_by_key(|frame| frame.time)
    }

    /// What in the port's shaping keeps a queue from having a bound.
    fn shaper(&self, queue: usize) -> Option<&'static str> {
        let shaping = self.outlet.port?.shaping.as_ref()?;
        let involved = if self.outlet.weights().is_some() { &self.queues } else { self.down_to(queue) };
        involved.iter().find_map(|&other| match () {
            _ if shaping.gates[other].cycle().is_some() => Some("has time-aware gates, which are not analysed"),
            _ if shaping.idle_slopes[other].is_some() => Some("has a credit-based shaper, which is not analysed"),
            _ if shaping.express != 0 && shaping.express >> other & 1 == 0 => {
                Some("lets express frames interrupt others, and only the most urgent express queues are analysed")
            }
            _ => None,
        })
    }

    /// The most work that one input brings to these queues.
    fn brought(&self, queues: &[usize], input: usize) -> Curve {
        let groups = || queues.iter().map(|&queue| &self.groups[queue][input]).filter(|group| group.blocker.is_some());
        let (mut sum, mut longest) = (Curve::default(), 0);
        for group in groups() {
            longest = longest.max(group.longest[0]);
            sum = self.capped(&self.capped(&group.steps, input, group.longest[0]).plus(&sum), input, longest);
        }
        sum
    }

    fn capped(&self, work: &Curve, input: usize, longest: Ps) -> Curve {
        let slack = self.outlet.inputs[input].slack;
        let Some(slope) = self.slopes[input].filter(|_| slack != NEVER) else { return work.clone() };
        work.least(&Curve::line(0, Curve::line(0, longest, slope).at(slack), slope))
    }

    /// The most work that all inputs bring to these queues.
    fn demand(&self, queues: &[usize]) -> Curve {
        let sum = Curve::sum(&(0..self.slopes.len()).map(|input| self.brought(queues, input)).collect::<Vec<_>>());
        match self.fabric_slope {
            Some(slope) => sum.least(&Curve::line(0, self.longest(queues).map_or(0, |frame| frame.time), slope)),
            None => sum,
        }
    }

    /// Under weighted round robin, the most that the other queues send in one round, and the least that this one does.
    fn round(&self, queue: usize, weights: &[u16]) -> (Ps, Ps) {
        let turn = |&other: &usize| u64::from(weights[other]) * self.longest(&[other]).map_or(0, |frame| frame.time);
        let own = self.outlet.traffic.iter().filter(|traffic| traffic.queue == queue);
        let shortest = own.map(|traffic| self.outlet.pace.time(traffic.least_bytes)).min().unwrap_or(1);
        (self.queues.iter().filter(|&&other| other != queue).map(turn).sum(), u64::from(weights[queue]) * shortest)
    }

    /// The share of the port that a queue needs, with what goes before it.
    fn level_load(&self, queue: usize) -> f64 {
        let Some(weights) = self.outlet.weights() else { return self.load(self.down_to(queue)) };
        let (others, own) = self.round(queue, weights);
        self.load(&self.queues).min(self.load(&[queue]) + others as f64 / (others + own) as f64)
    }

    fn demands(&self) -> Vec<Demand> {
        let mut demands: Vec<Demand> = Vec::new();
        for &queue in &self.queues {
            let own = self.demand(&[queue]);
            let (urgent, both, blocking) = match (self.outlet.weights(), demands.last()) {
                (Some(weights), _) => {
                    let urgent = self.turns_of_others(queue, weights);
                    (urgent.clone(), urgent.plus(&own), 0)
                }
                (None, Some(above)) => (above.both.clone(), self.demand(self.down_to(queue)), self.blocked_for(queue)),
                (None, None) => (Curve::default(), own.clone(), self.blocked_for(queue)),
            };
            let busy = both.caught_up(blocking, self.horizon);
            demands.push(Demand { queue, own, urgent, both, busy });
        }
        demands
    }

    fn blocked_for(&self, queue: usize) -> Ps {
        self.blocking(queue).filter(|_| self.outlet.weights().is_none()).map_or(0, |frame| frame.time)
    }

    /// The most that the other queues send under weighted round robin, while this one has frames.
    fn turns_of_others(&self, queue: usize, weights: &[u16]) -> Curve {
        let (others, own) = self.round(queue, weights);
        let mut turns = Curve::default();
        let starts = (0..=self.horizon).step_by((others + own) as usize);
        starts.take(MOST_STEPS).for_each(|start| turns.step(start, others));
        turns.step((others + own).saturating_mul(MOST_STEPS as u64).min(self.horizon + 1), LONGEST);
        // What the others hold when this queue fills came within the port's busy period.
        let rest: Vec<usize> = self.queues.iter().copied().filter(|&other| other != queue).collect();
        match self.demand(&self.queues).caught_up(0, self.horizon) {
            Some(busy) => turns.least(&Curve::line(0, self.demand(&rest).at(busy), 0)),
            None => turns,
        }
    }

    /// Extends the curves until they hold each busy period that ends.
    fn follow_busy_periods(&mut self) -> Vec<Demand> {
        let ending: Vec<usize> =
            self.queues.iter().copied().filter(|&it| self.level_load(it) < FULL && self.shaper(it).is_none()).collect();
        let finite =
            |queue: &usize| self.groups[*queue].iter().map(|group| group.steps.at(0)).filter(|&it| it < LONGEST);
        let at_once = ending.iter().flat_map(finite).fold(0, Ps::saturating_add);
        let longest = self.longest(&self.queues).map_or(0, |frame| frame.time);
        let mut horizon = at_once.saturating_add(longest).min(longest.saturating_mul(self.counts.len() as u64 + 1));
        horizon = horizon.saturating_add(horizon / 4).min(LONGEST);
        loop {
            let gave_up = !self.extend(horizon, &ending) || horizon == LONGEST;
            let demands = self.demands();
            if gave_up || demands.iter().all(|demand| demand.busy.is_some() || !ending.contains(&demand.queue)) {
                return demands;
            }
            horizon = (horizon * 2).min(LONGEST);
        }
    }

    /// Adds the steps up to `horizon` to the queues that matter. `false` if they are too many.
    fn extend(&mut self, horizon: Ps, ending: &[usize]) -> bool {
        let lowest = if self.outlet.weights().is_some() { 0 } else { ending.last().copied().unwrap_or(QUEUES) };
        let mut steps = Vec::new();
        for (traffic, count) in self.outlet.traffic.iter().zip(&mut self.counts) {
            while count.grows_at <= horizon {
                let affordable = traffic.queue >= lowest && self.steps + steps.len() < MOST_STEPS;
                let next = traffic.stream.count(if affordable { count.grows_at } else { NEVER });
                let work = (next.most - count.most).saturating_mul(traffic.stream.cost);
                steps.push((count.grows_at, traffic.queue, traffic.input, work));
                if count.most < 2 && next.most > count.most {
                    self.groups[traffic.queue][traffic.input].hold(traffic.stream.cost);
                }
                *count = next;
            }
        }
        steps.sort_unstable_by_key(|step| step.0);
        steps.iter().for_each(|&(time, queue, input, work)| self.groups[queue][input].steps.step(time, work));
        (self.horizon, self.steps) = (horizon, self.steps + steps.len());
        self.steps < MOST_STEPS
    }

    /// Bounds one queue, and sets the waits of its `members`. All work is done by `all_done`.
    fn level(&self, demand: &Demand, members: &[usize], all_done: Option<Ps>, waits: &mut [(usize, Ps)]) -> Level {
        let (outlet, queue) = (self.outlet, demand.queue);
        let mut level = Level {
            name: outlet.queue_name(queue),
            load: self.level_load(queue),
            buffer_bytes: Some(outlet.buffer),
            may_drop: true,
            ..Level::default()
        };
        let least_cost = |who: usize| outlet.pace.time(outlet.traffic[who].least_bytes);
        let shortest = members.iter().map(|&who| least_cost(who)).min().unwrap_or(0);
        let blocking = self.blocked_for(queue);
        // The shortest frame has the most ahead of it, so no frame ends later than it does.
        let ahead = demand.own.minus(&Curve::line(0, shortest.min(demand.own.at(0)), 0));
        let worst = demand.busy.filter(|_| self.shaper(queue).is_none());
        let worst =
            worst.and_then(|busy| Some((busy, ahead.longest_wait(blocking, &demand.urgent, busy, self.horizon)?)));
        let Some((busy, worst)) = worst else {
            return Level { obstacle: Some(self.obstacle(queue, level.load)), ..level };
        };
        let (mut known, mut cross) = (HashMap::new(), HashMap::new());
        for &who in members {
            let traffic = &outlet.traffic[who];
            let mut wait = (worst.length() + shortest).saturating_sub(least_cost(who));
            if traffic.wanted && wait > 0 {
                let alone = self.counts[who].most == 1;
                let closer =
                    known.entry((traffic.input, traffic.bytes, traffic.least_bytes, alone)).or_insert_with(|| {
                        let rest = || demand.own.minus(&self.brought(&[queue], traffic.input));
                        self.closer_look(
                            traffic,
                            alone,
                            demand,
                            all_done,
                            cross.entry(traffic.input).or_insert_with(rest),
                        )
                    });
                wait = wait.min(closer.unwrap_or(NEVER));
            }
            waits[who].1 = wait;
        }
        let backlog = self.backlog(demand, members, worst.length(), busy);
        (level.backlog_bytes, level.may_drop) = (Some(backlog), backlog > outlet.buffer);
        if members.iter().any(|&who| outlet.traffic[who].wanted) {
            level.blocking = self.blocking(queue).filter(|_| blocking > 0);
            level.share_out(self.portions(demand, worst));
        }
        level
    }

    fn obstacle(&self, queue: usize, load: f64) -> Obstacle {
        let involved = |traffic: &Traffic| traffic.queue >= queue || self.outlet.weights().is_some();
        let streams = self.outlet.traffic.iter().enumerate().filter(|(_, traffic)| involved(traffic));
        match self.shaper(queue) {
            Some(shaper) => Obstacle::Nature(shaper.into()),
            None if load >= FULL => Obstacle::filled_by(streams.map(|(who, traffic)| (who, traffic.stream))),
            None => Obstacle::Endless,
        }
    }

    /// The wait of one kind of frame, given that what is ahead of it on its own input came well before it.
    fn closer_look(
        &self,
        frame: &Traffic,
        alone: bool,
        demand: &Demand,
        all_done: Option<Ps>,
        cross: &Curve,
    ) -> Option<Ps> {
        let wait = |ahead: Curve, blocking, end| ahead.longest_wait(blocking, &demand.urgent, end, self.horizon);
        let (queue, blocking) = (frame.queue, self.blocked_for(frame.queue));
        if self.outlet.fabric.is_some() {
            let own = Curve::line(0, self.outlet.pace.time(frame.least_bytes).min(demand.own.at(0)), 0);
            return wait(demand.own.minus(&own), blocking, demand.busy?).map(Wait::length);
        }
        let behind_blocker = wait(cross.plus(&self.ahead_on_input(frame, alone, &[queue])), blocking, demand.busy?)?;
        // If all less urgent frames share the input, the one that blocks has been under way for a while.
        let lower = self.below(queue);
        let elsewhere = |&other: &usize| {
            self.groups[other].iter().enumerate().any(|(input, group)| input != frame.input && group.blocker.is_some())
        };
        let in_line = all_done
            .filter(|_| blocking > 0 && !lower.iter().any(elsewhere))
            .and_then(|end| wait(cross.plus(&self.ahead_on_input(frame, alone, &[&[queue], lower].concat())), 0, end));
        Some(behind_blocker.length().min(in_line.map_or(NEVER, Wait::length)))
    }

    /// The work for these queues that comes before a frame on its own input, by the time from the first until it.
    fn ahead_on_input(&self, frame: &Traffic, alone: bool, queues: &[usize]) -> Curve {
        let (input, cost) = (self.outlet.inputs[frame.input], frame.stream.cost);
        let groups = || queues.iter().map(|&queue| &self.groups[queue][frame.input]);
        let all = groups().fold(Curve::default(), |sum, group| sum.plus(&group.steps));
        let others = all.minus(&Curve::line(0, cost.min(all.at(0)), 0));
        let (Some(pace), Some(slope)) = (input.pace, self.slopes[frame.input]) else { return others };
        let mut longest = Group::default();
        groups().flat_map(|group| group.longest).for_each(|cost| longest.hold(cost));
        let first = longest.longest[usize::from(alone && longest.longest[0] == cost)];
        match input {
            Input { slack: 1.., .. } => self.capped(&others, frame.input, first),
            Input { cut_through: true, .. } => others.least(&Curve::line(0, 0, slope)),
            _ => others.least(&Curve::line(pace.time(frame.least_bytes), first, slope)),
        }
    }

    /// The most bytes in a queue. A frame counts until it starts, or in a fabric until it ends.
    fn backlog(&self, demand: &Demand, members: &[usize], wait: Ps, busy: Ps) -> u64 {
        let traffic = || members.iter().map(|&who| &self.outlet.traffic[who]);
        let Some(largest) = traffic().max_by_key(|traffic| traffic.bytes) else { return 0 };
        let in_service = if self.outlet.port.is_some() { 0 } else { largest.stream.cost };
        let stay = (wait + in_service).min(busy);
        let by_count = traffic().map(|it| it.stream.count(stay).most.saturating_mul(it.bytes.into()));
        let undone = demand.both.greatest_excess(busy) + self.blocked_for(demand.queue) + in_service;
        let work = u128::from(demand.own.at(stay).min(undone));
        let (bytes, pace) = (u128::from(largest.bytes), self.outlet.pace);
        let byte_times = work * u128::from(pace.rate.bits_per_second()) / 8_000_000_000_000;
        let by_work = byte_times * bytes / (bytes + u128::from(pace.overhead));
        by_count.fold(0, u64::saturating_add).min(by_work as u64)
    }

    fn portions(&self, demand: &Demand, worst: Wait) -> impl Iterator<Item = Portion> {
        let (ahead, urgent) = (demand.own.at(worst.arrives), demand.urgent.at(worst.starts));
        let takes_turns = self.outlet.weights().is_some();
        self.outlet.traffic.iter().enumerate().filter_map(move |(who, traffic)| {
            let (window, all) = match traffic.queue.cmp(&demand.queue) {
                std::cmp::Ordering::Equal => (worst.arrives, ahead),
                _ if takes_turns => (self.horizon, urgent),
                std::cmp::Ordering::Greater => (worst.starts, urgent),
                std::cmp::Ordering::Less => return None,
            };
            let mut portion = traffic.stream.portion(who, window);
            if portion.time > all {
                (portion.count, portion.time) = (all.div_ceil(traffic.stream.cost), all);
            }
            Some(portion)
        })
    }
}
