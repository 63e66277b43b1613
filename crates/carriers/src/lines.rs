//! Compares two lists of lines.

use similar::DiffOp;
use similar::algorithms::{Capture, Compact, Replace, myers};

/// The runs that are kept, removed, added or replaced.
///
/// It names one algorithm and one type, since `similar`'s shortcuts compile all of its algorithms for each caller.
pub fn differences(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut runs = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut runs, old, 0..old.len(), new, 0..new.len());
    runs.into_inner().into_inner().into_ops()
}
