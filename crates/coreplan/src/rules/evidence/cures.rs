//! Fixes that several rules offer.

use coreplan_syntax::Edit;

use super::claims::Claim;
use crate::Safety;
use crate::check::Problem;
use crate::loaded::Loaded;

/// Lets `claim` pass on what it does not know in `zones`, or anywhere if there are none.
pub fn fall_through(problem: Problem, loaded: &Loaded, claim: &Claim, zones: &[&str], safety: Safety) -> Problem {
    let Some(stanza) = claim.stanza() else { return problem };
    if claim.instance.spec.option("fallthrough", loaded.servers.release).is_none() {
        let (plugin, release) = (claim.plugin(), loaded.servers.release);
        return problem.help(format!("give `{plugin}` narrower zones: it has no `fallthrough` in {release}"));
    }
    let words: String = zones.iter().map(|zone| format!(" {}", super::shown(zone))).collect();
    match stanza.option("fallthrough").map(|option| (option.name.span, option.span())) {
        Some((word, line)) if zones.is_empty() => {
            let edit = Edit::delete(word.range().end..line.range().end);
            problem.fix("take the zones off `fallthrough`", safety, line.source, [edit])
        }
        Some((_, line)) => {
            let edit = Edit::insert(line.range().end, &words);
            problem.fix(format!("add `{}` to `fallthrough`", words.trim()), safety, line.source, [edit])
        }
        None => {
            let line = format!("fallthrough{words}");
            let edits = loaded.node(stanza.head()).map(|(tree, node)| tree.append_inside(node, &line));
            problem.fix(format!("add `{line}`"), safety, stanza.head().source, edits.unwrap_or_default())
        }
    }
}
