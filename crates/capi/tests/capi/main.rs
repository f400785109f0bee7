//! The C functions, called as C calls them.

mod calls;
mod header;
