//! Finds what CoreDNS asks for as it starts, and was not supplied.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard};

use coreplan_coredns::{World, load};
use coreplan_syntax::{Entry, Host, Lookup, Supply};

use super::Configuration;
use crate::container::Container;

impl Configuration {
    /// The files and variables that CoreDNS asks for as it starts, and that were not supplied.
    pub fn unsupplied(&self) -> BTreeSet<Supply> {
        let recorder = Arc::new(Recorder {
            container: self.container.clone(),
            unsupplied: Mutex::default(),
        });
        let world = World {
            host: recorder.clone(),
            ..self.world.clone()
        };
        load(
            &self.corefile,
            self.text().text(),
            self.release.release,
            &world,
        );
        std::mem::take(&mut recorder.unsupplied())
    }
}

/// A container that notes each question to which its answer is "unknown".
struct Recorder {
    container: Container,
    unsupplied: Mutex<BTreeSet<Supply>>,
}

impl Recorder {
    fn unsupplied(&self) -> MutexGuard<'_, BTreeSet<Supply>> {
        self.unsupplied
            .lock()
            .expect("nothing panics while it holds the lock")
    }

    fn note<T>(&self, lookup: Lookup<T>) -> Lookup<T> {
        if let Lookup::Unknown(need) = &lookup {
            self.unsupplied().extend(need.supply().cloned());
        }
        lookup
    }
}

impl Host for Recorder {
    fn read(&self, path: &str) -> Lookup<Entry> {
        self.note(self.container.read(path))
    }

    fn glob(&self, pattern: &str) -> Lookup<Vec<String>> {
        self.note(self.container.glob(pattern))
    }

    fn env(&self, name: &str) -> Lookup<String> {
        self.note(self.container.env(name))
    }

    fn working_directory(&self) -> &str {
        self.container.working_directory()
    }
}
