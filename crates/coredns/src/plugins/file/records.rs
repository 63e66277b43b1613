//! The records of one zone, by owner.

use std::collections::{BTreeMap, BTreeSet};

use coreplan_syntax::{Diagnostic, Span};

use super::answers::{ESCAPES_RESOLVED, SRV_KEEPS_CASE};
use crate::Release;
use crate::dns::{RData, Record, RecordType, name, rdata, record};
use crate::mapping::{Mapping, Match};
use crate::plugin::{Branch, Entry, Matcher, Resumption, digest};

#[derive(Clone, Debug)]
pub struct Placed {
    pub record: Record,
    /// Its lines in the zone file.
    pub span: Span,
}

/// A name with no records exists only because of the names under it.
#[derive(Debug, Default)]
pub struct Node {
    pub records: Vec<Placed>,
    /// Its first record, or the first one under it.
    pub span: Span,
}

impl Node {
    pub fn of(&self, kind: RecordType) -> impl Iterator<Item = &Placed> {
        self.records
            .iter()
            .filter(move |placed| placed.record.record_type() == kind)
    }
}

#[derive(Debug)]
pub struct Records {
    /// The last SOA in the file, whatever its owner.
    pub soa: Placed,
    /// The NS records at the apex.
    pub name_servers: Vec<Placed>,
    /// All other records, those outside the zone too.
    pub nodes: BTreeMap<String, Node>,
    /// The syntax error at which an old release stops reading, in silence.
    pub cut_short: Option<Diagnostic>,
    pub is_signed: bool,
    /// The owner and target of each DNAME.
    redirects: Vec<(String, String)>,
}

impl Records {
    pub(super) fn new(soa: Placed) -> Self {
        let (name_servers, nodes, redirects) = Default::default();
        Self {
            soa,
            name_servers,
            nodes,
            cut_short: None,
            is_signed: false,
            redirects,
        }
    }

    /// CoreDNS files a record under its owner's `spelling`, which a query's own spelling must equal.
    pub(super) fn insert(
        &mut self,
        mut placed: Placed,
        spelling: &str,
        origin: &str,
        release: Release,
    ) {
        let kind = placed.record.record_type();
        let is_verbatim = kind == RecordType::SRV && release.has(&SRV_KEEPS_CASE);
        let is_resolved = !is_verbatim && spelling.contains('\\') && release.has(&ESCAPES_RESOLVED);
        let owner = if is_resolved {
            name::key(&placed.record.name)
        } else {
            spelling.to_ascii_lowercase()
        };
        if !is_verbatim {
            lower(&mut placed.record);
        }
        let covered = record::covered_type(&placed.record.data);
        self.is_signed |= covered.is_some();
        match (kind, covered) {
            (RecordType::SOA, _) => return self.soa = placed,
            (RecordType::NS, _) if owner == origin => return self.name_servers.push(placed),
            (_, Some(RecordType::SOA)) => return,
            (_, Some(RecordType::NS)) if owner == origin => return,
            _ => {}
        }
        self.redirects.extend(
            record::dname_target(&placed.record.data).map(|to| (owner.clone(), name::key(&to))),
        );
        for ancestor in name::ancestors(&owner).skip(1) {
            if self.nodes.contains_key(ancestor) {
                break;
            }
            self.nodes.insert(
                ancestor.into(),
                Node {
                    records: Vec::new(),
                    span: placed.span,
                },
            );
        }
        let node = self.nodes.entry(owner).or_default();
        if node.records.is_empty() {
            node.span = placed.span;
            node.records.reserve_exact(1);
        }
        node.records.push(placed);
    }

