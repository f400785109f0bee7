//! Speed, power and the battery.

use wiretime_devs::Time;
use wiretime_scenario::plan::Outages;

use super::Kernel;

#[derive(Clone, Copy, Debug)]
pub(super) struct Supply {
    watts: f64,
    capacity: f64,
    /// Joules drawn up to `since`.
    used: f64,
    since: Time,
    pub empty_at: Time,
}

impl Default for Supply {
    fn default() -> Supply {
        Supply { watts: 0.0, capacity: f64::INFINITY, used: 0.0, since: Time::ZERO, empty_at: Time::NEVER }
    }
}

impl Kernel {
    /// From now on a segment of length C takes `C / speed`.
    pub fn set_speed(&mut self, speed: f64) {
        if !(speed.is_finite() && speed > 0.0) {
            return self.fail(format!("a processor's speed must be above zero, not {speed}"));
        }
        for thread in &mut self.threads {
            thread.job.remaining = at_speed(thread.job.remaining, speed / self.speed);
        }
        self.speed = speed;
    }

    /// From now on the processor draws this power, busy or not.
    pub fn set_power(&mut self, watts: f64) {
        self.change_supply(|supply| supply.watts = watts);
    }

    /// Puts the processor on a full battery. It executes nothing while that is empty.
    pub fn set_battery(&mut self, joules: f64) {
        self.change_supply(|supply| (supply.capacity, supply.used) = (joules, 0.0));
    }

    /// Takes energy from the battery for something else; a negative amount recharges it.
    pub fn drain_battery(&mut self, joules: f64) {
        self.change_supply(|supply| supply.used = (supply.used + joules).min(supply.capacity).max(0.0));
    }

    /// The joules drawn up to `now`.
    pub fn energy(&self, now: Time) -> f64 {
        let Supply { watts, capacity, used, since, .. } = self.supply;
        (used + watts * (now - since).as_secs_f64()).min(capacity).max(0.0)
    }

    fn change_supply(&mut self, change: impl FnOnce(&mut Supply)) {
        (self.supply.used, self.supply.since) = (self.energy(self.now), self.now);
        change(&mut self.supply);
        let left = self.supply.capacity - self.supply.used;
        self.supply.empty_at = match self.supply.watts {
            watts if watts > 0.0 => self.now.saturating_add(Time::from_secs_f64(left / watts)),
            watts if watts == 0.0 && left <= 0.0 => self.now,
            _ => Time::NEVER,
        };
    }

    /// The processor executes nothing at these times. Jobs still arrive, and afterwards it goes on where it was.
    pub fn set_outages(&mut self, outages: Outages) {
        self.outages = outages;
    }

    pub(super) fn next_halt_or_resumption(&self) -> Time {
        let edges = self.outages.0.iter().flat_map(|window| [window.from, window.until]);
        edges.chain([self.supply.empty_at]).filter(|&edge| edge > self.now).min().unwrap_or(Time::NEVER)
    }

    pub(super) fn halted(&self) -> bool {
        self.now >= self.supply.empty_at || self.outages.at(self.now)
    }
}

pub(super) fn at_speed(work: Time, speed: f64) -> Time {
    if speed == 1.0 { work } else { Time::ps((work.as_ps() as f64 / speed).round() as u64) }
}
