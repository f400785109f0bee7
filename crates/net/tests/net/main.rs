//! The network models, each against theory, a standard or an independent program.

mod buses;
