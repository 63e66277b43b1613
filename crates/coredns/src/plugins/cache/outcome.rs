//! The kinds into which CoreDNS sorts replies.

use super::{ALIASED_NXDOMAIN_NOT_KEPT, DEAD_ENDS_ARE_DENIALS, SERVFAIL_KEPT};
use crate::Release;
use crate::dns::{DNSClass, Message, RData, RecordType, ResponseCode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyKind {
    /// Also an empty NOERROR with neither SOA nor NS.
    Answer,
    NoName,
    NoData,
    Referral,
    /// SERVFAIL or NOTIMP.
    ServerError,
    Transfer,
    Other,
}

fn has_authority(reply: &Message, record_type: RecordType) -> bool {
    reply
        .authorities
        .iter()
        .any(|record| record.record_type() == record_type)
}

impl ReplyKind {
    pub fn of(reply: &Message, release: Release) -> Self {
        let has_answer = !reply.answers.is_empty();
        let has_soa = has_authority(reply, RecordType::SOA);
        let is_denial = if release.has(&ALIASED_NXDOMAIN_NOT_KEPT) {
            !has_answer
        } else {
            has_soa
        };
        match (
            reply.queries.first().map(|question| question.query_type),
            reply.metadata.response_code,
        ) {
            (Some(RecordType::AXFR | RecordType::IXFR), _) => Self::Transfer,
            (_, ResponseCode::NoError) if !has_answer && has_soa => Self::NoData,
            (_, ResponseCode::NoError) if !has_answer && has_authority(reply, RecordType::NS) => {
                Self::Referral
            }
            (_, ResponseCode::NoError) => Self::Answer,
            (_, ResponseCode::NXDomain) if is_denial => Self::NoName,
            (_, ResponseCode::ServFail | ResponseCode::NotImp) if release.has(&SERVFAIL_KEPT) => {
                Self::ServerError
            }
            _ => Self::Other,
        }
    }

    pub(super) fn in_cache(reply: &Message, release: Release) -> Self {
        match Self::of(reply, release) {
            Self::Answer
                if has_authority(reply, RecordType::SOA) && is_dead_end(reply, release) =>
            {
                Self::NoData
            }
            kind => kind,
        }
    }

    /// Whether it belongs in the table of denials.
    pub(super) fn is_denial(self) -> bool {
        matches!(self, Self::NoName | Self::NoData | Self::ServerError)
    }

    pub(super) fn is_kept(self, reply: &Message, release: Release) -> bool {
        match self {
            _ if reply.metadata.truncation => false,
            Self::Answer => !is_dead_end(reply, release),
            Self::NoName => has_authority(reply, RecordType::SOA),
            Self::NoData | Self::Referral | Self::ServerError => true,
            Self::Transfer | Self::Other => false,
        }
    }
}

/// Whether the reply holds the records that were asked for.
pub(super) fn answers_question(reply: &Message, release: Release) -> bool {
    reply.metadata.response_code == ResponseCode::NoError
        && !reply.answers.is_empty()
        && !is_dead_end(reply, release)
}

/// Whether there are answers, but no one chain of aliases leads from the question to a record of its type.
fn is_dead_end(reply: &Message, release: Release) -> bool {
    if !release.has(&DEAD_ENDS_ARE_DENIALS) {
        return false;
    }
    let Some(question) = reply.queries.first() else {
        return false;
    };
    let wanted = question.query_type;
    let class = question.query_class;
    let mut name = &question.name;
    // A chain that takes more steps than there are records is a loop.
    for _ in &reply.answers {
        let owned = reply.answers.iter().filter(|record| {
            record.name == *name && [record.dns_class, DNSClass::ANY].contains(&class)
        });
        let mut targets = owned.clone().filter_map(|record| {
            if let RData::CNAME(to) = &record.data {
                Some(&to.0)
            } else {
                None
            }
        });
        match targets.next() {
            _ if wanted == RecordType::ANY => return owned.count() == 0,
            None => return owned.clone().all(|record| record.record_type() != wanted),
            Some(target) if targets.any(|other| other != target) => return true,
            Some(_) if wanted == RecordType::CNAME => return false,
            Some(target) => name = target,
        }
    }
    !reply.answers.is_empty()
}
