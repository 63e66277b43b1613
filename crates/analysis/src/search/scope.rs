//! What a thorough search is for.

use coreplan_coredns::dns::name;
use coreplan_coredns::plugin::Matcher;

/// The names that a thorough search covers, and what must hold of its classes. Zones are lower-case, with a final dot.
#[derive(Clone, Debug)]
pub struct Scope {
    pub purpose: Purpose,
    pub zones: Vec<String>,
    /// The zones that are left out.
    pub except: Vec<String>,
    /// Each class lies either wholly in such a zone, or wholly outside it.
    pub borders: Vec<String>,
    /// Likewise, either all names of a class pass such a test, or none does.
    pub patterns: Vec<Matcher>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The configurations are versions of one another.
    Comparison,
    /// Each configuration may send queries on to the next, and the examples are the shortest names.
    Proof {
        /// Whether entries with different addresses must be told apart.
        minds_records: bool,
    },
}

impl Scope {
    /// Every name.
    pub fn new(purpose: Purpose) -> Self {
        Self {
            purpose,
            zones: vec![".".into()],
            except: Vec::new(),
            borders: Vec::new(),
            patterns: Vec::new(),
        }
    }

    pub fn holds(&self, name: &str) -> bool {
        let is_in = |zones: &[String]| zones.iter().any(|zone| name::is_in(name, zone));
        is_in(&self.zones) && !is_in(&self.except)
    }

    /// Whether it may hold some name of `zone`.
    pub fn meets(&self, zone: &str) -> bool {
        self.zones
            .iter()
            .any(|own| name::is_in(own, zone) || name::is_in(zone, own))
    }

    /// Every zone that it names.
    pub(super) fn mentions(&self) -> impl Iterator<Item = &str> {
        self.zones
            .iter()
            .chain(&self.except)
            .chain(&self.borders)
            .map(String::as_str)
    }
}