    pub(super) fn matchers(&self, origin: &str, found: &mut dyn FnMut(Matcher, Span)) {
        let mut kinds = BTreeSet::from([RecordType::SOA, RecordType::NS]);
        for kind in kinds.iter() {
            found(Matcher::Type(*kind), self.soa.span);
        }
        found(Matcher::Name(origin.into()), self.soa.span);
        for (owner, node) in self
            .nodes
            .iter()
            .filter(|(owner, _)| name::is_in(owner, origin))
        {
            let parent = name::parent(owner).unwrap_or(owner);
            if owner.starts_with("*.") {
                found(Matcher::Zone(parent.into()), node.span);
            }
            let is_delegated = node.of(RecordType::NS).next().is_some();
            let hides_wildcard = self.nodes.contains_key(&name::join("*", parent));
            if is_delegated || hides_wildcard || node.of(RecordType::DNAME).next().is_some() {
                found(Matcher::Zone(owner.clone()), node.span);
            }
            let written = node
                .records
                .iter()
                .map(|placed| placed.record.record_type());
            for kind in written
                .chain(is_delegated.then_some(RecordType::DS))
                .filter(|kind| kinds.insert(*kind))
            {
                found(Matcher::Type(kind), node.span);
            }
        }
    }

    pub(super) fn entries(&self, origin: &str, directive: Span, found: &mut dyn FnMut(Entry)) {
        for (owner, node) in self
            .nodes
            .iter()
            .filter(|(owner, _)| name::is_in(owner, origin))
        {
            let mut shape = Vec::new();
            let mut content = Vec::new();
            for Placed { record, .. } in &node.records {
                let data = record::data_text(&record.data);
                let kind = record.record_type();
                // Any data but an address can lead to other names, or fill a reply.
                let telling = if kind.is_ip_addr() { "" } else { &data };
                shape.push(digest((kind, record.ttl.seconds(), telling)));
                content.push(digest((kind, record.ttl.seconds(), data)));
            }
            found(Entry {
                name: owner,
                directive,
                shape: digest(shape),
                content: digest(content),
            });
        }
    }

    /// A branch for each DNAME, which sends the names below its owner through the server again.
    pub(super) fn redirections(&self) -> impl Iterator<Item = Branch> {
        self.redirects.iter().map(|(owner, target)| {
            let from = Match::Suffix(name::join("", owner));
            let mapping = Mapping::implied(from, name::join("", target), self.nodes[owner].span);
            Branch::implied(mapping, Resumption::Server)
        })
    }

    /// Whether a CNAME record leads to a name in `zone`, or a DNAME may.
    pub(super) fn may_lead_to(&self, zone: &str) -> bool {
        let mut records = self.nodes.values().flat_map(|node| &node.records);
        !self.redirects.is_empty()
            || records.any(|placed| match &placed.record.data {
                RData::CNAME(target) => name::is_in(&name::key(target), zone),
                _ => false,
            })
    }

    /// The names that a DNAME turns into `name`.
    pub(super) fn preimages(&self, name: &str) -> impl Iterator<Item = String> {
        self.redirects
            .iter()
            .filter_map(move |(owner, target)| redirect(name, target, owner))
    }
}

/// `name` with `to` in place of `from`, if it lies strictly below `from`.
pub(super) fn redirect(name: &str, from: &str, to: &str) -> Option<String> {
    let kept = name
        .len()
        .checked_sub(if from == "." { 1 } else { from.len() + 1 })?;
    (name != from && name::is_in(name, from)).then(|| name::join(&name[..kept], to))
}

fn lower(record: &mut Record) {
    record.name = record.name.to_lowercase();
    match &mut record.data {
        RData::NS(rdata::NS(target)) | RData::CNAME(rdata::CNAME(target)) => {
            *target = target.to_lowercase()
        }
        RData::MX(mx) => mx.exchange = mx.exchange.to_lowercase(),
        RData::SRV(srv) => srv.target = srv.target.to_lowercase(),
        RData::SOA(soa) => {
            (soa.mname, soa.rname) = (soa.mname.to_lowercase(), soa.rname.to_lowercase())
        }
        _ => {}
    }
}
