//! The simulator's loop. [`Simulation`] states the order that it keeps.

use crate::bag::{Address, Letter};
use crate::queue::NO_TICKET;
use crate::sorter::bags;
use crate::{Bag, Error, Simulation, Ties, Time};

/// A loop that multiplies its messages would fill the memory long before it had used up its rounds.
const RUNAWAY_ROUNDS: u64 = 4;
const RUNAWAY_LETTERS: usize = 1 << 20;

impl<M: Clone + Send + 'static, W: 'static> Simulation<M, W> {
    /// Finishes this instant and every one before `end`.
    pub(crate) fn advance(&mut self, end: Time) -> Result<(), Error> {
        loop {
            if self.out.unsettled {
                self.settle()?;
            }
            let time = self.out.queue.front(self.out.now);
            if time >= end {
                return Ok(());
            }
            self.out.now = time;
            self.instant.rounds = 0;
            match self.out.queue.pop_at(time) {
                // Most instants hold one message, which is the whole of their first round.
                Some((to, Some(message))) if !self.out.queue.has_more_at(time) => {
                    self.instant.rounds = 1;
                    self.transition(to.model(), false, &[Letter { to, message }]);
                }
                Some((to, message)) => {
                    self.take_event(to, message);
                    self.take_instant();
                }
                None => unreachable!("the front of the queue is an event"),
            }
        }
    }

    /// Moves the events of the present instant out of the queue.
    pub(crate) fn take_instant(&mut self) {
        while let Some((to, message)) = self.out.queue.pop_at(self.out.now) {
            self.take_event(to, message);
        }
        self.out.unsettled = true;
    }

    #[inline(always)]
    fn take_event(&mut self, to: Address, message: Option<M>) {
        match message {
            Some(message) => self.out.mail[to.phase()].push(Letter { to, message }),
            None => {
                self.slots[to.model()].ticket = NO_TICKET;
                self.instant.due[to.phase()].push(to.model() as u32);
            }
        }
    }

    /// The first phase that has work left in this instant.
    #[inline]
    pub(crate) fn phase(&self) -> Option<usize> {
        (0..2).find(|&phase| {
            !(self.out.mail[phase].is_empty()
                && self.instant.due[phase].is_empty()
                && self.instant.letters_in_line[phase].is_empty()
                && self.instant.models_in_line[phase].is_empty())
        })
    }

    /// Runs rounds until the instant is finished.
    #[inline(never)]
    pub(crate) fn settle(&mut self) -> Result<(), Error> {
        while self.out.failure.is_none() {
            let Some(phase) = self.phase() else {
                self.out.unsettled = false;
                return Ok(());
            };
            self.checked_round(phase)?;
        }
        self.check()
    }

    #[inline]
    pub(crate) fn checked_round(&mut self, phase: usize) -> Result<(), Error> {
        if self.instant.rounds >= RUNAWAY_ROUNDS.min(self.out.settings.max_rounds) {
            self.check_progress(phase)?;
        }
        self.round(phase);
        Ok(())
    }

    fn check_progress(&mut self, phase: usize) -> Result<(), Error> {
        let allowance = if self.out.settings.ties == Ties::Sequential { 100 * self.slots.len() as u64 } else { 0 };
        let runaway = self.out.mail[phase].len() > RUNAWAY_LETTERS + 16 * self.out.structure.receivers.len();
        if !runaway && self.instant.rounds < self.out.settings.max_rounds.saturating_add(allowance) {
            return Ok(());
        }
        let rounds = self.instant.rounds;
        let models = self.models_in_loop().into_iter().map(|model| self.out.structure.path(model)).collect();
        self.out.failure.get_or_insert(Error::Stalled { at: self.out.now, rounds, models });
        self.check()
    }

    /// Lets the loop go round a little more, on one message for each receiver, to see who takes part.
    #[cold]
    fn models_in_loop(&mut self) -> Vec<usize> {
        let mut seen = vec![false; self.slots.len()];
        let mut models = Vec::new();
        let mut rounds_without_news = 0;
        while let Some(phase) = self.phase()
            && rounds_without_news < 8
        {
            let mut addressed = std::collections::BTreeSet::new();
            self.out.mail[phase].retain(|letter| addressed.insert(letter.to));
            rounds_without_news += 1;
            let letters = self.out.mail[phase].iter().chain(&self.instant.letters_in_line[phase]);
            let due = self.instant.due[phase].iter().map(|&model| model as usize);
            for model in due.chain(letters.map(|letter| letter.to.model())) {
                if !std::mem::replace(&mut seen[model], true) {
                    models.push(model);
                    rounds_without_news = 0;
                }
            }
            self.round(phase);
        }
        models
    }

    #[inline]
    fn round(&mut self, phase: usize) {
        self.instant.rounds += 1;
        match self.out.settings.ties {
            Ties::Parallel => self.parallel_round(phase),
            Ties::Sequential => self.sequential_round(phase),
        }
    }

