//! The rules, one file each.
//!
//! A new rule is a file here, its `mod` line and its row in `rules!` below, and a file of cases in
//! `crates/coreplan/tests/rules/<name>.txt`.

mod evidence;
mod reading;

mod aaaa_nxdomain;
mod autopath_dead_end;
mod bad_import;
mod bind_capability;
mod bind_split;
mod block_structure;
mod budget_blocks_drain;
mod cache_outlives_ttl;
mod cluster_domain_unserved;
mod cluster_names_leak;
mod dns_blocked;
mod duplicate_zone;
mod failover_floods;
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
mod mishandled_by_release;
mod misspelt_reverse_zone;
mod mixed_upstreams;
mod needs_pods_verified;
mod next_not_fallback;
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
mod open_resolver;
mod order_hazard;
mod overlay_not_imported;
mod overwritten_by_platform;
mod pinned_replicas;
mod placeholder_not_expanded;
mod plugin_arguments;
mod pods_failing;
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
mod tls_mismatch;
mod tls_option_unused;
mod transfer_to_anyone;
mod unchecked;
mod unused_ignore;
mod upper_case_zone;
mod upstream_never_down;
mod variable_loop;
mod view_order;
mod wildcard_query;
mod written_order;
mod zone_file;
mod zone_outside_block;
mod zone_records;

use std::fmt;

use coreplan_analysis::Loaded;
use coreplan_syntax::Code;
use serde::{Serialize, Serializer};

use crate::problem::Problem;
use crate::rule::{Check, Rule};

macro_rules! rules {
    ($($id:ident => $module:ident,)*) => {
        /// Identifies a rule. It is printed and serialised as the rule's name, such as `forward-loop`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum RuleId {
            $(
                #[doc = concat!("The rule of `", stringify!($module), ".rs`, which `coreplan explain` describes.")]
                $id,
            )*
        }

        impl RuleId {
            /// Every rule, in the order of their names.
            pub const ALL: &[Self] = &[$(Self::$id),*];
        }

        /// Every rule, in the order of [`RuleId`].
        pub const ALL: &[&Rule] = &[$(&$module::RULE),*];
    };
}

rules! {
    AaaaNxdomain => aaaa_nxdomain,
    AutopathDeadEnd => autopath_dead_end,
    BadImport => bad_import,
    BindCapability => bind_capability,
    BindSplit => bind_split,
    BlockStructure => block_structure,
    BudgetBlocksDrain => budget_blocks_drain,
    CacheOutlivesTtl => cache_outlives_ttl,
    ClusterDomainUnserved => cluster_domain_unserved,
    ClusterNamesLeak => cluster_names_leak,
    DnsBlocked => dns_blocked,
    DuplicateZone => duplicate_zone,
    FailoverFloods => failover_floods,
    FileNotMounted => file_not_mounted,
    FoldedYaml => folded_yaml,
    ForwardHostname => forward_hostname,
    ForwardLoop => forward_loop,
    ForwardShadowed => forward_shadowed,
    HashedCustom => hashed_custom,
    HostsEntrySkipped => hosts_entry_skipped,
    HostsOtherTypes => hosts_other_types,
    HostsWildcard => hosts_wildcard,
    InvalidFile => invalid_file,
    Lameduck => lameduck,
    MishandledByRelease => mishandled_by_release,
    MisspeltReverseZone => misspelt_reverse_zone,
    MixedUpstreams => mixed_upstreams,
    NeedsPodsVerified => needs_pods_verified,
    NextNotFallback => next_not_fallback,
    NoDisruptionBudget => no_disruption_budget,
    NoLastResort => no_last_resort,
    NoReload => no_reload,
    NoServerBlock => no_server_block,
    NoSpreading => no_spreading,
    NodeLocalBypass => node_local_bypass,
    NoendpointsPanic => noendpoints_panic,
    NotAZone => not_a_zone,
    NotInRelease => not_in_release,
    ObsoleteOption => obsolete_option,
    OddZoneName => odd_zone_name,
    OnceOnly => once_only,
    OpenResolver => open_resolver,
    OrderHazard => order_hazard,
    OverlayNotImported => overlay_not_imported,
    OverwrittenByPlatform => overwritten_by_platform,
    PinnedReplicas => pinned_replicas,
    PlaceholderNotExpanded => placeholder_not_expanded,
    PluginArguments => plugin_arguments,
    PodsFailing => pods_failing,
    ProbeWithoutPlugin => probe_without_plugin,
    Rbac => rbac,
    RepeatIgnored => repeat_ignored,
    ReverseZoneClaimed => reverse_zone_claimed,
    ReverseZoneDiverted => reverse_zone_diverted,
    RewriteLiteral => rewrite_literal,
    RewriteNoAnswer => rewrite_no_answer,
    RewriteTargetUnserved => rewrite_target_unserved,
    RewriteUnanchored => rewrite_unanchored,
    RewriteUnreachable => rewrite_unreachable,
    SearchPathCapture => search_path_capture,
    ServerKey => server_key,
    ServicePort => service_port,
    ShadowedBackend => shadowed_backend,
    SinglePoint => single_point,
    StrandedByBlock => stranded_by_block,
    TlsMismatch => tls_mismatch,
    TlsOptionUnused => tls_option_unused,
    TransferToAnyone => transfer_to_anyone,
    Unchecked => unchecked,
    UnusedIgnore => unused_ignore,
    UpperCaseZone => upper_case_zone,
    UpstreamNeverDown => upstream_never_down,
    VariableLoop => variable_loop,
    ViewOrder => view_order,
    WildcardQuery => wildcard_query,
    WrittenOrder => written_order,
    ZoneFile => zone_file,
    ZoneOutsideBlock => zone_outside_block,
    ZoneRecords => zone_records,
}

