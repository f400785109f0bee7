//! Kernels and plants, on their own and from scenario files.

mod analysis;
mod code;
mod deadlock;
mod loops;
mod plants;
mod radio;
mod refusals;
mod rig;
mod schedules;
mod sharing;