    fn parallel_round(&mut self, phase: usize) {
        let mut due = std::mem::replace(&mut self.instant.due[phase], std::mem::take(&mut self.spare.0));
        if !due.is_sorted() {
            due.sort_unstable();
        }
        for &model in &due {
            self.output(model as usize);
        }
        let mut letters = std::mem::replace(&mut self.out.mail[phase], std::mem::take(&mut self.spare.1));
        self.sorter.sort(&mut letters);
        let mut waiting = due.iter().map(|&model| model as usize).peekable();
        for bag in bags(&letters) {
            let receiver = bag[0].to.model();
            while let Some(model) = waiting.next_if(|&model| model < receiver) {
                self.transition(model, true, &[]);
            }
            self.transition(receiver, waiting.next_if_eq(&receiver).is_some(), bag);
        }
        for model in waiting {
            self.transition(model, true, &[]);
        }
        due.clear();
        letters.clear();
        self.spare = (due, letters);
    }

    /// Delivers the messages that are waiting, or else fires the first model that is due and delivers its output.
    #[inline(never)]
    fn sequential_round(&mut self, phase: usize) {
        self.line_up();
        if self.instant.letters_in_line[phase].is_empty()
            && let Some(model) = self.instant.models_in_line[phase].pop_first()
        {
            self.output(model as usize);
            self.transition(model as usize, true, &[]);
            self.line_up();
        }
        while let Some(letter) = self.instant.letters_in_line[phase].pop_front() {
            self.transition(letter.to.model(), false, &[letter]);
        }
    }

    fn line_up(&mut self) {
        for phase in 0..2 {
            self.instant.letters_in_line[phase].extend(self.out.mail[phase].drain(..));
            self.instant.models_in_line[phase].extend(self.instant.due[phase].drain(..));
        }
    }

    pub(crate) fn start(&mut self, model: usize) {
        let slot = &mut self.slots[model];
        self.out.seat = slot.seat.clone();
        let span = slot.model.start(&mut self.world, &mut self.out);
        self.set_timer(model, span);
    }

    #[inline(always)]
    fn output(&mut self, model: usize) {
        if self.observer.is_some() {
            return self.observed_output(model);
        }
        self.plain_output(model);
    }

    #[inline(always)]
    pub(crate) fn plain_output(&mut self, model: usize) {
        let slot = &mut self.slots[model];
        self.out.seat = slot.seat.clone();
        slot.model.emit(&mut self.world, &mut self.out);
    }

    #[inline(always)]
    fn transition(&mut self, model: usize, fired: bool, bag: &[Letter<M>]) {
        if self.observer.is_some() {
            return self.observed_transition(model, fired, bag);
        }
        self.plain_transition(model, fired, bag);
    }

    #[inline(always)]
    pub(crate) fn plain_transition(&mut self, model: usize, fired: bool, bag: &[Letter<M>]) {
        self.events += bag.len() as u64 + u64::from(fired);
        let slot = &mut self.slots[model];
        self.out.seat = slot.seat.clone();
        slot.seat.last_transition = self.out.now;
        if fired {
            slot.due = Time::NEVER;
            let span = slot.model.fire(&mut self.world, &mut self.out, Bag(bag));
            self.set_timer(model, span);
        } else if let Some(span) = slot.model.receive(&mut self.world, &mut self.out, Bag(bag)) {
            self.set_timer(model, span);
        }
    }

    #[inline(always)]
    fn set_timer(&mut self, model: usize, span: Time) {
        let now = self.out.now;
        let slot = &mut self.slots[model];
        slot.seat.last_renewal = now;
        let due = now.saturating_add(span);
        if due == slot.due {
            return;
        }
        if slot.due == Time::NEVER && due == now {
            slot.due = now;
            self.instant.due[slot.seat.address.phase()].push(model as u32);
            self.out.unsettled = true;
        } else {
            self.move_timer(model, due);
        }
    }

    #[inline(never)]
    fn move_timer(&mut self, model: usize, due: Time) {
        let now = self.out.now;
        let slot = &mut self.slots[model];
        let address = slot.seat.address;
        let was_due = std::mem::replace(&mut slot.due, due);
        if slot.ticket != NO_TICKET {
            self.out.queue.cancel(now, std::mem::replace(&mut slot.ticket, NO_TICKET));
        }
        if due == now {
            self.instant.due[address.phase()].push(model as u32);
            self.out.unsettled = true;
        } else if due != Time::NEVER {
            slot.ticket = self.out.queue.push(now, due, address, None);
        }
        // Only sequential ties let an input reach a model that is due and has not fired.
        if was_due == now {
            let due_now = self.instant.due[address.phase()].drain(..);
            self.instant.models_in_line[address.phase()].extend(due_now);
            self.instant.models_in_line[address.phase()].remove(&(model as u32));
        }
    }
}
