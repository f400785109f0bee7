//! When a flow releases its frames.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wiretime_devs::{Random, Time};
use wiretime_scenario::Plan;
use wiretime_scenario::plan::{Flow, RandomGap, Timing};

/// One frame's release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release {
    pub at: Time,
    pub event_at: Time,
    pub copy: u8,
    pub shortfall: u16,
}

/// The state of one flow's [`Timing`].
#[derive(Clone)]
pub(crate) struct Source {
    /// Frames so far.
    pub released: u32,
    /// Events so far.
    pub events: u32,
    /// When the sender's reminder is set for.
    pub reminder: Time,
    end: Time,
    periods: u64,
    next_periodic: Time,
    /// The earlier of the next random and the next listed event.
    next_irregular: Time,
    /// The next repeat, heartbeat or frame of a burst.
    next_follower: Time,
    jitter: Option<Box<Jitter>>,
    event_at: Time,
    copy: u8,
    burst_left: u64,
    burst_free_at: Time,
    listed_done: usize,
    random: Option<Box<(Random, Time)>>,
}

/// Releases are drawn ahead, so that a late frame costs no second event.
#[derive(Clone)]
struct Jitter {
    next: Option<Release>,
    later: BinaryHeap<Reverse<Release>>,
    random: Random,
}

impl Source {
    pub fn new(flow: &Flow, plan: &Plan, replication: u64) -> Source {
        let timing = &flow.timing;
        let stream = |purpose: &str| Random::new(plan.seed, replication, &format!("{purpose} of flow {}", flow.name));
        let jitter = || Box::new(Jitter { next: None, later: BinaryHeap::new(), random: stream("jitter") });
        let mut source = Source {
            released: 0,
            events: 0,
            reminder: Time::NEVER,
            end: plan.duration.min(timing.until),
            periods: 0,
            next_periodic: timing.periodic.map_or(Time::NEVER, |_| timing.offset),
            next_irregular: Time::NEVER,
            next_follower: timing.heartbeat.map_or(Time::NEVER, |gap| timing.offset + gap),
            jitter: (timing.jitter > Time::ZERO).then(jitter),
            event_at: Time::NEVER,
            copy: u8::MAX,
            burst_left: 0,
            burst_free_at: Time::ZERO,
            listed_done: 0,
            random: timing.random.map(|_| Box::new((stream("gaps"), timing.offset))),
        };
        source.draw_gap(timing);
        source.find_irregular(timing);
        source.draw_ahead(timing);
        source
    }

    /// When [`take`](Source::take) is next to be called.
    #[inline]
    pub fn due(&self) -> Time {
        let due = match &self.jitter {
            Some(jitter) => jitter.next.map_or(Time::NEVER, |release| release.at),
            None => self.on_time(),
        };
        if due < self.end { due } else { Time::NEVER }
    }

    /// Moves past what is due. That releases nothing if it is an event that lengthens a burst.
    #[inline]
    pub fn take(&mut self, timing: &Timing) -> Option<Release> {
        let release = match &mut self.jitter {
            Some(jitter) => std::mem::replace(&mut jitter.next, jitter.later.pop().map(|later| later.0)),
            None => self.advance(timing),
        };
        self.draw_ahead(timing);
        release
    }

    /// An event from outside, whose first frame goes at once.
    pub fn cause(&mut self, timing: &Timing, now: Time, event_at: Time) -> Release {
        (self.event_at, self.copy) = (event_at, 0);
        self.burst_left += u64::from(timing.burst - 1);
        let release = self.follow(timing, now, 0);
        self.draw_ahead(timing);
        release
    }

    #[inline]
    fn on_time(&self) -> Time {
        self.next_periodic.min(self.next_irregular).min(self.next_follower)
    }

    #[inline]
    fn draw_ahead(&mut self, timing: &Timing) {
        while self
            .jitter
            .as_ref()
            .is_some_and(|it| self.on_time() < it.next.map_or(self.end, |next| next.at.min(self.end)))
        {
            let (Some(mut release), Some(jitter)) = (self.advance(timing), &mut self.jitter) else { continue };
            release.at += jitter.random.uniform_time(Time::ZERO, timing.jitter);
            match jitter.next {
                None => jitter.next = Some(release),
                Some(next) => {
                    jitter.next = Some(next.min(release));
                    jitter.later.push(Reverse(next.max(release)));
                }
            }
        }
    }

    /// Takes the next event or follower, without jitter.
    #[inline]
    fn advance(&mut self, timing: &Timing) -> Option<Release> {
        let (at, mut shortfall) = (self.on_time(), 0);
        if let Some(frequency) = timing.periodic.filter(|_| at == self.next_periodic) {
            self.periods += 1;
            self.next_periodic = timing.offset.saturating_add(frequency.start_of(self.periods));
        } else if at == self.next_irregular {
            shortfall = self.take_irregular(timing, at);
        } else {
            self.burst_left = self.burst_left.saturating_sub(1);
            return Some(self.follow(timing, at, 0));
        }
        (self.event_at, self.copy) = (at, 0);
        if timing.burst > 1 {
            self.burst_left += u64::from(timing.burst);
            self.next_follower = at.max(self.burst_free_at);
            return None;
        }
        Some(self.follow(timing, at, shortfall))
    }

    /// Releases the present copy, and sets the time of the frame that follows it.
    #[inline]
    fn follow(&mut self, timing: &Timing, at: Time, shortfall: u16) -> Release {
        let release = Release { at, event_at: self.event_at, copy: self.copy, shortfall };
        if timing.burst > 1 {
            self.burst_free_at = at + timing.spacing;
            self.next_follower = if self.burst_left > 0 { self.burst_free_at } else { Time::NEVER };
        } else {
            self.next_follower = timing.gap_after(self.copy.into()).map_or(Time::NEVER, |gap| at + gap);
            self.copy = self.copy.saturating_add(1);
        }
        release
    }

    fn take_irregular(&mut self, timing: &Timing, at: Time) -> u16 {
        let mut shortfall = 0;
        if timing.listed.get(self.listed_done) == Some(&at) {
            shortfall = timing.shortfalls.get(self.listed_done).copied().unwrap_or(0);
            self.listed_done += 1;
        } else {
            self.draw_gap(timing);
        }
        self.find_irregular(timing);
        shortfall
    }

    fn draw_gap(&mut self, timing: &Timing) {
        let (Some(gap), Some((random, next))) = (timing.random, self.random.as_deref_mut()) else { return };
        let drawn = match gap {
            RandomGap::Uniform(low, high) => random.uniform_time(low, high),
            RandomGap::Exponential(mean) => random.exponential_time(mean),
        };
        *next = next.saturating_add(drawn.max(timing.min_gap));
    }

    fn find_irregular(&mut self, timing: &Timing) {
        self.next_irregular = timing.listed.get(self.listed_done).copied().unwrap_or(Time::NEVER);
        if let Some((_, random)) = self.random.as_deref_mut() {
            // A random event that is too near a listed one is put off until the least gap after it.
            if let Some(&last) = self.listed_done.checked_sub(1).map(|last| &timing.listed[last]) {
                *random = (last + timing.min_gap).max(*random);
            }
            if random.saturating_add(timing.min_gap) <= self.next_irregular {
                self.next_irregular = *random;
            }
        }
    }
}
