//! The data and the requests that both sides get. Nothing here talks to a server.

pub mod data;
pub mod fields;
mod requests;
mod side;
mod size;
mod template;
pub mod work;

pub use requests::Requests;
pub use side::Side;
pub use size::Size;
pub use template::{Pick, Template};
