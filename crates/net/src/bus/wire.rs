//! What a protocol can do to its messages. Stages, deliveries, losses and the log are all kept here.

use std::ops::{Index, IndexMut, Range};

use wiretime_devs::{Random, Time};
use wiretime_scenario::bus::{Access, BusPlan, Message};
use wiretime_scenario::plan::{Id, PortId};

use super::exits::Exit;
use super::medium::{Held, Medium, Ticket, Transmission};
use crate::frame::TX;
use crate::trail::Noted;
use crate::wireless::Consumer;
use crate::world::Net;
use crate::{Detail, Frame, Loss, Record, Stage};

/// A message's further stages are summed by kind, so that one that is retried for ever takes no more and more memory.
const MOST_STAGES: u8 = 32;

/// A protocol's view of the world during one instant, which may lie before that of `net`.
pub(crate) struct Wire<'a> {
    pub now: Time,
    pub bus: &'a BusPlan,
    pub(super) net: Net<'a>,
    pub(super) medium: &'a mut Medium,
    pub(super) exits: &'a [Exit],
    /// Whether the bus or any of its nodes is ever down.
    pub(super) can_fail: bool,
}

impl Index<Ticket> for Wire<'_> {
    type Output = Held;

    #[inline]
    fn index(&self, ticket: Ticket) -> &Held {
        &self.medium[ticket]
    }
}

impl IndexMut<Ticket> for Wire<'_> {
    #[inline]
    fn index_mut(&mut self, ticket: Ticket) -> &mut Held {
        &mut self.medium[ticket]
    }
}

/// Looking things up.
impl<'a> Wire<'a> {
    #[inline]
    pub fn planned(&self, ticket: Ticket) -> &'a Message {
        &self.bus.messages[self[ticket].crossing]
    }

    #[inline]
    pub fn receivers(&self, ticket: Ticket) -> impl ExactSizeIterator<Item = usize> + use<'a> {
        self.exits(ticket).iter().map(|exit| exit.station as usize)
    }

    #[inline]
    fn exits(&self, ticket: Ticket) -> &'a [Exit] {
        let (first, end) = self[ticket].exits;
        &self.exits[first as usize..end as usize]
    }

    /// False after a fault has struck the message, which is then not worth another attempt.
    pub fn is_wanted(&self, ticket: Ticket) -> bool {
        !self[ticket].abandoned
    }

    /// The bus's own port to a station.
    fn port(&self, station: usize) -> PortId {
        self.net.plan[self.bus.device].ports.nth(station)
    }

    /// Whether a station has been on the bus from `since` until now.
    #[inline]
    pub fn is_up(&self, station: usize, since: Time) -> bool {
        self.is_up_during(station, since..self.now)
    }

    /// The same for any span, which may lie ahead.
    #[inline]
    pub fn is_up_during(&self, station: usize, span: Range<Time>) -> bool {
        !self.can_fail || !self.net.plan[self.port(station)].outages.during(span.start, span.end)
    }

    /// The bus's own stream.
    pub fn random(&mut self) -> &mut Random {
        self.net.out.random()
    }

    /// Draws from the stream of the message's flow, which no other flow disturbs.
    #[inline(always)]
    pub fn befalls(&mut self, ticket: Ticket, probability: f64) -> bool {
        probability > 0.0 && self.mishaps(ticket).chance(probability)
    }

    fn mishaps(&mut self, ticket: Ticket) -> &mut Random {
        let (flow, crossing) = (&self.net.plan[self[ticket].flow].name, self[ticket].crossing);
        let stream = || Box::new(self.net.random(&format!("mishaps of {flow} on {}", self.bus.name)));
        self.medium.mishaps[crossing].get_or_insert_with(stream)
    }
}

