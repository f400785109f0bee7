//! Buses and radio channels.

use schemars::JsonSchema;
use serde::Deserialize;

/// A bus or radio channel.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bus {
    /// How the nodes share it.
    pub protocol: String,
    /// Its nodes, numbered in this order.
    pub nodes: Vec<String>,
}
