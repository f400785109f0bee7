//! Tests of the importers and encoders.

mod assumptions;
mod capture;
mod compare;
mod dbc;
mod samples;
mod scl;
mod scl_samples;
mod traffic;
mod wire;