/// Stages and transmissions.
impl Wire<'_> {
    /// From now on the message waits behind the frames of this lane.
    #[inline]
    pub fn join(&mut self, ticket: Ticket, lane: usize) {
        let joined = &self.medium.lanes[lane];
        let is_over = joined.sending.as_ref().is_some_and(|sending| sending.span.end <= self.now);
        (self[ticket].mark, self[ticket].lane) = (joined.carried.wrapping_add(is_over.into()), lane as u32);
    }

    /// Records the time since the message's last stage.
    #[inline]
    pub fn spend(&mut self, ticket: Ticket, stage: Stage) {
        self.spend_until(ticket, stage, self.now);
    }

    /// The same, up to an earlier time.
    #[inline]
    pub fn spend_until(&mut self, ticket: Ticket, stage: Stage, until: Time) {
        if until > self[ticket].since {
            self.record(ticket, stage, until);
        }
    }

    fn record(&mut self, ticket: Ticket, stage: Stage, until: Time) {
        let Held { since: from, mark, stages, .. } = self[ticket];
        let (message, lane) = self.medium.with_lane(ticket);
        (message.since, message.mark, message.stages) = (until, lane.carried, MOST_STAGES.min(stages + 1));
        let ((ahead, flows), Some(frame)) = (lane.since(mark), &mut message.frame) else { return };
        if stages < MOST_STAGES {
            return self.net.wait(frame, stage, from, until, ahead, flows);
        }
        let hop = frame.place.hop().expect("buses do not flood");
        self.net.log(|| Record::Spent { frame: *frame, hop, stage, from, until, behind: flows.collect() });
        let sums = self.medium.surplus.entry(ticket).or_default();
        match sums.iter_mut().find(|sum| sum.0 == stage) {
            Some(sum) => sum.1 += until - from,
            None => sums.push((stage, until - from)),
        }
    }

    /// Puts the stages that were summed on the frame's trail.
    #[inline(always)]
    fn close_trail(&mut self, ticket: Ticket) {
        if self[ticket].stages == MOST_STAGES {
            self.add_sums(ticket);
        }
    }

    #[cold]
    fn add_sums(&mut self, ticket: Ticket) {
        if let (Some(sums), Some(frame)) = (self.medium.surplus.remove(&ticket), &mut self.medium[ticket].frame) {
            let hop = frame.place.hop().expect("buses do not flood");
            for (stage, duration) in sums {
                self.net.books.trails.add(&mut frame.trail, hop, Noted::Spent(stage, duration, 0), []);
            }
        }
    }

    /// Books a lane for a message, in place of any other. Until `span` starts, the message is `waiting`.
    #[inline]
    pub fn transmit(&mut self, lane: usize, ticket: Ticket, waiting: Stage, span: Range<Time>) {
        self.medium.lanes[lane].sending = Some(Transmission { ticket: Some(ticket), waiting, span });
    }

    /// Takes back a booking that has not started.
    pub fn cancel(&mut self, lane: usize) {
        self.medium.lanes[lane].sending = None;
    }

    /// Records the stages of a transmission so far.
    #[inline]
    fn account(&mut self, ticket: Ticket, sending: &Transmission, outcome: Stage) {
        let Range { start, end } = sending.until(self.now);
        self.spend_until(ticket, sending.waiting, start);
        self.spend_until(ticket, outcome, end);
        self.spend(ticket, sending.waiting);
        self[ticket].sent_from = start;
    }

    /// Ends a lane's transmission before the message is whole, and returns the message.
    #[inline]
    pub fn interrupt(&mut self, lane: usize, outcome: Stage) -> Option<Ticket> {
        let sending = self.medium.lanes[lane].sending.take().expect("the lane is sending");
        let Range { start: from, end: until } = sending.until(self.now);
        self.medium.lanes[lane].busy += until - from;
        let ticket = sending.ticket?;
        self.account(ticket, &sending, outcome);
        if self.net.books.log.detail == Detail::All && outcome == Stage::Transmission {
            let Held { frame, station, sender, .. } = self[ticket];
            if let Some(frame) = frame.filter(|_| station == Some(sender as u32)) {
                let port = self.net.plan[self.port(sender)].peer;
                self.net.log(|| Record::Sent { frame, port, from, until, propagation: Time::ZERO });
            }
        }
        Some(ticket)
    }

    /// Ends a lane's transmission, which others have waited behind.
    #[inline]
    pub fn finish(&mut self, lane: usize, outcome: Stage) {
        if let Some(ticket) = self.interrupt(lane, outcome) {
            self.note_carried(ticket);
        }
    }

    #[inline]
    fn note_carried(&mut self, ticket: Ticket) {
        let (message, lane) = self.medium.with_lane(ticket);
        lane.note_carried(message.flow);
        message.mark = lane.carried;
    }

    /// Ends the last transmission of a lane's message, which must arrive next.
    #[inline(always)]
    pub fn complete(&mut self, lane: usize) {
        let Some(Transmission { ticket: Some(ticket), span: Range { start, end }, .. }) =
            self.medium.lanes[lane].sending
        else {
            unreachable!("the lane is sending a message");
        };
        let is_of_interest = |frame: &Frame| {
            let arrival = |exit: &Exit| (Frame { place: exit.hop.into(), ..*frame }, self.now + exit.receive_delay);
            self.exits(ticket).iter().map(arrival).any(|(copy, at)| self.net.may_be_explained(&copy, at))
        };
        if self.net.books.log.detail == Detail::All || self[ticket].frame.as_ref().is_some_and(is_of_interest) {
            return self.finish(lane, Stage::Transmission);
        }
        // Most frames are not the slowest so far, and nobody will ask for their stages.
        let lane = &mut self.medium.lanes[lane];
        (lane.sending, lane.busy) = (None, lane.busy + (end - start));
        self[ticket].sent_from = start;
        self.note_carried(ticket);
    }

    /// Lets a lane's message go on while its remaining bits are still being sent.
    pub fn run_ahead(&mut self, lane: usize) {
        let sending = self.medium.lanes[lane].sending.as_mut().expect("the lane is sending");
        let (ticket, sending) = (sending.ticket.take().expect("it goes ahead once"), sending.clone());
        self.account(ticket, &sending, Stage::Transmission);
        self.note_carried(ticket);
    }

    pub fn count_collision(&mut self) {
        let (medium, at) = (self.bus.device, self.now);
        self.medium.collisions += 1;
        self.net.log(|| Record::Collision { medium, at });
    }

    /// Sets what a station's radio draws from its battery, if it has one.
    pub fn draw_power(&mut self, station: usize, watts: f64) {
        if let Some(battery) = &mut self.net.books.batteries[self.bus.stations[station].index()] {
            battery.draw(self.now, Consumer::Radio(self.bus.device), watts);
        }
    }
}

