//! The waits that frames have been through. Only these are recorded: the plan gives every other stage.

use wiretime_devs::Time;
use wiretime_scenario::plan::{FlowId, HopId};

/// How many of the frames ahead a wait remembers the flows of.
pub(crate) const NAMED_AHEAD: usize = 32;
const FLOWS_PER_NOTE: usize = 8;

macro_rules! stages {
    ($($(#[$doc:meta])* $stage:ident = $word:literal,)+) => {
        /// Something that a frame spends time on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Stage {
            $($(#[$doc])* $stage,)+
        }

        impl Stage {
            /// Its name in results.
            pub fn word(self) -> &'static str {
                match self {
                    $(Stage::$stage => $word,)+
                }
            }
        }
    };
}

stages! {
    /// In the sending node.
    SendDelay = "send_delay",
    /// Behind other frames.
    Queue = "queue",
    /// For a gate to open, or to be open for long enough.
    Gate = "gate",
    /// For a shaper's credit.
    Shaper = "shaper",
    /// Interrupted by express frames.
    Preempted = "preempted",
    /// Listening before it sends, under the simplified profile.
    Sensing = "sensing",
    /// For a shared medium to fall quiet.
    Deferral = "deferral",
    /// For its identifier to be the lowest on a bus.
    Arbitration = "arbitration",
    /// For the token to come round.
    Token = "token",
    /// For its slot, or its phase of a bus's cycle.
    Slot = "slot",
    /// In an attempt that failed without a collision, or waiting in vain for an acknowledgement.
    Retry = "retry",
    /// In an attempt that collided.
    Collision = "collision",
    /// Waiting for a random time before another attempt.
    Backoff = "backoff",
    /// Being put on the wire.
    Transmission = "transmission",
    /// Along cables and through hubs.
    Propagation = "propagation",
    /// In a switch, RedBox or HSR node.
    Latency = "latency",
    /// Behind other frames, for a shared switch fabric.
    FabricQueue = "fabric_queue",
    /// Through a shared switch fabric.
    Fabric = "fabric",
    /// In the receiving node.
    ReceiveDelay = "receive_delay",
    /// From a trigger's lost first copy until the repeat that got through was released.
    Repeat = "repeat",
    /// Between a trigger's arrival and the frame that it causes.
    Reaction = "reaction",
}

/// A counted handle on a frame's latest note. Whoever holds one must pass it on or release it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trail(u32);

impl Trail {
    pub const EMPTY: Trail = Trail(0);
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Noted {
    /// Time spent, and the number of frames that went first.
    Spent(Stage, Time, u32),
    /// More flows for the note before.
    MoreFlows,
    /// Which copy a station kept, or which frame set off the next of a chain, with that frame's shortfall.
    Passed(u16),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Note {
    pub hop: HopId,
    pub what: Noted,
    named: u8,
    flows: [FlowId; FLOWS_PER_NOTE],
}

impl Note {
    const BLANK: Note = Note { hop: HopId(0), what: Noted::MoreFlows, named: 0, flows: [FlowId(0); FLOWS_PER_NOTE] };

    /// Takes as many flows as fit, and gives their number.
    #[inline(always)]
    fn name(&mut self, flows: &mut impl Iterator<Item = FlowId>) -> usize {
        let mut named = 0;
        for (name, flow) in self.flows.iter_mut().zip(flows) {
            (*name, named) = (flow, named + 1);
        }
        self.named = named as u8;
        named
    }

    pub fn flows(&self) -> &[FlowId] {
        &self.flows[..self.named.into()]
    }
}

/// A note's place in its trail. These are kept apart, since most notes are never read.
#[derive(Clone, Copy, Default)]
struct Link {
    /// Also links the free notes.
    previous: Trail,
    holders: u32,
}

/// Notes in a slab. The copies of a frame share the notes from before they parted.
#[derive(Clone)]
pub(crate) struct Trails {
    links: Vec<Link>,
    notes: Vec<Note>,
    free: Trail,
}

impl Trails {
    pub fn new() -> Trails {
        Trails { links: vec![Link::default()], notes: vec![Note::BLANK], free: Trail::EMPTY }
    }

    /// Moves `trail` on to a new note, which names the first [`NAMED_AHEAD`] of `flows`.
    #[inline(always)]
    pub fn add(&mut self, trail: &mut Trail, hop: HopId, what: Noted, flows: impl IntoIterator<Item = FlowId>) {
        let mut flows = flows.into_iter();
        if self.push(trail, hop, what).name(&mut flows) == FLOWS_PER_NOTE {
            self.name_more(trail, hop, flows);
        }
    }

    #[cold]
    fn name_more(&mut self, trail: &mut Trail, hop: HopId, flows: impl Iterator<Item = FlowId>) {
        let flows = &mut flows.peekable();
        for _ in 1..NAMED_AHEAD / FLOWS_PER_NOTE {
            if flows.peek().is_some() {
                self.push(trail, hop, Noted::MoreFlows).name(flows);
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, trail: &mut Trail, hop: HopId, what: Noted) -> &mut Note {
        if self.free == Trail::EMPTY {
            self.grow();
        }
        let (link, note) = (&mut self.links[self.free.0 as usize], &mut self.notes[self.free.0 as usize]);
        (*trail, link.previous, self.free) = (self.free, *trail, link.previous);
        (link.holders, note.hop, note.what) = (1, hop, what);
        note
    }

    #[cold]
    fn grow(&mut self) {
        self.free = Trail(self.notes.len() as u32);
        self.links.push(Link::default());
        self.notes.push(Note::BLANK);
    }

    /// A second handle.
    #[inline(always)]
    pub fn share(&mut self, trail: Trail) -> Trail {
        if trail != Trail::EMPTY {
            self.links[trail.0 as usize].holders += 1;
        }
        trail
    }

    #[inline(always)]
    pub fn release(&mut self, mut trail: Trail) {
        while trail != Trail::EMPTY {
            let link = &mut self.links[trail.0 as usize];
            link.holders -= 1;
            if link.holders > 0 {
                return;
            }
            (trail, link.previous, self.free) = (link.previous, self.free, trail);
        }
    }

    /// The notes of a trail, latest first.
    pub fn read(&self, trail: Trail) -> impl Iterator<Item = &Note> {
        let trails = std::iter::successors(Some(trail), |later| Some(self.links[later.0 as usize].previous));
        trails.take_while(|&trail| trail != Trail::EMPTY).map(|trail| &self.notes[trail.0 as usize])
    }

    /// The most notes that were ever in use at once.
    pub fn capacity(&self) -> usize {
        self.notes.len() - 1
    }
}
