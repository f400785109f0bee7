//! The trait that every model implements.

use std::any::Any;
use std::borrow::Cow;

use crate::inbox::Cursor;
use crate::{Bag, Context, Outbox, Time};

/// What an input does to a model's timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// The pending internal event, if any, keeps its time.
    Keep,
    /// [`Atomic::time_advance`] sets the timer afresh, counting from now.
    Renew,
}

/// Cloning that may be refused. Everything that is `Clone` has it; implement it only for a model or world that is not.
pub trait TryClone: Sized {
    /// A copy that carries on identically, or the reason why there is none.
    fn try_clone(&self) -> Result<Self, String>;
}

impl<T: Clone> TryClone for T {
    fn try_clone(&self) -> Result<T, String> {
        Ok(self.clone())
    }
}

/// A model with a state, one timer, and ports that carry messages of type `M`. All models of a simulation share a `W`.
///
/// A model that only reacts implements [`external`](Atomic::external) alone. Any function may send.
pub trait Atomic<M, W = ()>: TryClone + Send + 'static {
    /// Called once, at time zero, before the first [`time_advance`](Atomic::time_advance).
    fn init(&mut self, _cx: &mut Context<M, W>) {}

    /// How long from now until the timer fires; `None` is never. Called exactly once after `init`, `internal`,
    /// `confluent`, and an `external` that returns [`Schedule::Renew`], so it may draw a random number.
    fn time_advance(&mut self, _cx: &mut Context<M, W>) -> Option<Time> {
        None
    }

    /// The timer fires. What is sent from here without delay arrives in this same round. Exactly one `internal` or
    /// `confluent` follows, so it may move data out of the state.
    fn output(&mut self, _cx: &mut Context<M, W>) {}

    /// The timer fired and no input came.
    fn internal(&mut self, _cx: &mut Context<M, W>) {}

    /// Inputs came and the timer did not fire.
    fn external(&mut self, _cx: &mut Context<M, W>, _bag: Bag<M>) -> Schedule {
        Schedule::Keep
    }

    /// The timer fired and inputs came. By default `internal`, then `external`. The elapsed time is zero.
    fn confluent(&mut self, cx: &mut Context<M, W>, bag: Bag<M>) {
        self.internal(cx);
        self.external(cx, bag);
    }

    /// True for an arbiter, which must see all that an instant brings before it decides. Its timer and its inputs then
    /// wait until the other models have nothing left to do in the instant. Asked once.
    fn is_late(&self) -> bool {
        false
    }

    /// The name under which time in the present state is counted, if [`Settings::statistics`](crate::Settings) is on.
    fn label(&self) -> Option<Cow<'static, str>> {
        None
    }

    /// The state in one line, for traces and the console. By default the label.
    fn state(&self, _world: &W) -> String {
        self.label().unwrap_or_default().into_owned()
    }

    /// The model's own named figures, such as a throughput, over the `observed` span.
    fn measures(&self, _observed: Time) -> Vec<(String, f64)> {
        Vec::new()
    }

    /// The warm-up is over: forget what was counted for [`measures`](Atomic::measures).
    fn reset_measures(&mut self) {}
}

/// [`Atomic`] as a trait object, in which a transition and its time advance are one call.
/// A returned span is [`Time::NEVER`] for a passive model.
pub(crate) trait Model<M, W>: Any + Send {
    fn start(&mut self, world: &mut W, out: &mut Outbox<M>) -> Time;
    fn emit(&mut self, world: &mut W, out: &mut Outbox<M>);
    /// The internal transition if the bag is empty, and otherwise the confluent one.
    fn fire(&mut self, world: &mut W, out: &mut Outbox<M>, bag: Bag<M>) -> Time;
    /// `None` keeps the timer.
    fn receive(&mut self, world: &mut W, out: &mut Outbox<M>, bag: Bag<M>) -> Option<Time>;
    /// For a model that runs ahead, receives letters for as long as each is a bag by itself.
    fn receive_lone(&mut self, world: &mut W, out: &mut Outbox<M>, letters: &mut Cursor<M>);
    fn duplicate(&self) -> Result<Box<dyn Model<M, W>>, String>;
    fn state_label(&self) -> Option<Cow<'static, str>>;
    fn state_text(&self, world: &W) -> String;
    fn figures(&self, observed: Time) -> Vec<(String, f64)>;
    fn reset_figures(&mut self);
}

impl<M, W, A: Atomic<M, W>> Model<M, W> for A {
    fn start(&mut self, world: &mut W, out: &mut Outbox<M>) -> Time {
        let cx = &mut Context { world, out };
        self.init(cx);
        self.time_advance(cx).unwrap_or(Time::NEVER)
    }

    fn emit(&mut self, world: &mut W, out: &mut Outbox<M>) {
        self.output(&mut Context { world, out });
    }

    fn fire(&mut self, world: &mut W, out: &mut Outbox<M>, bag: Bag<M>) -> Time {
        let cx = &mut Context { world, out };
        if bag.0.is_empty() {
            self.internal(cx);
        } else {
            cx.out.restart_clock();
            self.confluent(cx, bag);
        }
        self.time_advance(cx).unwrap_or(Time::NEVER)
    }

    #[inline(always)]
    fn receive(&mut self, world: &mut W, out: &mut Outbox<M>, bag: Bag<M>) -> Option<Time> {
        let cx = &mut Context { world, out };
        match self.external(cx, bag) {
            Schedule::Keep => None,
            Schedule::Renew => Some(self.time_advance(cx).unwrap_or(Time::NEVER)),
        }
    }

    fn receive_lone(&mut self, world: &mut W, out: &mut Outbox<M>, letters: &mut Cursor<M>) {
        // A local copy can stay in registers.
        let mut cursor = letters.clone();
        while cursor.time() < out.ahead.limit && cursor.is_lone() {
            out.now = cursor.time();
            let letter = cursor.take();
            out.ahead.next_letter = cursor.time();
            let timer = self.receive(world, out, Bag(std::slice::from_ref(letter)));
            out.end_transition_ahead(timer);
        }
        *letters = cursor;
    }

    fn duplicate(&self) -> Result<Box<dyn Model<M, W>>, String> {
        Ok(Box::new(self.try_clone()?))
    }

    fn state_label(&self) -> Option<Cow<'static, str>> {
        self.label()
    }

    fn state_text(&self, world: &W) -> String {
        self.state(world)
    }

    fn figures(&self, observed: Time) -> Vec<(String, f64)> {
        self.measures(observed)
    }

    fn reset_figures(&mut self) {
        self.reset_measures();
    }
}
