//! What a model can see and do during a transition.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use crate::bag::{Address, Letter};
use crate::queue::Queue;
use crate::structure::{Route, Structure};
use crate::{Error, Input, Output, Payload, PortName, Random, Sent, Settings, Time};

/// Lent to each function of a model. It derefs to its [`Outbox`], so `cx.send(..)` and `cx.now()` work; write
/// `cx.out.send(..)` while a part of `cx.world` is borrowed.
pub struct Context<'a, M, W = ()> {
    /// What all the models share.
    pub world: &'a mut W,
    /// The clock, and the means to send.
    pub out: &'a mut Outbox<M>,
}

impl<M, W> Deref for Context<'_, M, W> {
    type Target = Outbox<M>;

    #[inline]
    fn deref(&self) -> &Outbox<M> {
        self.out
    }
}

impl<M, W> DerefMut for Context<'_, M, W> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Outbox<M> {
        self.out
    }
}

/// What the kernel keeps about a model and shows to it.
#[derive(Clone)]
pub(crate) struct Seat {
    pub address: Address,
    pub routes: Range<u32>,
    pub last_transition: Time,
    pub last_renewal: Time,
}

/// The clock and the sending half of a [`Context`].
#[derive(Clone)]
pub struct Outbox<M> {
    pub(crate) now: Time,
    pub(crate) horizon: Time,
    /// Of the model that is acting.
    pub(crate) seat: Seat,
    pub(crate) queue: Queue<M>,
    /// Messages of this instant for the normal and the late phase, in the order sent.
    pub(crate) mail: [Vec<Letter<M>>; 2],
    /// Set whenever this instant may have work left, or the run has failed.
    pub(crate) unsettled: bool,
    pub(crate) failure: Option<Error>,
    /// What the acting model has sent, while tracing.
    pub(crate) sent: Option<Vec<Sent<M>>>,
    pub(crate) structure: Arc<Structure>,
    pub(crate) settings: Settings,
    /// Most outputs have one receiver, which this finds in one look-up.
    sole_receivers: Arc<[Address]>,
    streams: Vec<Option<Box<Random>>>,
}

impl<M> Outbox<M> {
    pub(crate) fn new(structure: Structure, settings: Settings) -> Outbox<M> {
        let (address, zero) = (structure.outside(), Time::ZERO);
        Outbox {
            now: zero,
            horizon: zero,
            seat: Seat { address, routes: 0..0, last_transition: zero, last_renewal: zero },
            queue: Queue::new(),
            mail: [Vec::new(), Vec::new()],
            unsettled: false,
            failure: None,
            sent: None,
            sole_receivers: structure.sole_receivers().collect(),
            structure: Arc::new(structure),
            settings,
            streams: Vec::new(),
        }
    }

    /// The present instant.
    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// The end of the present [`run_until`](crate::Simulation::run_until), or now when single-stepping. Nobody can
    /// look at the simulation or inject into it before then, so a model may at once account for something that is
    /// certain to happen earlier.
    #[inline]
    pub fn horizon(&self) -> Time {
        self.horizon
    }

    /// The time since this model's last transition: the `e` of DEVS. Zero in `confluent`.
    #[inline]
    pub fn elapsed(&self) -> Time {
        self.now - self.seat.last_transition
    }

    /// The time since this model's timer was last set. It keeps growing across inputs that keep the schedule.
    #[inline]
    pub fn since_renewal(&self) -> Time {
        self.now - self.seat.last_renewal
    }

    #[inline]
    pub(crate) fn restart_clock(&mut self) {
        (self.seat.last_transition, self.seat.last_renewal) = (self.now, self.now);
    }

    /// This model's own random stream, named by its path.
    #[inline]
    pub fn random(&mut self) -> &mut Random {
        let model = self.seat.address.model();
        if self.streams.len() <= model {
            self.streams.resize(model + 1, None);
        }
        let Settings { seed, run, .. } = self.settings;
        self.streams[model].get_or_insert_with(|| Box::new(Random::new(seed, run, &self.structure.path(model))))
    }

    /// Ends the run after this round, with an error that names this model.
    #[cold]
    pub fn fail(&mut self, message: impl Into<String>) {
        let model = self.structure.path(self.seat.address.model());
        self.failure.get_or_insert(Error::Failed { model, at: self.now, message: message.into() });
        self.unsettled = true;
    }
}

impl<M: Clone> Outbox<M> {
    /// Sends a value that arrives `after` from now at every input coupled to `port`. It cannot be recalled.
    #[inline(always)]
    pub fn send<T: Payload<M>>(&mut self, port: Output<T>, after: Time, value: T) {
        let route = self.seat.routes.start as usize + port.index();
        let coupled = route < self.seat.routes.end as usize;
        if self.sent.is_some() {
            self.send_and_note(port.0, coupled.then_some(route), after, value.wrap());
        } else if coupled {
            match self.sole_receivers[route] {
                Address::NOWHERE => self.fan_out(route, after, value.wrap()),
                only => self.post(only, after, || value.wrap()),
            }
        }
    }

    /// Sends without delay.
    #[inline(always)]
    pub fn emit<T: Payload<M>>(&mut self, port: Output<T>, value: T) {
        self.send(port, Time::ZERO, value);
    }

    /// Sends a value to one of this model's own inputs, which needs no coupling. It cannot be recalled.
    #[inline(always)]
    pub fn remind<T: Payload<M>>(&mut self, after: Time, port: Input<T>, value: T) {
        if self.sent.is_some() {
            self.remind_and_note(port.0, after, value.wrap());
        } else {
            self.post(self.seat.address.with_port(port.0.index), after, || value.wrap());
        }
    }

    #[inline(always)]
    fn post(&mut self, to: Address, after: Time, message: impl FnOnce() -> M) {
        if after == Time::ZERO {
            self.mail[to.phase()].push(Letter { to, message: message() });
            self.unsettled = true;
        } else if let Some(time) = self.now.checked_add(after) {
            self.queue.push_letter(self.now, time, to, message);
        }
    }

    #[inline(never)]
    fn fan_out(&mut self, route: usize, after: Time, message: M) {
        let Route { all, any_late, .. } = self.structure.routes[route].clone();
        let all = all.start as usize..all.end as usize;
        if after == Time::ZERO && !any_late {
            self.mail[0]
                .extend(self.structure.receivers[all].iter().map(|&to| Letter { to, message: message.clone() }));
            self.unsettled = true;
        } else {
            all.for_each(|index| self.post(self.structure.receivers[index], after, || message.clone()));
        }
    }

    #[cold]
    fn send_and_note(&mut self, port: PortName, route: Option<usize>, after: Time, message: M) {
        if let Some(route) = route {
            self.fan_out(route, after, message.clone());
        }
        self.sent.get_or_insert_default().push(Sent { port, reminder: false, after, message });
    }

    #[cold]
    fn remind_and_note(&mut self, port: PortName, after: Time, message: M) {
        self.post(self.seat.address.with_port(port.index), after, || message.clone());
        self.sent.get_or_insert_default().push(Sent { port, reminder: true, after, message });
    }
}
