//! `--only-new`: an overlay may add server blocks for zones that nothing serves yet, and do nothing else.

use std::collections::HashSet;

use coreplan_analysis::Loaded;
use coreplan_analysis::search::probes;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugins::forward::Forward;
use coreplan_coredns::server::{Act, Step};
use coreplan_sources::Error;

use super::blocks::Identity;
use super::line::Mark;
use super::overlay::Overlay;
use super::plan::refuse;

const HELP: &str = "choose another zone, or have its owner take it out first";

/// Refuses unless the overlays are new blocks, which take only queries that `base` left to its catch-all.
pub(super) fn require(base: &Loaded, result: &Loaded, overlays: &[Overlay]) -> Result<(), Error> {
    let release = base.servers.release;
    let old: Vec<Identity> = base
        .servers
        .blocks
        .iter()
        .map(|block| Identity::of_block(block, release))
        .collect();
    for overlay in overlays {
        if let Some(line) = overlay.loose.first() {
            return Err(refuse(
                line,
                "this line would change the root zone's block",
                "put it in a block of its own",
            ));
        }
        for line in &overlay.blocks {
            if line.mark != Mark::Merge || old.contains(&Identity::of_line(line, release)) {
                return Err(refuse(
                    line,
                    format!("the base already serves `{}`", line.words.join(" ")),
                    HELP,
                ));
            }
        }
    }
    let added: HashSet<usize> = result
        .servers
        .blocks
        .iter()
        .filter(|block| !old.contains(&Identity::of_block(block, release)))
        .map(|block| block.index)
        .collect();
    // A DS query goes to the parent zone's block, whatever serves its name.
    let all = probes(&[&base.servers, &result.servers]);
    for probe in all
        .iter()
        .filter(|probe| probe.record_type != RecordType::DS)
    {
        if !probe
            .ask(&result.servers)
            .block
            .is_some_and(|block| added.contains(&block))
        {
            continue;
        }
        let reply = probe.ask(&base.servers);
        if let Some(step) = reply.trace.iter().find(|step| serves(base, step)) {
            let place = step
                .span
                .map_or(String::new(), |span| format!(" at {}", base.location(span)));
            let message = format!(
                "the base already serves {}, with `{}`{place}",
                name::text(&probe.name),
                step.plugin
            );
            return Err(Error::new(message).with_help(HELP).refusal());
        }
    }
    Ok(())
}

/// Whether a step does more for a query than the root zone's `forward .` does for any.
fn serves(base: &Loaded, step: &Step) -> bool {
    let Some(block) = step.block.map(|index| &base.servers.blocks[index]) else {
        return false;
    };
    match step.act {
        Act::Answered | Act::Rewrote | Act::Unknown => true,
        Act::Forwarded => {
            let mut routes = block
                .plugin::<Forward>()
                .into_iter()
                .flat_map(|forward| &forward.routes);
            let is_catch_all = routes.any(|route| {
                route.from == "." && step.span.is_some_and(|span| route.span.contains(span))
            });
            !is_catch_all || block.keys.iter().all(|key| key.zone != ".")
        }
        _ => false,
    }
}
