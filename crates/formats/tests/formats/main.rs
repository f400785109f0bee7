//! Tests of the importers and encoders.

mod samples;
mod scl;
mod scl_samples;
mod wire;
