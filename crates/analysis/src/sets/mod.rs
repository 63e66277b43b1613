//! Sets of names, as deterministic automata.
//!
//! A [`Partition`] reads a name from its end to its start, and sorts it into a class. Reading backwards suits DNS, since
//! the last labels rule most tests out at once. A set is a partition with two classes, and class 0 always means "no
//! match". `partition` builds the simple ones, `product` combines several, `pattern` follows regular expressions and
//! their captures, `rename` pulls a partition back through a rewrite, and `example` picks names from the classes.
//!
//! The names are those that need no escape and have no brace. A name is never refused for its length here, so callers
//! check the examples that they get.

mod example;
mod extent;
mod partition;
mod pattern;
mod product;
mod rename;
mod symbols;

pub use example::Style;
pub use extent::Extents;
pub use partition::{Budget, Class, NO_MATCH, Partition, TooLarge};
pub use rename::{Agreement, agreement, fixed_ends};
