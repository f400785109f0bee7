//! A port's buffer space, its queues, and the order in which frames have left it.

use std::collections::VecDeque;

use wiretime_devs::Time;
use wiretime_scenario::plan::FlowId;

use crate::trail::NAMED_AHEAD;
use crate::{Frame, PortLoad};

/// The bytes that each queue holds.
#[derive(Clone, Default)]
pub(super) struct Buffer {
    capacity: u32,
    held: [u32; 8],
    pub total: u64,
    peak: u64,
    dropped: u64,
    dropped_bytes: u64,
}

impl Buffer {
    pub fn new(capacity: u64) -> Buffer {
        Buffer { capacity: capacity as u32, ..Buffer::default() }
    }

    /// Takes the space, or counts a drop.
    #[inline(always)]
    pub fn admit(&mut self, queue: u8, bytes: u16) -> bool {
        let held = &mut self.held[usize::from(queue & 7)];
        if *held + u32::from(bytes) > self.capacity {
            self.dropped += 1;
            self.dropped_bytes += u64::from(bytes);
            return false;
        }
        *held += u32::from(bytes);
        self.total += u64::from(bytes);
        self.peak = self.peak.max(self.total);
        true
    }

    #[inline(always)]
    pub fn free(&mut self, queue: u8, bytes: u16) {
        self.held[usize::from(queue & 7)] -= u32::from(bytes);
        self.total -= u64::from(bytes);
    }

    #[inline(always)]
    pub fn empty(&mut self) {
        (self.held, self.total) = ([0; 8], 0);
    }

    pub fn describe(&self, load: &mut PortLoad) {
        (load.max_queue_bytes, load.dropped, load.dropped_bytes) = (self.peak, self.dropped, self.dropped_bytes);
    }
}

/// A frame in a queue.
#[derive(Clone, Copy)]
pub(super) struct Waiting {
    pub frame: Frame,
    pub since: Time,
    /// The port's [`Departures::count`] when it joined, less a frame that was being sent.
    pub mark: u32,
    /// How long the port had been busy when it joined.
    pub busy: Time,
}

/// Eight FIFO queues, served by strict priority or weighted round robin.
#[derive(Clone, Default)]
pub(super) struct Queues {
    queues: [VecDeque<Waiting>; 8],
    /// A bit for each queue that is not empty.
    pub occupied: u8,
    /// The queue whose turn it is, and the frames that it may still send.
    turn: (u8, u16),
}

impl Queues {
    #[inline(always)]
    pub fn push(&mut self, queue: u8, waiting: Waiting) {
        self.queues[usize::from(queue)].push_back(waiting);
        self.occupied |= 1 << queue;
    }

    #[inline(always)]
    pub fn head(&self, queue: u8) -> Option<&Waiting> {
        self.queues[usize::from(queue)].front()
    }

    /// Takes the next frame from the queues whose bit is set in `eligible`.
    #[inline(always)]
    pub fn pop(&mut self, eligible: u8, weights: &[u16]) -> Option<(u8, Waiting)> {
        self.take_with(eligible, weights, |queue, waiting| (queue, *waiting))
    }

    /// The same, but lends the frame where it is, which is quicker than moving it.
    #[inline(always)]
    pub fn take_with<T>(
        &mut self,
        eligible: u8,
        weights: &[u16],
        take: impl FnOnce(u8, &mut Waiting) -> T,
    ) -> Option<T> {
        let eligible = eligible & self.occupied;
        let mut queue = eligible.checked_ilog2()? as u8;
        if !weights.is_empty() {
            if self.turn.1 == 0 || eligible & 1 << self.turn.0 == 0 {
                queue = (eligible & ((1 << self.turn.0) - 1)).checked_ilog2().map_or(queue, |below| below as u8);
                self.turn = (queue, weights[usize::from(queue)]);
            }
            queue = self.turn.0;
            self.turn.1 -= 1;
        }
        let frames = &mut self.queues[usize::from(queue)];
        let taken = take(queue, frames.front_mut()?);
        frames.pop_front();
        self.occupied &= !(u8::from(frames.is_empty()) << queue);
        Some(taken)
    }

    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        self.queues.iter().flatten().map(|waiting| waiting.frame)
    }
}

/// A frame whose start is fixed.
#[derive(Clone, Copy, Default)]
pub(super) struct Departure {
    pub start: Time,
    pub flow: FlowId,
    pub bytes: u16,
    pub queue: u8,
}

/// The frames that have yet to start, and the last few that have, in order.
#[derive(Clone, Default)]
pub(super) struct Departures {
    recent: Vec<Departure>,
    started: u32,
    forgotten: u64,
}

impl Departures {
    #[inline]
    pub fn push(&mut self, departure: Departure) {
        self.recent.push(departure);
    }

    /// How many there have been.
    #[inline]
    pub fn total(&self) -> u64 {
        self.forgotten + self.recent.len() as u64
    }

    /// The same as a mark. It wraps, and only differences matter.
    #[inline]
    pub fn count(&self) -> u32 {
        self.total() as u32
    }

    /// Calls `start` for each that began before `now`, once.
    #[inline(always)]
    pub fn catch_up(&mut self, now: Time, mut start: impl FnMut(&Departure)) {
        while let Some(departure) = self.recent.get(self.started as usize).filter(|it| it.start < now) {
            start(departure);
            self.started += 1;
        }
        if self.started as usize >= 4 * NAMED_AHEAD && self.started as usize >= self.recent.len() / 2 {
            self.forget(self.started - NAMED_AHEAD as u32);
        }
    }

    /// Forgets them all, as they have ended and nothing waits, and takes a new one.
    #[inline(always)]
    pub fn start_over(&mut self, first: Departure, started: bool) {
        (self.forgotten, self.started) = (self.total(), started.into());
        self.recent.clear();
        self.recent.push(first);
    }

    #[cold]
    fn forget(&mut self, count: u32) {
        self.recent.drain(..count as usize);
        (self.started, self.forgotten) = (self.started - count, self.forgotten + u64::from(count));
    }

    /// The mark of a frame that comes at `now`, after [`catch_up`](Self::catch_up), when the server is `busy` or not.
    #[inline(always)]
    pub fn mark(&self, now: Time, busy: bool) -> u32 {
        let just_starting = self.recent.get(self.started as usize).is_some_and(|next| next.start == now);
        (self.forgotten as u32).wrapping_add(self.started).wrapping_sub((busy && !just_starting).into())
    }

    /// How many have gone since `mark`, and the flows of the last of them.
    #[inline(always)]
    pub fn since(&self, mark: u32) -> (u32, impl Iterator<Item = FlowId> + Clone) {
        let ahead = self.count().wrapping_sub(mark);
        let first = self.recent.len().saturating_sub((ahead as usize).min(NAMED_AHEAD));
        (ahead, self.recent[first..].iter().map(|departure| departure.flow))
    }

    /// Those that start at `now` or later.
    pub fn not_before(&self, now: Time) -> impl Iterator<Item = &Departure> {
        self.recent[self.started as usize..].iter().filter(move |departure| departure.start >= now)
    }
}
