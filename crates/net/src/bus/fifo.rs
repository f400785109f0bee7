//! A first-in, first-out queue, linked through the messages themselves.

use super::Ticket;
use super::wire::Wire;
use crate::{Loss, Stage};

/// A message is in at most one of these at a time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fifo {
    /// Head and tail.
    ends: Option<(Ticket, Ticket)>,
}

impl Fifo {
    #[inline]
    pub fn head(&self) -> Option<Ticket> {
        self.ends.map(|(head, _)| head)
    }

    /// Appends a message and says whether it is the head.
    #[inline(always)]
    pub fn push(&mut self, ticket: Ticket, wire: &mut Wire) -> bool {
        match &mut self.ends {
            Some((_, tail)) => wire[std::mem::replace(tail, ticket)].next = Some(ticket),
            None => self.ends = Some((ticket, ticket)),
        }
        self.head() == Some(ticket)
    }

    /// Removes the head, which ends the queueing stage of the message behind it.
    #[inline(always)]
    pub fn pop(&mut self, wire: &mut Wire) -> Ticket {
        let (head, tail) = self.ends.expect("the queue has a head");
        self.ends = wire[head].next.take().map(|next| (next, tail));
        if let Some(next) = self.head() {
            wire.spend(next, Stage::Queue);
        }
        head
    }

    /// Discards everything, or everything behind the head.
    pub fn discard(&mut self, keep_head: bool, wire: &mut Wire) {
        let mut next = self.head();
        self.ends = None;
        if let Some(head) = next.filter(|_| keep_head) {
            next = wire[head].next.take();
            self.ends = Some((head, head));
        }
        while let Some(ticket) = next {
            next = wire[ticket].next;
            wire.lose(ticket, Loss::Discarded);
        }
    }
}
