//! The rules, one file each. A rule's cases are in `crates/coreplan/tests/rules/<name>.txt`.

mod evidence;
mod reading;

// The modules are declared outside the macro below, since rustfmt does not look into macros.
mod aaaa_nxdomain;
mod bad_import;
mod bind_capability;
mod bind_split;
mod block_structure;
mod budget_blocks_drain;
mod cache_outlives_ttl;
mod cluster_domain_unserved;
mod duplicate_zone;
mod file_not_mounted;
mod folded_yaml;
mod forward_hostname;
mod forward_loop;
mod forward_shadowed;
mod hashed_custom;
mod hosts_entry_skipped;
mod hosts_other_types;
mod hosts_wildcard;
mod invalid_file;
mod lameduck;
mod misspelt_reverse_zone;
mod mixed_upstreams;
mod needs_pods_verified;
mod no_disruption_budget;
mod no_last_resort;
mod no_reload;
mod no_server_block;
mod no_spreading;
mod node_local_bypass;
mod noendpoints_panic;
mod not_a_zone;
mod not_in_release;
mod obsolete_option;
mod odd_zone_name;
mod once_only;
mod order_hazard;
mod overlay_not_imported;
mod overwritten_by_platform;
mod pinned_replicas;
mod placeholder_not_expanded;
mod plugin_arguments;
mod probe_without_plugin;
mod rbac;
mod repeat_ignored;
mod reverse_zone_claimed;
mod reverse_zone_diverted;
mod rewrite_literal;
mod rewrite_no_answer;
mod rewrite_target_unserved;
mod rewrite_unanchored;
mod rewrite_unreachable;
mod search_path_capture;
mod server_key;
mod service_port;
mod shadowed_backend;
mod single_point;
mod stranded_by_block;
mod tls_option_unused;
mod unchecked;
mod unused_ignore;
mod upper_case_zone;
mod variable_loop;
mod view_order;
mod wildcard_query;
mod written_order;
mod zone_file;
mod zone_outside_block;

use coreplan_analysis::Loaded;
use coreplan_syntax::Code;

use crate::problem::Problem;
use crate::rule::{Check, Rule};

impl Rule {
    pub fn problems(&self, loaded: &Loaded) -> Vec<Problem> {
        let diagnostics = loaded
            .servers
            .diagnostics
            .iter()
            .filter(|diagnostic| reporter(diagnostic.code).name == self.name);
        let diagnostics = diagnostics.map(|diagnostic| reading::refusal(loaded, diagnostic));
        let remarks = loaded
            .configuration
            .remarks
            .iter()
            .filter(|remark| reporter(remark.code).name == self.name)
            .map(Problem::from);
        let found = match self.check {
            Check::Always(check) => check(loaded),
            Check::IfItStarts(check) if loaded.may_start() => check(loaded),
            Check::IfItStarts(_) | Check::Nothing => Vec::new(),
        };
        diagnostics.chain(remarks).chain(found).collect()
    }
}

/// The rule under which diagnostics of this kind are reported.
pub fn reporter(code: Code) -> &'static Rule {
    match code {
        Code::ZoneFile => &zone_file::RULE,
        Code::BadImport => &bad_import::RULE,
        Code::BlockStructure => &block_structure::RULE,
        Code::DuplicateZone => &duplicate_zone::RULE,
        Code::FileNotMounted => &file_not_mounted::RULE,
        Code::ForwardHostname => &forward_hostname::RULE,
        Code::ForwardLoop => &forward_loop::RULE,
        Code::InvalidFile => &invalid_file::RULE,
        Code::NotInRelease => &not_in_release::RULE,
        Code::OnceOnly => &once_only::RULE,
        Code::PluginArguments => &plugin_arguments::RULE,
        Code::ServerKey => &server_key::RULE,
        Code::TooLarge => &unchecked::RULE,
        Code::Unchecked => &unchecked::RULE,
        Code::VariableLoop => &variable_loop::RULE,
        Code::ViewOrder => &view_order::RULE,
    }
}

pub fn find(name: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.name == name)
}

macro_rules! rules {
    ($($module:ident,)*) => {
        pub const ALL: &[&Rule] = &[$(&$module::RULE),*];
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
