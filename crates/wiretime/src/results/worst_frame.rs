//! Where the time of a row's slowest frame went.

use serde::Serialize;
use wiretime_net::{Explained, World, Worst};

use super::seconds;
use crate::Time;

/// The slowest frame of a row.
#[derive(Clone, Debug, Serialize)]
pub struct WorstFrame {
    /// When it, or the first frame of its chain, was released.
    #[serde(rename = "released_s", serialize_with = "seconds")]
    pub released: Time,
    /// Its number in the flow.
    pub seq: u64,
    /// The run that it was in, from 0.
    pub replication: u64,
    /// In order. They add up to its delay exactly.
    pub stages: Vec<StageResult>,
}

/// One part of a frame's delay.
#[derive(Clone, Debug, Serialize)]
pub struct StageResult {
    /// The device.
    pub at: String,
    /// Where the port leads, if the stage is at a port.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub towards: Option<String>,
    /// What the time went on.
    pub stage: &'static str,
    /// How long.
    #[serde(rename = "duration_s", serialize_with = "seconds")]
    pub duration: Time,
    /// The flows that it waited behind, each once. Only the last 32 frames ahead are known.
    pub behind: Vec<String>,
    /// How many frames it waited behind.
    #[serde(skip_serializing_if = "is_zero")]
    pub frames_ahead: u32,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

pub(super) fn worst_frame(world: &World, worst: &Worst, replication: u64) -> WorstFrame {
    let plan = &world.plan;
    let stage = |Explained { at, port, stage, duration, ahead, behind }| {
        let first_mentions = behind.iter().enumerate().filter(|(position, flow)| !behind[..*position].contains(flow));
        StageResult {
            at: plan[at].name.clone(),
            towards: port.map(|port| plan[plan.beyond(port)].name.clone()),
            stage: stage.word(),
            duration,
            behind: first_mentions.map(|(_, &flow)| plan[flow].name.clone()).collect(),
            frames_ahead: ahead,
        }
    };
    let stages = wiretime_net::explain(world, worst).into_iter().map(stage).collect();
    WorstFrame { released: worst.frame.released, seq: worst.seq, replication, stages }
}
