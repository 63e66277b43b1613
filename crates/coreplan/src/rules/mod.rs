//! The rules, one file each. A rule's cases are in `tests/rules/<name>.txt`.

#[cfg(test)]
mod cases;
mod evidence;
mod reading;
#[cfg(test)]
mod stock;

use crate::check::{Problem, Severity};
use crate::loaded::Loaded;

pub(crate) struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// One line.
    pub summary: &'static str,
    /// What goes wrong, and when the rule stays silent.
    pub explanation: &'static str,
    pub cure: &'static str,
    /// Files on which it fires, in the format of the rule's cases. A test runs it.
    pub example: &'static str,
    pub check: Check,
}

/// What a rule looks for, besides what the loader and the carriers report under its name.
pub(crate) enum Check {
    Nothing,
    /// Runs even if the Corefile has errors.
    Always(fn(&Loaded) -> Vec<Problem>),
    /// Runs unless the Corefile is known not to load, since part of it is missing then.
    IfItStarts(fn(&Loaded) -> Vec<Problem>),
}

impl Rule {
    pub fn problems(&self, loaded: &Loaded) -> Vec<Problem> {
        let diagnostics = loaded.servers.diagnostics.iter().filter(|it| it.rule == self.name);
        let diagnostics = diagnostics.map(|it| reading::refusal(loaded, it));
        let remarks = loaded.configuration.remarks.iter().filter(|it| it.rule == self.name).map(Problem::from);
        let found = match self.check {
            Check::Always(check) => check(loaded),
            Check::IfItStarts(check) if loaded.may_start() => check(loaded),
            Check::IfItStarts(_) | Check::Nothing => Vec::new(),
        };
        diagnostics.chain(remarks).chain(found).collect()
    }
}

pub(crate) fn find(name: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.name == name)
}

macro_rules! rules {
    ($($module:ident,)*) => {
        $(mod $module;)*
        pub(crate) const ALL: &[&Rule] = &[$(&$module::RULE),*];
    };
}

rules! {
    aaaa_nxdomain,
    bad_import,
    bind_capability,
    bind_split,
    block_structure,
    budget_blocks_drain,
    cache_outlives_ttl,
    cluster_domain_unserved,
    duplicate_zone,
    file_not_mounted,
    folded_yaml,
    forward_hostname,
    forward_loop,
    forward_shadowed,
    hashed_custom,
    hosts_entry_skipped,
    hosts_other_types,
    hosts_wildcard,
    invalid_file,
    lameduck,
    misspelt_reverse_zone,
    mixed_upstreams,
    needs_pods_verified,
    no_disruption_budget,
    no_last_resort,
    no_reload,
    no_server_block,
    no_spreading,
    node_local_bypass,
    noendpoints_panic,
    not_a_zone,
    not_in_release,
    obsolete_option,
    odd_zone_name,
    once_only,
    order_hazard,
    overlay_not_imported,
    overwritten_by_platform,
    pinned_replicas,
    placeholder_not_expanded,
    plugin_arguments,
    probe_without_plugin,
    rbac,
    repeat_ignored,
    reverse_zone_claimed,
    reverse_zone_diverted,
    rewrite_literal,
    rewrite_no_answer,
    rewrite_target_unserved,
    rewrite_unanchored,
    rewrite_unreachable,
    search_path_capture,
    server_key,
    service_port,
    shadowed_backend,
    single_point,
    stranded_by_block,
    tls_option_unused,
    unchecked,
    unused_ignore,
    upper_case_zone,
    variable_loop,
    view_order,
    wildcard_query,
    written_order,
    zone_file,
    zone_outside_block,
}
