//! The limits on one run of a template.

use super::{MAX_NESTING, Result, unmodelled};

/// Counts the work of a run, and stops it at its limits.
#[derive(Debug)]
pub struct Meter {
    steps_left: usize,
    longest_text: usize,
    depth: usize,
}

impl Meter {
    /// `longest_text` limits the output and every string, in bytes.
    pub fn new(steps: usize, longest_text: usize) -> Self {
        Self {
            steps_left: steps,
            longest_text,
            depth: 0,
        }
    }

    /// Counts a step, and more for one that handles much text.
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.steps_left = self.steps_left.saturating_sub(1 + bytes / 64);
        self.allow(bytes)
    }

    /// Counts several steps at once.
    pub fn work(&mut self, steps: usize) -> Result<()> {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.allow(0)
    }

    /// Fails if a text of this length is too long, or if the run is over for another reason.
    pub fn allow(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.longest_text || self.depth > MAX_NESTING {
            self.steps_left = 0;
        }
        if self.is_spent() {
            return unmodelled("a template that runs so long, so deep or to so much text");
        }
        Ok(())
    }

    /// How many controls and calls are open.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Whether a limit was reached. Nothing runs after that.
    pub fn is_spent(&self) -> bool {
        self.steps_left == 0
    }

    /// Counts a level of nesting, until [`Self::ascend`].
    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        self.allow(0)
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}
