//! Ethernet: full-duplex ports, switches, and half-duplex collision domains.

mod credit;
mod mac;
mod ports;
mod preemption;
mod queues;
mod segment;
mod signals;
mod switch;
mod transmitter;
mod uplink;
mod wire;

pub(crate) use ports::Ports;
pub use segment::Segment;
pub use switch::Switch;
pub(crate) use switch::is_plain_switch;
pub(crate) use uplink::Uplinks;
