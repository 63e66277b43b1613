//! What a search could not cover.

use coreplan_coredns::Servers;
use coreplan_coredns::plugin::Matcher;
use coreplan_syntax::Span;

/// A reason why the names of a class may not all be treated alike.
#[derive(Clone, Debug)]
pub struct Doubt {
    /// The index of its configuration.
    pub side: usize,
    pub block: usize,
    /// Whether the names that it is about may go on to other blocks.
    pub reaches_further: bool,
    /// The tests that it is about. There is at least one.
    pub spans: Vec<Span>,
    pub text: String,
}

impl Doubt {
    /// One for each test of `servers` that is no test of a name, a type or a client's network.
    pub fn of_opaque_tests(side: usize, servers: &Servers) -> Vec<Self> {
        let mut doubts = Vec::new();
        for block in &servers.blocks {
            for instance in &block.plugins {
                instance.plugin.matchers(servers, &mut |matcher, span| {
                    if let Matcher::Opaque(what) = matcher {
                        doubts.push(Self {
                            side,
                            block: block.index,
                            // A block's view also decides which queries are left for other blocks.
                            reaches_further: instance.plugin.is_gate(),
                            spans: vec![span],
                            text: format!("the search cannot cover {what}"),
                        });
                    }
                });
            }
        }
        doubts
    }
}
