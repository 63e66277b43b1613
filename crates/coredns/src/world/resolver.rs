//! An upstream: a recursive resolver that knows exactly one set of records.

use std::collections::HashMap;

use crate::dns::{Message, RData, Record, RecordType, Request, ResponseCode, name};

const LONGEST_ALIAS_CHAIN: usize = 16;

#[derive(Debug, Default, PartialEq)]
pub struct Resolver {
    /// Holds every ancestor of an owner too, since those names exist.
    names: HashMap<String, Vec<Record>>,
}

impl Resolver {
    pub fn new(records: Vec<Record>) -> Self {
        let mut names: HashMap<String, Vec<Record>> = HashMap::new();
        for record in records {
            let owner = name::key(&record.name);
            for ancestor in name::ancestors(&owner).skip(1) {
                if !names.contains_key(ancestor) {
                    names.insert(ancestor.into(), Vec::new());
                }
            }
            names.entry(owner).or_default().push(record);
        }
        Self { names }
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.names.values().flatten()
    }

    fn find(&self, owner: &str, kind: RecordType) -> impl Iterator<Item = &Record> {
        self.names
            .get(owner)
            .into_iter()
            .flatten()
            .filter(move |record| record.record_type() == kind)
    }

    pub fn answer(&self, request: &Request) -> Message {
        let mut reply = request.reply();
        reply.metadata.recursion_available = true;
        reply.edns = request.edns.clone();
        let mut owner = request.name().to_string();
        for _ in 0..LONGEST_ALIAS_CHAIN {
            let before = reply.answers.len();
            reply
                .answers
                .extend(self.find(&owner, request.record_type()).cloned());
            if reply.answers.len() > before {
                return reply;
            }
            let Some(
                alias @ Record {
                    data: RData::CNAME(target),
                    ..
                },
            ) = self.find(&owner, RecordType::CNAME).next()
            else {
                if !self.names.contains_key(&owner) {
                    reply.metadata.response_code = ResponseCode::NXDomain;
                }
                let soa = name::ancestors(&owner)
                    .find_map(|zone| self.find(zone, RecordType::SOA).next());
                reply.authorities.extend(soa.cloned());
                return reply;
            };
            reply.answers.push(alias.clone());
            owner = name::key(target);
        }
        reply.answers.clear();
        reply.metadata.response_code = ResponseCode::ServFail;
        reply
    }
}