/// Where messages end.
impl Wire<'_> {
    /// Why a station cannot take another message, if it cannot.
    #[inline]
    pub(super) fn rejection(&self, station: usize) -> Option<Loss> {
        let is_full = self.medium.waiting[station] >= self.bus.queue_limit;
        if self.is_up(station, self.now) { is_full.then_some(Loss::Overflow) } else { Some(Loss::Fault) }
    }

    /// Sets the station at which a message counts towards the queue limit.
    #[inline(always)]
    pub(super) fn place(&mut self, ticket: Ticket, station: Option<usize>) {
        if let Some(left) = std::mem::replace(&mut self[ticket].station, station.map(|it| it as u32)) {
            self.count_held(left as usize, -1);
        }
        if let Some(entered) = station {
            self.count_held(entered, 1);
        }
    }

    #[inline(always)]
    fn count_held(&mut self, station: usize, change: i32) {
        let frames = self.medium.waiting[station].wrapping_add_signed(change);
        self.medium.waiting[station] = frames;
        if self.net.books.log.detail == Detail::All {
            self.log_held(station, frames);
        }
    }

    #[cold]
    fn log_held(&mut self, station: usize, frames: u32) {
        let (port, at) = (self.net.plan[self.port(station)].peer, self.now);
        self.net.log(|| Record::Held { port, frames, at });
    }

    #[inline]
    fn release(&mut self, ticket: Ticket) {
        self.place(ticket, None);
        self.medium.release(ticket);
    }

    /// Hands a message to a station on its way. If that cannot take it, it is lost and the result is false.
    pub fn move_to(&mut self, ticket: Ticket, station: usize) -> bool {
        self.place(ticket, None);
        let rejection =
            if self.is_up(station, self[ticket].sent_from) { self.rejection(station) } else { Some(Loss::Fault) };
        match rejection {
            Some(loss) => self.lose(ticket, loss),
            None => self.place(ticket, Some(station)),
        }
        rejection.is_none()
    }

    /// Parts from a message the copy for its first receiver, which no station holds. The last copy is the message.
    #[inline]
    pub fn split_off(&mut self, ticket: Ticket) -> Ticket {
        self.close_trail(ticket);
        self.place(ticket, None);
        let ((exit, end), place) = (self[ticket].exits, self.exits(ticket)[0].hop.into());
        let message = &mut self.medium[ticket];
        message.stages = 0;
        if exit + 1 == end {
            message.frame.iter_mut().for_each(|frame| frame.place = place);
            return ticket;
        }
        message.exits.0 += 1;
        let frame = message.frame.as_ref().map(|frame| self.net.copy(frame, place));
        self.medium.hold(Held { frame, exits: (exit, exit + 1), ..self[ticket] })
    }

    /// Hands the frame to each receiver, unless `fate` gives a reason for the one at that index to lose it.
    #[inline]
    pub fn settle(&mut self, ticket: Ticket, mut fate: impl FnMut(usize, &mut Self) -> Option<Loss>) {
        self.close_trail(ticket);
        let (Some(frame), from) = (self[ticket].frame.take(), self[ticket].sent_from) else { return };
        for (index, &Exit { hop, station, receive_delay }) in self.exits(ticket).iter().enumerate() {
            let (station, copy) = (station as usize, self.net.copy(&frame, hop.into()));
            match if self.is_up(station, from) { fate(index, self) } else { Some(Loss::Fault) } {
                Some(loss) => self.net.lose(copy, self.bus.device, loss),
                None => {
                    self.log_heard(copy, station, from);
                    self.net.hand_over(copy, TX.nth(station), self.now, self.now + receive_delay);
                }
            }
        }
        if self.net.books.log.detail == Detail::All && matches!(self.bus.access, Access::Can(_)) {
            self.log_overheard(ticket, frame, from);
        }
        self.net.discard(&frame);
    }

    /// Every CAN controller takes in every frame.
    #[cold]
    fn log_overheard(&mut self, ticket: Ticket, frame: Frame, from: Time) {
        let planned = self.planned(ticket);
        for station in 0..self.bus.stations.len() {
            if station != planned.sender && !planned.receivers.contains(&station) && self.is_up(station, from) {
                self.log_heard(frame, station, from);
            }
        }
    }

    #[inline]
    fn log_heard(&mut self, frame: Frame, station: usize, from: Time) {
        if self.net.books.log.detail == Detail::All {
            let (port, until) = (self.port(station), self.now);
            self.net.log(|| Record::Sent { frame, port, from, until, propagation: Time::ZERO });
        }
    }

    /// A message has crossed a wire, on which each receiver may miss it.
    #[inline]
    pub fn arrive(&mut self, ticket: Ticket) {
        self.settle(ticket, |_, wire| wire.befalls(ticket, wire.bus.loss_probability).then_some(Loss::Corrupted));
        self.release(ticket);
    }

    /// Ends a message whose frame has been settled, or has no receiver.
    #[inline]
    pub fn retire(&mut self, ticket: Ticket) {
        if let Some(frame) = self[ticket].frame.take() {
            self.close_trail(ticket);
            self.net.discard(&frame);
        }
        self.release(ticket);
    }

    /// Loses a message's frame, and leaves the message with its protocol.
    pub(super) fn lose_frame(&mut self, ticket: Ticket, loss: Loss) {
        self.close_trail(ticket);
        let device = self[ticket].station.map_or(self.bus.device, |station| self.bus.stations[station as usize]);
        if let Some(frame) = self[ticket].frame.take() {
            self.net.lose(frame, device, loss);
        }
    }

    /// Ends a message, whose frame is lost unless it has been settled.
    pub fn lose(&mut self, ticket: Ticket, loss: Loss) {
        self.lose_frame(ticket, loss);
        self.release(ticket);
    }

    /// Ends the run, because a frame was posted with a size or identifier with which it could never be sent.
    #[cold]
    pub fn refuse(&mut self, ticket: Ticket, cause: &str) {
        let flow = &self.net.plan[self[ticket].flow].name;
        self.net.out.fail(format!("a frame posted for `{flow}` could never be sent: {cause}"));
        self.lose(ticket, Loss::Discarded);
    }
}
