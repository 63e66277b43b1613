//! Joins what was found on each of the platforms that a `coredns-custom` could be meant for.

use std::collections::HashMap;

use coreplan_sources::Platform;

use crate::examine::Examined;
use crate::finding::{Finding, Severity};

/// A finding, with the positions of the platforms that have it.
struct Shared {
    finding: Finding,
    platforms: Vec<usize>,
}

/// Gives each finding once. One that holds on only some of the platforms names them, and is less grave.
pub fn across_platforms(each: Vec<Examined>, platforms: &[Platform]) -> Examined {
    let mut whole = Examined::default();
    let mut all: Vec<Shared> = Vec::new();
    let mut positions = HashMap::new();
    for (platform, examined) in each.into_iter().enumerate() {
        whole.ignores.extend(examined.ignores);
        whole.secrets.extend(examined.secrets);
        for finding in examined.findings {
            let key = (finding.rule, finding.location.to_string());
            let position = *positions.entry(key).or_insert(all.len());
            let Some(shared) = all.get_mut(position) else {
                all.push(Shared {
                    finding,
                    platforms: vec![platform],
                });
                continue;
            };
            shared.finding.severity = shared.finding.severity.min(finding.severity);
            if !shared.platforms.contains(&platform) {
                shared.platforms.push(platform);
            }
        }
    }
    let qualified = all
        .into_iter()
        .filter_map(|shared| qualify(shared, platforms));
    whole.findings.extend(qualified);
    whole
}

/// Where the input points to some of the platforms, those decide how grave a finding is. Otherwise it is a note.
fn qualify(shared: Shared, platforms: &[Platform]) -> Option<Finding> {
    let mut finding = shared.finding;
    if shared.platforms.len() == platforms.len() {
        return Some(finding);
    }
    let affected: Vec<&Platform> = shared.platforms.iter().map(|at| &platforms[*at]).collect();
    let likely = platforms
        .iter()
        .filter(|platform| !platform.is_guess)
        .count();
    let likely_affected = affected
        .iter()
        .filter(|platform| !platform.is_guess)
        .count();
    let is_fatal = finding.severity == Severity::Error;
    if likely > 0 && likely_affected == 0 && !is_fatal {
        return None;
    }
    finding.severity = if likely_affected > 0 && (is_fatal || likely_affected == likely) {
        finding.severity.min(Severity::Warning)
    } else {
        Severity::Note
    };
    let names: Vec<String> = affected.iter().map(ToString::to_string).collect();
    finding.message = format!("on {}: {}", names.join(", "), finding.message);
    finding
        .notes
        .push("pass --platform to say where this ConfigMap is used".into());
    finding.fix = None;
    Some(finding)
}
