//! A query, as the client sends it and as it travels down the chain.

use hickory_proto::op::{self, MessageType, OpCode};

use crate::dns::{DNSClass, Edns, Message, Name, RecordType, ResponseCode, name};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    #[default]
    Udp,
    Tcp,
}

/// Plugins change it in place, as they do in CoreDNS: those ahead of them see the change once they return.
#[derive(Clone, Debug)]
pub struct Request {
    question: op::Query,
    /// The question's name in lower case, which is what plugins match on.
    name: String,
    pub metadata: op::Metadata,
    pub edns: Option<Edns>,
}

impl Request {
    /// Asks as dig does: class IN, recursion desired, EDNS with 1232 bytes.
    pub fn new(name: Name, record_type: RecordType) -> Self {
        let mut metadata = op::Metadata::new(0, MessageType::Query, OpCode::Query);
        metadata.recursion_desired = true;
        let mut edns = Edns::new();
        edns.set_max_payload(1232);
        Self {
            name: name::key(&name),
            question: op::Query::query(name, record_type),
            metadata,
            edns: Some(edns),
        }
    }

    pub fn question(&self) -> &op::Query {
        &self.question
    }

    /// Lower-case, with a final dot.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// In the letter case that it was asked in.
    pub fn qname(&self) -> &Name {
        &self.question.name
    }

    pub fn record_type(&self) -> RecordType {
        self.question.query_type
    }

    pub fn class(&self) -> DNSClass {
        self.question.query_class
    }

    pub fn set_question(&mut self, question: op::Query) {
        self.name = name::key(&question.name);
        self.question = question;
    }

    pub fn set_name(&mut self, name: Name) {
        self.name = name::key(&name);
        self.question.name = name;
    }

    pub fn set_record_type(&mut self, record_type: RecordType) {
        self.question.query_type = record_type;
    }

    pub fn set_class(&mut self, class: DNSClass) {
        self.question.query_class = class;
    }

    pub fn dnssec_ok(&self) -> bool {
        self.edns
            .as_ref()
            .is_some_and(|edns| edns.flags().dnssec_ok)
    }

    /// The largest reply that the client takes.
    pub fn size(&self, protocol: Protocol) -> u16 {
        match protocol {
            Protocol::Udp => self
                .edns
                .as_ref()
                .map_or(512, |edns| edns.max_payload().max(512)),
            Protocol::Tcp => u16::MAX,
        }
    }

    /// Whether the reply is to this very name and type.
    pub fn is_answered_by(&self, reply: &Message) -> bool {
        reply.queries.first().is_some_and(|question| {
            question.name == self.question.name && question.query_type == self.question.query_type
        })
    }

    /// The query's length in bytes.
    pub fn length(&self) -> usize {
        let mut message = op::Message::new(0, MessageType::Query, OpCode::Query);
        message.queries.push(self.question.clone());
        message.edns = self.edns.clone();
        message.to_vec().map_or(0, |bytes| bytes.len())
    }

    /// An empty NOERROR reply to the question as it now stands.
    pub fn reply(&self) -> Message {
        let mut reply = Message::response(self.metadata.id);
        reply.metadata.recursion_desired = self.metadata.recursion_desired;
        reply.metadata.checking_disabled = self.metadata.checking_disabled;
        reply.queries = vec![self.question.clone()];
        reply
    }

    pub fn reply_with(&self, rcode: ResponseCode) -> Message {
        let mut reply = self.reply();
        reply.metadata.response_code = rcode;
        reply
    }

    pub fn authoritative_reply(&self) -> Message {
        let mut reply = self.reply();
        reply.metadata.authoritative = true;
        reply
    }
}
