//! The sizes past which a scenario is refused.

use crate::Time;

/// Bytes in a scenario file.
pub const FILE_BYTES: u64 = 64 << 20;
/// Keys in a scenario file. They are counted before it is parsed, which takes about a kilobyte for each.
pub const KEYS: usize = 800_000;
/// Any time in a scenario, its duration included.
pub const TIME: Time = Time::secs(30 * 24 * 3600);
/// The delay of one cable, switch, hub or node.
pub const DELAY: Time = Time::secs(100);
/// Nodes, switches and media together.
pub const DEVICES: usize = 200_000;
/// Stations that share a hub or coax cable, as in IEEE 802.3.
pub const STATIONS_PER_SEGMENT: usize = 1024;
/// Flows.
pub const FLOWS: usize = 200_000;
/// Links crossed on the way to receivers, summed over flows.
pub const HOPS: usize = 3_000_000;
/// Frames released in one run.
pub const RELEASES: f64 = 4e9;
/// Frames of one flow that may be released within its jitter, or in one instant.
pub const RELEASES_AT_ONCE: f64 = 1e5;
/// Bytes in one queue.
pub const BUFFER_BYTES: u64 = 1 << 30;
/// The slowest Ethernet link, in bit/s.
pub const LEAST_ETHERNET_RATE: u64 = 1000;
/// Names in `[count]` and `[let]` together.
pub const NAMED_VALUES: usize = 1000;
/// Keys and list items that a scenario with `[count]` is written out to.
pub const REPEATED_VALUES: usize = KEYS;
