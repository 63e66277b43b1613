use std::collections::HashSet;
use std::net::IpAddr;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RecordType, ResponseCode, codes, name};
use coreplan_coredns::plugins::file::{Node, Placed, Records, Zone};
use coreplan_coredns::server::{Block, Outcome};

use super::evidence::{MAX_TRIALS, Trial, shown};
use super::zone_file::{is_misplaced, known_zones, lost_dot, target};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "zone-records",
    severity: Severity::Warning,
    summary: "A zone loads, but some of its records cannot work.",
    explanation: "CoreDNS loads zones that other servers refuse. The rule finds a CNAME beside other records, aliases \
        that go round, a CNAME, MX, SRV or NS record whose target is missing from the zone or is an address, a \
        delegation without glue, and records outside the zone or below a delegation. A target counts as missing only if \
        no other plugin or block answers for it. It is a note where ordinary lookups still work: for the zone's own \
        name servers, and for a mail or name server that is an alias.",
    cure: "Correct the record, or add the one that it needs.",
    example: "
example.org {
    file db.example.org
}
--- db.example.org
@    60 SOA   ns admin 1 3600 600 86400 60
www  60 A     10.0.0.6
shop 60 CNAME wwww ; fires
",
    check: Check::IfItStarts(check),
};

/// The types that may stand beside a CNAME.
const SIGNING: [RecordType; 4] = [
    RecordType::RRSIG,
    RecordType::NSEC,
    RecordType::KEY,
    RecordType::SIG,
];
/// A longer chain of aliases is not followed in search of a circle.
const MAX_ALIASES: usize = 16;

/// One zone under examination.
struct Loading<'a> {
    loaded: &'a Loaded,
    block: &'a Block,
    zone: &'a Zone,
    origin: String,
    records: &'a Records,
}

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut zones = Vec::new();
    for (block, zone) in known_zones(loaded) {
        // In a zone that is cut short or misplaced, one cause explains all that is missing.
        let sound = zone
            .records()
            .filter(|records| records.cut_short.is_none() && !is_misplaced(zone, records));
        zones.extend(sound.map(|records| Loading {
            loaded,
            block,
            zone,
            origin: zone.origin.to_lowercase(),
            records,
        }));
    }
    let origins: HashSet<&str> = zones.iter().map(|zone| zone.origin.as_str()).collect();
    let mut problems = Vec::new();
    for zone in &zones {
        problems.extend(zone.without_name_server());
        problems.extend(zone.outside(&origins));
        for (owner, node) in zone
            .records
            .nodes
            .iter()
            .filter(|(owner, _)| name::is_in(owner, &zone.origin))
        {
            problems.extend(
                zone.hidden(owner, node)
                    .or_else(|| zone.beside_alias(owner, node))
                    .or_else(|| zone.circle(owner)),
            );
        }
        let all = zone
            .records
            .nodes
            .values()
            .flat_map(|node| &node.records)
            .chain(&zone.records.name_servers);
        let mut budget = MAX_TRIALS;
        problems.extend(all.filter_map(|placed| zone.bad_target(placed, &mut budget)));
    }
    problems
}

fn has_address(node: &Node) -> bool {
    node.records
        .iter()
        .any(|placed| placed.record.record_type().is_ip_addr())
}

