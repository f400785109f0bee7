//! The kernel's promises, and the examples against their published or calculated results.

#[path = "../../examples/client_server.rs"]
pub mod client_server;
#[path = "../../examples/devstone.rs"]
pub mod devstone;
#[path = "../../examples/monorail.rs"]
pub mod monorail;
#[path = "../../examples/phold.rs"]
pub mod phold;
#[path = "../../examples/ping_pong.rs"]
pub mod ping_pong;
#[path = "../../examples/vending_machine.rs"]
pub mod vending_machine;

mod ahead;
mod errors;
mod examples;
mod numbers;
mod ordering;
mod pacing;
mod probe;
mod storm;
