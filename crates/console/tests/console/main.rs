//! The console, driven as a user would drive it, on the kernel's example models.

#[path = "../../../devs/examples/client_server.rs"]
pub mod client_server;
#[path = "../../../devs/examples/monorail.rs"]
pub mod monorail;
#[path = "../../examples/shop.rs"]
pub mod shop;

mod commands;
mod hosts;
mod live;
mod time_travel;
