//! A Corefile that another program writes from its own settings.

use std::sync::Arc;

use coreplan_syntax::Edit;

use crate::document::Node;
use crate::text::{Builder, Codec, Located, Lowered};

/// Collects the text, and remembers which setting each word came from, so that findings point at the settings.
#[derive(Default)]
pub(super) struct Generated(Builder);

impl Generated {
    /// Adds text that the program always writes.
    pub fn fixed(&mut self, text: &str) -> &mut Self {
        self.0.glue(text);
        self
    }

    /// Adds text that the program writes because of the setting `cause`.
    pub fn because(&mut self, cause: &Node, text: &str) -> &mut Self {
        self.0.stand_for(text, &cause.source, cause.range.clone());
        self
    }

    /// Adds the value of a setting, if it is a string or a number.
    pub fn value(&mut self, value: &Node) -> &mut Self {
        if let Some(text) = value.located() {
            self.copy(&text, 0..text.content().len());
        }
        self
    }

    /// Adds each of the `values`, with `before` in front of it.
    pub fn each(&mut self, before: &str, values: &[Node]) -> &mut Self {
        for value in values {
            self.fixed(before).value(value);
        }
        self
    }

    pub fn copy(&mut self, text: &Located, range: std::ops::Range<usize>) -> &mut Self {
        self.0.copy(text, range);
        self
    }

    pub fn finish(self) -> Located {
        self.0.finish(Arc::new(ReadOnly))
    }
}

/// An edit to the Corefile says too little about which setting should change.
struct ReadOnly;

impl Codec for ReadOnly {
    fn lower(&self, _: &Located, _: &[Edit]) -> Result<Lowered, String> {
        Err("this Corefile is generated from other settings, which coreplan does not edit".into())
    }
}
