//! Asks the queries of a log again, of the configuration in the files.
//!
//! That shows where real traffic goes and which lines it never uses. Where a simulated response code is not the logged
//! one, the server that wrote the log runs something other than these files.

mod codes;
mod destinations;
mod report;
mod search_misses;
mod text;
mod usage;

use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::hosts::Hosts;
use coreplan_coredns::server::Block;
use coreplan_sources::{Error, Located};

use crate::project::Project;
use crate::query::Route;
use crate::traffic::{Logging, Traffic};
use codes::Codes;
use destinations::Destinations;
use search_misses::SearchMisses;
use usage::Usage;

pub use report::{
    Destination, Disagreement, Ending, LoggedBlock, Replay, Unchecked, UncheckedReason, UnusedRule,
};

const SYSTEM_HOSTS: &str = "/etc/hosts";

impl Project {
    /// What the configuration does with the queries of `traffic`. It is refused if CoreDNS would not start.
    ///
    /// The configuration is the one that [`query`](Self::query) would ask. Each query meets a cold cache.
    pub fn replay(&self, traffic: &Traffic) -> Result<Replay, Error> {
        let route = Route::through(self)?;
        let with_hosts = with_stock_hosts(route.cluster);
        let loaded = with_hosts.as_ref().unwrap_or(route.cluster);
        loaded.require_start("CoreDNS would not start")?;
        let logging = Logging::new(loaded);
        let mut codes = Codes::new(loaded);
        let mut destinations = Destinations::new(loaded);
        let mut misses = SearchMisses::new(traffic, &route.domain());
        let mut usage = Usage::new(loaded);
        for batch in traffic.batches(&[&logging]) {
            let arrivals = logging.arrivals(batch);
            for arrival in &arrivals {
                usage.add(&arrival.reply);
            }
            for part in batch.by_code() {
                let arrival = codes.judge(part, &arrivals);
                destinations.add(part, &arrival.reply);
                misses.add(part, &arrival.reply);
            }
        }
        let (unused_blocks, unlogged_blocks) = usage.blocks(&logging);
        Ok(Replay {
            configuration: loaded.configuration.name.clone(),
            coredns: loaded.servers.release.to_string(),
            log: traffic.totals(),
            destinations: destinations.finish(),
            search_misses: misses.finish(),
            unused_blocks,
            unused_rules: usage.unused_rules(&logging),
            unlogged_blocks,
            agreeing: codes.agreeing,
            disagreements: codes.disagreements(),
            unchecked: codes.unchecked(),
            assumptions: assumptions(self, loaded, &logging),
        })
    }
}

/// The configuration with an ordinary `/etc/hosts`, if that was not supplied and `hosts` reads it only by default.
///
/// Any name could be in a file that was not supplied, so no failure of such a `hosts` could be told from drift. But
/// whoever lists entries in the Corefile itself hardly keeps more in the container's own file.
fn with_stock_hosts(loaded: &Loaded) -> Option<Loaded> {
    let reads_it = |block: &&Block| {
        let stanzas = block
            .instance("hosts")
            .into_iter()
            .flat_map(|hosts| &hosts.stanzas);
        stanzas
            .flat_map(|stanza| &stanza.files)
            .any(|file| file.path == SYSTEM_HOSTS)
    };
    let readers = loaded.servers.blocks.iter().filter(reads_it);
    let readers: Vec<&Hosts> = readers.filter_map(Block::plugin).collect();
    let has_entries =
        !readers.is_empty() && readers.iter().all(|hosts| !hosts.inline.entries.is_empty());
    if !has_entries || !loaded.configuration.container.is_silent_on(SYSTEM_HOSTS) {
        return None;
    }
    let stock = Located::preset(
        SYSTEM_HOSTS,
        "127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n",
    );
    let mut configuration = loaded
        .configuration
        .with_files([(SYSTEM_HOSTS.into(), stock)]);
    let assumption = format!("{SYSTEM_HOSTS} lists only localhost (--mount {SYSTEM_HOSTS}=FILE)");
    configuration.assumptions.push(assumption);
    Some(Loaded::new(configuration))
}

fn assumptions(project: &Project, loaded: &Loaded, logging: &Logging) -> Vec<String> {
    let mut assumptions = loaded.assumptions();
    if project.found.configurations.len() > 1 {
        let name = &loaded.configuration.name;
        assumptions.push(format!(
            "the log is that of the cluster's own DNS, {name} (--select NAME)"
        ));
    }
    if logging.is_off() {
        assumptions.push(
            "every server block had `log` while the log was written, though none has it here"
                .into(),
        );
    }
    assumptions
}
