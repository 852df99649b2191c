//! What reads reply, on one board, on several boards of a server, and in a cluster.

mod cached;
mod caps;
mod copies;
mod json;
mod options;
mod rows;

use crate::support::Reply;

type Call<'a> = &'a mut dyn FnMut(String) -> Reply;
