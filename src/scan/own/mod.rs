//! What only one firm knows: its own patterns, its block-lists, and its registered secrets.

mod block_list;
mod patterns;
mod registry;

pub use self::block_list::{BLOCK_LISTED, BlockList, EMBARGOED};
pub use self::patterns::Patterns;
pub use self::registry::{Fingerprinter, REGISTERED, Registry, SHORTEST, WINDOW};