impl RuleId {
    /// The rule with this name, as users write it in settings and comments.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|id| id.name() == name)
    }

    /// The name that reports show, such as `forward-loop`.
    pub fn name(self) -> &'static str {
        self.rule().name
    }

    #[doc(hidden)]
    pub fn rule(self) -> &'static Rule {
        ALL[self as usize]
    }

    /// The rule under which the loader's diagnostics of this kind are reported.
    pub(crate) fn reporting(code: Code) -> Self {
        match code {
            Code::BadImport => Self::BadImport,
            Code::BlockStructure => Self::BlockStructure,
            Code::DuplicateZone => Self::DuplicateZone,
            Code::FileNotMounted => Self::FileNotMounted,
            Code::ForwardHostname => Self::ForwardHostname,
            Code::ForwardLoop => Self::ForwardLoop,
            Code::InvalidFile => Self::InvalidFile,
            Code::NotInRelease => Self::NotInRelease,
            Code::OnceOnly => Self::OnceOnly,
            Code::PluginArguments => Self::PluginArguments,
            Code::ServerKey => Self::ServerKey,
            Code::VariableLoop => Self::VariableLoop,
            Code::ViewOrder => Self::ViewOrder,
            Code::ZoneFile => Self::ZoneFile,
            Code::TooLarge | Code::Unchecked => Self::Unchecked,
        }
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

impl PartialEq<&str> for RuleId {
    fn eq(&self, name: &&str) -> bool {
        self.name() == *name
    }
}

impl Serialize for RuleId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Rule {
    /// What the loader and the carriers found under this rule, and then what its own check finds.
    pub fn problems(&self, loaded: &Loaded) -> Vec<Problem> {
        let is_own = |code: Code| RuleId::reporting(code) == self.name;
        let mut problems = Vec::new();
        for diagnostic in &loaded.servers.diagnostics {
            if is_own(diagnostic.code) {
                problems.push(reading::refusal(loaded, diagnostic));
            }
        }
        for diagnostic in loaded.configuration.reported() {
            if is_own(diagnostic.code) {
                problems.push(Problem::from(diagnostic));
            }
        }
        match self.check {
            Check::Always(check) => problems.extend(check(loaded)),
            Check::IfItStarts(check) if loaded.may_start() => problems.extend(check(loaded)),
            Check::IfItStarts(_) | Check::Nothing => {}
        }
        problems
    }
}

/// The rule with this name.
pub fn find(name: &str) -> Option<&'static Rule> {
    RuleId::from_name(name).map(RuleId::rule)
}
