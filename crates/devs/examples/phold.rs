//! PHOLD, the usual benchmark of event queues: each message that arrives causes one more, a random time later.
//! It shows delayed sends, reminders and a shared world. With no remote messages and no lookahead it is the Hold model.

use wiretime_devs::{Atomic, Bag, Context, Coupled, Error, Input, Output, Random, Schedule, Simulation, Time};

/// Each model has this many neighbours, drawn at random. Coupling all to all would take the square of their number.
pub const NEIGHBOURS: usize = 4;

/// The random choices, which all models share.
#[derive(Clone)]
pub struct Dice {
    random: Random,
    remote: f64,
    lookahead: Time,
}

impl Dice {
    /// Every message stays at home, and takes an exponential time with mean 1 ms.
    pub fn hold() -> Dice {
        Dice { random: Random::new(1, 0, "phold"), remote: 0.0, lookahead: Time::ZERO }
    }

    /// A quarter of the messages go to a neighbour. Each takes 0.1 ms, plus an exponential time with mean 0.9 ms.
    pub fn phold() -> Dice {
        Dice { remote: 0.25, lookahead: Time::us(100), ..Dice::hold() }
    }

    /// The neighbours of one of `models` models.
    pub fn neighbours(&mut self, models: usize) -> [usize; NEIGHBOURS] {
        [(); NEIGHBOURS].map(|()| self.random.below(models as u64) as usize)
    }

    /// The delay of the next message, and which neighbour it goes to, if any.
    #[inline]
    pub fn throw(&mut self) -> (Time, Option<usize>) {
        let delay = self.lookahead + self.random.exponential_time(Time::ms(1) - self.lookahead);
        let remote = self.remote > 0.0 && self.random.chance(self.remote);
        (delay, remote.then(|| self.random.below(NEIGHBOURS as u64) as usize))
    }
}

#[derive(Clone)]
struct Process;

const IN: Input<u64> = Input::new(0, "in");
const OUT: Output<u64> = Output::new(0, "out");

fn pass_on(cx: &mut Context<u64, Dice>, hops: u64) {
    match cx.world.throw() {
        (delay, Some(neighbour)) => cx.send(OUT.nth(neighbour), delay, hops),
        (delay, None) => cx.remind(delay, IN, hops),
    }
}

impl Atomic<u64, Dice> for Process {
    fn init(&mut self, cx: &mut Context<u64, Dice>) {
        pass_on(cx, 0);
    }

    fn external(&mut self, cx: &mut Context<u64, Dice>, bag: Bag<u64>) -> Schedule {
        for hops in bag.on(IN) {
            pass_on(cx, hops + 1);
        }
        Schedule::Keep
    }
}

/// This many models, and as many messages in flight. A message counts its hops.
pub fn build(models: usize, mut dice: Dice) -> Result<Simulation<u64, Dice>, Error> {
    let mut root = Coupled::new("phold");
    let processes: Vec<_> = (0..models).map(|n| root.add(n.to_string(), Process)).collect();
    for process in &processes {
        for (n, neighbour) in dice.neighbours(models).into_iter().enumerate() {
            root.connect(process.output(OUT.nth(n)), processes[neighbour].input(IN));
        }
    }
    Simulation::new(root, dice)
}

/// Runs 1,000 models for 0.1 s.
pub fn main() -> Result<(), Error> {
    let mut simulation = build(1000, Dice::phold())?;
    simulation.run_until(Time::ms(100))?;
    println!("{} events have run, and {} are pending", simulation.events(), simulation.pending().count());
    Ok(())
}
