//! Tests of the importers and encoders.

mod capture;
mod dbc;
mod samples;
mod scl;
mod scl_samples;
mod wire;
