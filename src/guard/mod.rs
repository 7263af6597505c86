//! The agent's side: the hook, the sandbox, and the checkers for its code. None of it knows the database.

pub mod checkers;
pub mod claude_code;
pub mod hook;
pub mod sandbox;
