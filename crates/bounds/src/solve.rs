//! Analyses servers, sources and processors in turn until their results agree.
//!
//! Every figure starts at its least and only grows. When none does, each holds provided that all the others have
//! held so far, and so none can be the first to be exceeded. That covers circular dependencies too.

use std::collections::HashMap;
use std::sync::Arc;

use wiretime_scenario::Plan;
use wiretime_scenario::control::Action;
use wiretime_scenario::plan::{FlowId, GAP_BYTES, Id, PortId, RowId};

use crate::arrivals::Arrivals;
use crate::graph::{Graph, Leg, LegId, Origin, Server};
use crate::level::{Level, Obstacle, Outcome, Stream};
use crate::port::{Input, Outlet, Pace};
use crate::sources::Source;
use crate::tasks::Tasks;
use crate::{LONGEST, NEVER, Ps, bus, port};

/// From this sweep on, whatever still grows is rounded up, so that it does not creep.
const PATIENT_SWEEPS: u32 = 25;
/// Whatever grows after this many has no bound.
const MOST_SWEEPS: u32 = 100;
/// Arrivals with more parts come from a circle of causes.
const MOST_PARTS: u32 = 1000;
const LARGEST_FRAME_BYTES: u16 = 1528;

/// When a station has a frame at the latest, counted from its release.
#[derive(Clone, Copy, Debug, Default)]
pub struct Latest {
    pub time: Ps,
    /// Whether it may never get it.
    pub lossy: bool,
    /// The copy that decides, and the port that brings it.
    pub copy: (LegId, PortId),
}

pub struct Solution<'a> {
    pub plan: &'a Plan,
    pub graph: Graph<'a>,
    pub sources: Vec<Source>,
    pub processors: Vec<Tasks<'a>>,
    /// By server.
    pub levels: Vec<Vec<Level>>,
    /// By server and leg, the place in `levels`.
    pub level_of: Vec<Vec<u32>>,
    /// By server, the longest time from a frame's arrival until the server has dealt with it.
    stays: Vec<Ps>,
    sweep: u32,
}

