//! wiretime's scenario files.
//!
//! Text becomes a [`Document`], which can be changed key by key. A document becomes a typed [`Scenario`], and that
//! a [`Plan`]: indices, routes and frame lengths, which simulation and analysis both read. Each step reports a
//! [`Problem`] by its key path, and [`Document::refuse`] turns that into a [`Refusal`] that quotes the source.

#[macro_use]
mod values;
#[macro_use]
pub mod units;

mod assumptions;
pub mod bus;
mod census;
pub mod control;
mod document;
pub mod limits;
pub mod plan;
mod problem;
mod refusal;
mod reimport;
mod repeat;
mod setting;
pub mod tables;
mod unused;
pub mod wording;
mod work;

pub use assumptions::Revision;
pub use document::Document;
pub use plan::Plan;
pub use problem::{KeyPath, Problem, nearest};
pub use refusal::Refusal;
pub use reimport::Reimport;
pub use repeat::is_template;
pub use setting::{Setting, displaces};
pub use tables::Scenario;
pub use values::{Names, matches};
pub use wiretime_devs::Time;
