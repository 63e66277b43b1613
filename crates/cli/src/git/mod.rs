//! What coreplan asks of git: the files of the merge base, and the trailers since then.

mod commit;
mod history;
pub mod run;
mod tree;

pub use commit::Commit;