impl<'a> Solution<'a> {
    pub fn new(plan: &'a Plan, graph: Graph<'a>) -> Solution<'a> {
        let servers = graph.servers.len();
        let mut solution = Solution {
            plan,
            graph,
            sources: plan.flows.iter().map(|flow| Source::new(flow, None)).collect(),
            processors: plan.control.processors.iter().map(Tasks::new).collect(),
            levels: vec![Vec::new(); servers],
            level_of: vec![Vec::new(); servers],
            stays: vec![0; servers],
            sweep: 0,
        };
        let needs = solution.needs();
        let mut dependents = vec![Vec::new(); needs.len()];
        (0..needs.len()).for_each(|unit| needs[unit].iter().for_each(|&other| dependents[other].push(unit)));
        let (order, mut stale) = (upstream_first(&needs), vec![true; needs.len()]);
        while stale.contains(&true) {
            for &unit in &order {
                if std::mem::take(&mut stale[unit]) && solution.update(unit) {
                    dependents[unit].iter().for_each(|&dependent| stale[dependent] = true);
                }
            }
            solution.sweep += 1;
        }
        solution
    }

    /// What each unit of work depends on. The units are the servers, then the flows' sources, then the processors.
    fn needs(&self) -> Vec<Vec<usize>> {
        let (plan, graph) = (self.plan, &self.graph);
        let (first_source, first_processor) = (graph.servers.len(), graph.servers.len() + plan.flows.len());
        let of_intake = |intake: u32| graph.intakes[intake as usize].copies.iter().map(|copy| copy.0.server as usize);
        let of_row = |row: RowId| {
            let servers = graph.rows[row.index()].iter().flat_map(move |&intake| of_intake(intake));
            servers.chain([first_source + plan[row].flow.index()])
        };
        let caused: Vec<bool> =
            plan.flows.iter().map(|it| it.timing.trigger.is_some() || it.timing.on_demand).collect();
        let mut needs: Vec<Vec<usize>> = Vec::new();
        let mut last_needed_by = vec![usize::MAX; first_processor];
        for (unit, (legs, server)) in graph.legs.iter().zip(&graph.servers).enumerate() {
            let mut own = Vec::new();
            let mut add = |other: usize| {
                if std::mem::replace(&mut last_needed_by[other], unit) != unit {
                    own.push(other);
                }
            };
            for leg in legs {
                match leg.origin {
                    Origin::Release => {}
                    Origin::Passed(before) => add(before.server as usize),
                    Origin::Relayed(intake) => of_intake(intake).for_each(&mut add),
                }
                if caused[leg.flow.index()] {
                    add(first_source + leg.flow.index());
                }
            }
            if matches!(*server, Server::Bus(bus) if bus::depends_on_itself(&plan.buses[bus])) {
                add(unit);
            }
            needs.push(own);
        }
        for (index, flow) in plan.flows.iter().enumerate() {
            let sender = self.processor_of(FlowId::new(index)).map(|processor| first_processor + processor);
            needs.push(flow.timing.trigger.iter().flat_map(|trigger| of_row(trigger.row)).chain(sender).collect());
        }
        for (index, processor) in plan.control.processors.iter().enumerate() {
            let rows = (0..processor.tasks.len()).flat_map(|task| self.rows_that_start(index, task));
            needs.push(rows.flat_map(of_row).chain([first_processor + index]).collect());
        }
        needs
    }

    /// The processor of a flow's sender, if tasks may send the flow.
    pub fn processor_of(&self, flow: FlowId) -> Option<usize> {
        let flow = Some(&self.plan[flow]).filter(|flow| flow.timing.on_demand)?;
        self.processors.iter().position(|tasks| tasks.plan.node == Some(flow.from))
    }

    /// The rows whose deliveries give a task a job.
    pub fn rows_that_start(&self, processor: usize, task: usize) -> impl Iterator<Item = RowId> {
        let (plan, processor) = (self.plan, self.processors[processor].plan);
        let rows = processor.tasks[task].triggers.iter().flat_map(|&flow| plan.flows[flow].rows.iter());
        rows.filter(|&row| Some(plan[row].to) == processor.node)
    }

    /// Tells whether anything grew.
    fn update(&mut self, unit: usize) -> bool {
        match unit.checked_sub(self.graph.servers.len()) {
            None => self.update_server(unit),
            Some(flow) if flow < self.sources.len() => self.update_source(FlowId::new(flow)),
            Some(rest) => self.update_processor(rest - self.sources.len()),
        }
    }

    /// What to go on with when a time that is at least `least` was taken to be `old`, and has been found to be `new`.
    fn grown(&self, least: Ps, old: Ps, new: Ps) -> Ps {
        match self.sweep {
            _ if new <= old => old,
            _ if new > LONGEST => NEVER,
            ..PATIENT_SWEEPS => new,
            PATIENT_SWEEPS..MOST_SWEEPS => new + (new - least) / 100,
            _ => NEVER,
        }
    }

    fn has_run_away(&self, arrivals: &Arrivals) -> bool {
        self.sweep >= MOST_SWEEPS || !arrivals.is_simpler_than(&mut { MOST_PARTS })
    }

    pub fn latest_intake(&self, intake: u32) -> Latest {
        let intake = &self.graph.intakes[intake as usize];
        let copies = intake.copies.iter().map(|&copy @ (leg, port)| {
            let delay = self.graph.passage(leg, None).longest() + self.plan[intake.device].receive_delay.as_ps();
            let lossy = self.graph[leg].lossy || !self.plan[port].outages.is_empty();
            Latest { time: self.graph[leg].start.saturating_add(delay), lossy, copy }
        });
        // The first copy counts, but a copy that may be lost cannot be relied on to be first.
        let first_safe = copies.clone().filter(|copy| !copy.lossy).min_by_key(|copy| copy.time);
        first_safe.or_else(|| copies.max_by_key(|copy| copy.time)).unwrap_or_default()
    }

    /// The worst under any spanning tree.
    pub fn latest_row(&self, row: RowId) -> Latest {
        let intakes = self.graph.rows[row.index()].iter().map(|&intake| self.latest_intake(intake));
        let worst = intakes.clone().max_by_key(|latest| (latest.time == NEVER, latest.lossy, latest.time));
        Latest { time: intakes.map(|latest| latest.time).max().unwrap_or(NEVER), ..worst.unwrap_or_default() }
    }

    /// When frames that are released as `released` reach a receiver.
    fn delivered(&self, row: RowId, released: &Arc<Arrivals>) -> Arc<Arrivals> {
        let earliest = self.graph.rows[row.index()].iter().map(|&intake| self.graph.earliest_intake(intake)).min();
        released.clone().late(since(earliest.unwrap_or(0), self.latest_row(row).time))
    }

    /// The latest arrival of a leg at its server, and whether frames may be lost before it.
    pub fn arrival(&self, leg: &Leg, server: Server) -> (Ps, bool) {
        match leg.origin {
            Origin::Release => (leg.earliest, false),
            Origin::Passed(id) => {
                let before = &self.graph[id];
                (before.start.saturating_add(self.graph.passage(id, Some(server)).longest()), before.lossy)
            }
            Origin::Relayed(intake) => {
                let send_delay = self.plan[self.graph.intakes[intake as usize].device].send_delay.as_ps();
                let latest = self.latest_intake(intake);
                (latest.time.saturating_add(send_delay), latest.lossy)
            }
        }
    }

    /// Whether a fault or noise can destroy a leg's frames at its server.
    pub fn is_fallible(&self, leg: &Leg, server: Server) -> bool {
        let plan = self.plan;
        match server {
            Server::Port(port) => !plan[port].outages.is_empty() || plan[port].noise.iter().any(|noise| noise.1 > 0.0),
            Server::Bus(bus) => {
                let bus = &plan.buses[bus];
                let port = plan[bus.messages[self.graph.message(leg)].hop].port;
                bus.loss_probability > 0.0 || !plan[port].outages.is_empty()
            }
            Server::Fabric(_) | Server::Hub(_) => false,
        }
    }

    fn update_server(&mut self, index: usize) -> bool {
        let (server, legs) = (self.graph.servers[index], &self.graph.legs[index]);
        if legs.is_empty() {
            return false;
        }
        let arrivals: Vec<(Ps, bool)> = legs.iter().map(|leg| self.arrival(leg, server)).collect();
        let streams = legs.iter().zip(&arrivals).map(|(leg, &(latest, _))| {
            let arrivals = &*self.sources[leg.flow.index()].frames;
            (leg, Stream { arrivals, jitter: since(leg.earliest, latest), cost: 0 })
        });
        let Outcome { levels, waits } = self.analyse(server, streams);
        let mut legs = std::mem::take(&mut self.graph.legs[index]);
        let (mut grew, mut stay) = (false, 0);
        for ((leg, (latest, lost_before)), &(level, wait)) in legs.iter_mut().zip(arrivals).zip(&waits) {
            let start = self.grown(leg.earliest, leg.start, latest.saturating_add(wait));
            let lossy = leg.lossy || lost_before || levels[level].may_drop || self.is_fallible(leg, server);
            grew |= (start, lossy) != (leg.start, leg.lossy);
            (leg.start, leg.lossy) = (start, lossy);
            if let Server::Fabric(_) = server {
                stay = stay.max(wait.saturating_add(self.pace(server).map_or(0, |pace| pace.time(leg.bytes))));
            }
        }
        stay = self.grown(0, self.stays[index], stay);
        (self.graph.legs[index], self.levels[index]) = (legs, levels);
        self.level_of[index] = waits.iter().map(|&(level, _)| level as u32).collect();
        std::mem::replace(&mut self.stays[index], stay) != stay || grew
    }

    /// How closely the frames that leave a server can follow each other.
    pub fn pace(&self, server: Server) -> Option<Pace> {
        let plan = self.plan;
        match server {
            Server::Port(port) => Some(Pace { rate: plan[port].rate, overhead: plan.profile.lead_bytes() + GAP_BYTES }),
            Server::Fabric(switch) => Some(Pace { rate: plan[switch].fabric?, overhead: 0 }),
            Server::Hub(hub) => Some(Pace { rate: plan[hub].ports.iter().map(|it| plan[it].rate).max()?, overhead: 0 }),
            Server::Bus(_) => None,
        }
    }

    fn analyse<'s>(&'s self, server: Server, streams: impl ExactSizeIterator<Item = (&'s Leg, Stream<'s>)>) -> Outcome {
        let plan = self.plan;
        let (port, device) = match server {
            Server::Port(port) => (Some(&plan[port]), &plan[plan[port].device]),
            Server::Fabric(switch) => (None, &plan[switch]),
            Server::Hub(_) => {
                let nature = "is half duplex, where a frame can collide again and again and is then dropped";
                return Outcome::none(streams.len(), Obstacle::Nature(nature.into()));
            }
            Server::Bus(bus) => {
                let traffic = streams.map(|(leg, stream)| {
                    let message = &plan.buses[bus].messages[self.graph.message(leg)];
                    let stream = Stream { cost: message.duration.time().as_ps(), ..stream };
                    let jitter = since(leg.earliest, leg.start).max(stream.jitter);
                    bus::Traffic { stream, message, starts: Stream { jitter, ..stream } }
                });
                return bus::analyse(plan, &plan.buses[bus], &traffic.collect::<Vec<_>>());
            }
        };
        let pace = self.pace(server).expect("ports and fabrics have a rate");
        let (mut inputs, mut known, mut last) = (Vec::new(), HashMap::new(), None);
        let traffic = streams.map(|(leg, stream)| {
            let feed = self.feed(leg);
            let input = last.filter(|&(same, _)| same == feed).map(|(_, input)| input).unwrap_or_else(|| {
                *known.entry(feed).or_insert_with(|| {
                    inputs.push(feed.map_or_else(Input::default, |feed| self.input(feed, server)));
                    inputs.len() - 1
                })
            });
            last = Some((feed, input));
            port::Traffic {
                stream: Stream { cost: pace.time(leg.bytes), ..stream },
                queue: port.map_or(0, |port| port.queue_of(self.graph.priorities[leg.flow.index()]).into()),
                input,
                bytes: leg.bytes,
                least_bytes: leg.bytes - self.graph.shortfalls[leg.flow.index()],
                wanted: leg.place.hop().is_some(),
            }
        });
        let traffic: Vec<port::Traffic> = traffic.collect();
        let buffer = port.map_or_else(|| device.ports.iter().map(|port| plan[port].buffer).sum(), |port| port.buffer);
        let fabric = device.fabric.filter(|_| port.is_some()).map(|rate| Pace { rate, overhead: 0 });
        Outlet { port, pace, buffer, fabric, inputs: &inputs, traffic: &traffic }.analyse()
    }

    /// The link that brings a leg's frames, unless they are released here or may come by either of two.
    fn feed(&self, leg: &Leg) -> Option<Feed> {
        let (mut before, relayed) = match leg.origin {
            Origin::Release => return None,
            Origin::Passed(before) => (before, false),
            Origin::Relayed(intake) => match self.graph.intakes[intake as usize].copies[..] {
                [(before, _)] => (before, true),
                _ => return None,
            },
        };
        let mut fabric = None;
        if let (Server::Fabric(_), Origin::Passed(link)) = (self.graph.server(before), self.graph[before].origin) {
            (fabric, before) = (Some(before.server), link);
        }
        Some(Feed {
            server: before.server,
            fabric,
            relayed,
            growth: leg.bytes.saturating_sub(self.graph[before].bytes),
        })
    }

    fn input(&self, feed: Feed, server: Server) -> Input {
        let link = self.graph.servers[feed.server as usize];
        let pace = self
            .pace(link)
            .and_then(|pace| Some(Pace { overhead: pace.overhead.checked_sub(feed.growth.into())?, ..pace }));
        let mut input = Input { pace, slack: feed.fabric.map_or(0, |it| self.stays[it as usize]), cut_through: false };
        if let (Server::Port(link), Some(pace)) = (link, pace) {
            // An interrupted frame can end right after the express frames that passed it.
            if self.plan[link].shaping.as_ref().is_some_and(|shaping| shaping.express != 0) {
                input.slack = input.slack.saturating_add(pace.time(LARGEST_FRAME_BYTES));
            }
            input.cut_through =
                !feed.relayed && matches!(server, Server::Port(port) if self.plan.cuts_through(link, port));
        }
        input
    }

    fn update_source(&mut self, id: FlowId) -> bool {
        let flow = &self.plan[id];
        let caused = match flow.timing.trigger {
            Some(trigger) => {
                let firsts = &self.sources[self.plan[trigger.row].flow.index()].firsts;
                let counted = if trigger.every == 1 {
                    firsts
                } else {
                    &Arc::new(Arrivals::OneIn(firsts.clone(), trigger.every.into()))
                };
                self.delivered(trigger.row, counted)
            }
            None if flow.timing.on_demand => {
                let tasks = self.processor_of(id).map(|it| &self.processors[it]).filter(|it| !it.has_unknown_code());
                let sends = |action: &Action| matches!(action, Action::Send(sent) if *sent == id.index());
                let sent = tasks.map(|tasks| tasks.reaching(sends)).filter(|sent| !sent.is_empty());
                sent.map_or_else(|| Arrivals::apart(flow.timing.min_gap), Arrivals::sum)
            }
            None => return false,
        };
        let (old, new) = (&self.sources[id.index()], Source::new(flow, Some(caused)));
        if *old.frames == Arrivals::Unlimited || *old == new {
            return false;
        }
        self.sources[id.index()] = if self.has_run_away(&new.frames) { Source::unlimited() } else { new };
        true
    }

    fn update_processor(&mut self, index: usize) -> bool {
        let mut grew = false;
        for task in 0..self.processors[index].jobs.len() {
            let rows = self.rows_that_start(index, task);
            let delivered = rows.map(|row| self.delivered(row, &self.sources[self.plan[row].flow.index()].frames));
            let (old, new) =
                (&self.processors[index].jobs[task], self.processors[index].jobs_of(task, delivered.collect()));
            if **old != Arrivals::Unlimited && *old != new {
                self.processors[index].jobs[task] =
                    if self.has_run_away(&new) { Arc::new(Arrivals::Unlimited) } else { new };
                grew = true;
            }
        }
        let Outcome { levels, waits } = self.processors[index].analyse();
        for (task, (_, response)) in waits.into_iter().enumerate() {
            let response = self.grown(0, self.processors[index].responses[task], response);
            grew |= std::mem::replace(&mut self.processors[index].responses[task], response) != response;
        }
        self.processors[index].levels = levels;
        grew
    }
}

/// The link by which frames come to a server.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Feed {
    server: u32,
    /// The fabric between the two.
    fabric: Option<u32>,
    relayed: bool,
    /// The bytes that a RedBox adds.
    growth: u16,
}

fn since(earliest: Ps, latest: Ps) -> Ps {
    if latest == NEVER { NEVER } else { latest - earliest }
}

/// An order in which each unit follows those that it needs, except in circles.
fn upstream_first(needs: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; needs.len()]);
    for first in 0..needs.len() {
        let mut path = if std::mem::replace(&mut seen[first], true) { continue } else { vec![(first, 0)] };
        while let Some((unit, done)) = path.pop() {
            let Some(&next) = needs[unit].get(done) else {
                order.push(unit);
                continue;
            };
            path.push((unit, done + 1));
            path.extend((!std::mem::replace(&mut seen[next], true)).then_some((next, 0)));
        }
    }
    order
}