impl Loading<'_> {
    /// The highest delegation at or above `name`, below the zone's own name.
    fn delegation<'n>(&self, name: &'n str) -> Option<(&'n str, &Placed)> {
        let below_apex = name::ancestors(name).take_while(|ancestor| *ancestor != self.origin);
        below_apex
            .filter_map(|ancestor| {
                Some((
                    ancestor,
                    self.records
                        .nodes
                        .get(ancestor)?
                        .of(RecordType::NS)
                        .next()?,
                ))
            })
            .last()
    }

    fn alias_target(&self, name: &str) -> Option<(&Placed, String)> {
        let alias = self.records.nodes.get(name)?.of(RecordType::CNAME).next()?;
        Some((alias, target(&alias.record)?))
    }

    /// Secondary servers refuse a zone that names no server. CoreDNS itself does not mind.
    fn without_name_server(&self) -> Option<Problem> {
        let is_transferred =
            self.block.instance("transfer").is_some() || !self.zone.transfer_to.is_empty();
        if !is_transferred || !self.records.name_servers.is_empty() {
            return None;
        }
        let message = format!(
            "{} has no NS record, so secondary servers such as BIND refuse to load it",
            shown(&self.origin)
        );
        Some(
            Problem::new(self.records.soa.span, message)
                .severity(Severity::Note)
                .help("add `@ IN NS NAME` for each of its servers"),
        )
    }

    /// The first record that lies outside the zone, unless it is glue or the file is loaded for its zone too.
    fn outside(&self, origins: &HashSet<&str>) -> Option<Problem> {
        let nodes = self.records.nodes.iter();
        let mut strays = nodes
            .filter(|(owner, node)| !node.records.is_empty() && !name::is_in(owner, &self.origin))
            .peekable();
        strays.peek()?;
        let all = self
            .records
            .nodes
            .values()
            .flat_map(|node| &node.records)
            .chain(&self.records.name_servers);
        let targets: HashSet<String> = all.filter_map(|placed| target(&placed.record)).collect();
        let unused = strays.filter(|(owner, _)| {
            !targets.contains(*owner) && !name::ancestors(owner).any(|zone| origins.contains(zone))
        });
        let (owner, node) = unused.min_by_key(|(_, node)| node.span)?;
        let message = format!(
            "{} is outside the zone {}, so this record is never served",
            shown(owner),
            shown(&self.origin)
        );
        Some(
            Problem::new(node.span, message)
                .help("correct the name, or move the record to a file of its own zone"),
        )
    }

    /// A record that a delegation hides. Addresses there may be glue.
    fn hidden(&self, owner: &str, node: &Node) -> Option<Problem> {
        let (child, server) = self.delegation(owner)?;
        let belongs = |kind: RecordType| {
            kind.is_ip_addr()
                || SIGNING.contains(&kind)
                || owner == child && [RecordType::NS, RecordType::DS].contains(&kind)
        };
        let placed = node
            .records
            .iter()
            .find(|placed| !belongs(placed.record.record_type()))?;
        let message = format!(
            "this record is never served, because {} is delegated to another server",
            shown(child)
        );
        let problem = Problem::new(placed.span, message).label(server.span, "the delegation");
        Some(problem.help("move the record to that server, or remove the NS record"))
    }

    fn beside_alias(&self, owner: &str, node: &Node) -> Option<Problem> {
        let alias = node.of(RecordType::CNAME).next()?;
        let name = shown(owner);
        if owner == self.origin {
            let message = format!(
                "{name} is the zone's own name, which cannot be an alias: resolvers lose its other records"
            );
            return Some(
                Problem::new(alias.span, message)
                    .help("write the target's A and AAAA records in its place"),
            );
        }
        let is_other = |placed: &&Placed| {
            !SIGNING.contains(&placed.record.record_type())
                && placed.record.data != alias.record.data
        };
        let other = node.records.iter().find(is_other)?;
        let message = match other.record.record_type() {
            RecordType::CNAME => {
                format!("{name} has two CNAME records, and resolvers follow only one of them")
            }
            kind => format!(
                "{name} is an alias, so its {} record is never served",
                codes::type_text(kind)
            ),
        };
        let problem = Problem::new(other.span, message)
            .label(alias.span, "a CNAME allows no other record at its name");
        Some(problem.help("remove one of the two"))
    }

    /// Aliases that lead back to `owner`. The circle is reported at its first name.
    fn circle(&self, owner: &str) -> Option<Problem> {
        let (first, mut next) = self.alias_target(owner)?;
        for _ in 0..MAX_ALIASES {
            if next == owner {
                let message = format!(
                    "the alias {} leads back to itself, so it never gives an address",
                    shown(owner)
                );
                return Some(
                    Problem::new(first.span, message)
                        .help("end the chain at a name that has an address"),
                );
            }
            if next.as_str() < owner {
                return None;
            }
            (_, next) = self.alias_target(&next)?;
        }
        None
    }

    /// Examines the name that a record points to. Each target that has to be asked for takes one from `budget`.
    fn bad_target(&self, placed: &Placed, budget: &mut usize) -> Option<Problem> {
        let kind = placed.record.record_type();
        let target =
            target(&placed.record).filter(|target| kind != RecordType::PTR && target != ".")?;
        let owner = name::key(&placed.record.name);
        let type_name = codes::type_text(kind);
        let written = target
            .strip_suffix(&format!(".{}", self.origin))
            .unwrap_or(shown(&target));
        let node = self.records.nodes.get(&target);
        if written.parse::<IpAddr>().is_ok() && node.is_none() {
            let message = format!(
                "{written} is read as a name, because {type_name} records cannot hold an address"
            );
            return Some(
                Problem::new(placed.span, message)
                    .help("give the address an A record, and write that record's name here"),
            );
        }
        let is_ours = name::is_in(&target, &self.origin) && name::is_in(&owner, &self.origin);
        if !is_ours
            || node.is_some_and(has_address)
            || lost_dot(self.loaded, &self.origin, self.records, placed).is_some()
        {
            return None;
        }
        if let Some((child, _)) = self.delegation(&target) {
            if kind != RecordType::NS || child != owner {
                return None;
            }
            let message = format!(
                "{} lies inside the zone that it serves and has no address here, so resolvers cannot reach it",
                shown(&target)
            );
            return Some(
                Problem::new(placed.span, message)
                    .help(format!("add a glue record: `{target} IN A ADDRESS`")),
            );
        }
        if let Some((alias, _)) = self.alias_target(&target) {
            if kind == RecordType::CNAME {
                return None;
            }
            let message = format!(
                "{} is an alias, which the target of {type_name} records may not be, so some clients refuse it",
                shown(&target)
            );
            let problem = Problem::new(placed.span, message)
                .label(alias.span, "the alias")
                .severity(Severity::Note);
            return Some(problem.help("write the name that the alias leads to"));
        }
        if kind == RecordType::CNAME && (node.is_some() || target == self.origin) {
            return None;
        }
        *budget = budget.checked_sub(1)?;
        self.missing_target(placed, &owner, &target)
    }

    fn missing_target(&self, placed: &Placed, owner: &str, target: &str) -> Option<Problem> {
        let kind = placed.record.record_type();
        let is_lacking = |trial: &Trial| {
            let is_denied = match trial.rcode() {
                Some(ResponseCode::NXDomain) => true,
                Some(ResponseCode::NoError) => kind != RecordType::CNAME,
                _ => false,
            };
            let is_certain =
                trial.reply.outcome == Outcome::Answered && trial.reply.assumptions.is_empty();
            is_denied && is_certain && trial.answers().is_empty()
        };
        let ask =
            |family| Trial::inside(self.loaded, self.block, target, family).filter(is_lacking);
        let trial = ask(RecordType::A)?;
        ask(RecordType::AAAA)?;
        let is_own_server = kind == RecordType::NS && owner == self.origin;
        let effect = match kind {
            RecordType::CNAME => format!("the alias {} leads nowhere", shown(owner)),
            RecordType::MX => "no mail arrives there".into(),
            RecordType::NS if is_own_server => {
                "resolvers that follow this record cannot reach the zone".into()
            }
            RecordType::NS => format!("resolvers cannot reach the zone {}", shown(owner)),
            _ => "clients cannot reach the service".into(),
        };
        let lack = if kind == RecordType::CNAME {
            "does not exist"
        } else {
            "has no address"
        };
        let problem = Problem::new(
            placed.span,
            format!("{} {lack} in this zone, so {effect}", shown(target)),
        )
        .severity(if is_own_server {
            Severity::Note
        } else {
            RULE.severity
        })
        .help(
            "correct the name, or add a record for it; a name in another zone needs its final dot",
        );
        Some(problem.witness(&trial.probe))
    }
}
