//! Finds the listener and the block for a query, on its first entry and on each re-entry.

use std::cell::RefCell;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use coreplan_syntax::Need;

use super::changes::{EMPTY_BLOCKS_REFUSE, LOOKUPS_COPY_QUERY, LOOKUPS_KEEP_EDNS};
use super::exchange::{Journal, SERVER};
use super::{
    Act, Bind, Block, Context, Exchange, Halt, Key, Listener, Next, Outcome, Protocol, Query,
    Reason, Reply, Request, Servers,
};
use crate::dns::{DNSClass, Message, Name, RecordType, ResponseCode, name, record, wire};

/// Far above any chain that ends: CoreDNS's own limits on aliases are about ten.
const DEEPEST_REENTRY: usize = 48;
const MAX_ENTRIES: usize = 4_096;

impl Servers {
    pub fn ask(&self, query: &Query) -> Reply {
        self.exchange(query, false)
    }

    /// Like [`Self::ask`], but observers such as `loop` see the query too.
    pub(crate) fn ask_observed(&self, query: &Query) -> Reply {
        self.exchange(query, true)
    }

    /// CoreDNS serves a Corefile of its own in place of one with no server block. Its lines are in no source.
    fn ask_default(&self, query: &Query) -> Reply {
        let mut reply = self.ask(query);
        for step in reply.trace.iter_mut() {
            (step.span, step.block) = (None, None);
        }
        if let Some(entry) = reply
            .trace
            .first_mut()
            .filter(|step| query.explain && step.act == Act::Entered)
        {
            entry.text = "the Corefile has no server block, so CoreDNS serves its default, `.:53 { whoami }`".into();
        }
        Reply {
            block: None,
            ..reply
        }
    }

    fn exchange(&self, query: &Query, is_observed: bool) -> Reply {
        if let Some(default) = &self.default {
            return default.ask_default(query);
        }
        let Some(listener) = self.listener_for(query) else {
            return Reply::missing(match self.gaps.first() {
                Some(gap) => Reason::Needs(gap.need.clone()),
                None => Reason::NoListener {
                    port: query.port.unwrap_or(53),
                },
            });
        };
        let journal = RefCell::new(Journal::default());
        let address = query
            .address
            .or(self.world.address)
            .or(listener.bind.as_ref().and_then(|bind| bind.address));
        let mut exchange = Exchange {
            servers: self,
            release: self.release,
            listener,
            block: None,
            client: query.client,
            local: SocketAddr::new(
                address.unwrap_or(Ipv4Addr::UNSPECIFIED.into()),
                listener.port,
            ),
            protocol: query.protocol,
            from_search: query.from_search,
            context: Context::default(),
            explain: query.explain,
            is_observed,
            plugin: SERVER,
            depth: 0,
            journal: &journal,
        };
        for gap in &self.gaps {
            exchange.assume(format_args!(
                "{} holds no server block for this name",
                gap.need.what()
            ));
        }
        let served = exchange.serve(&mut query.request.clone());
        let served = served.map(|reply| exchange.pack(reply));
        let journal = journal.take();
        let outcome = if journal.has_stand_in {
            Outcome::Forwarded
        } else {
            Outcome::Answered
        };
        let reply = match served {
            Ok(None) => Reply::missing(Reason::NothingSent),
            Ok(message) => Reply {
                message,
                ..Reply::new(outcome)
            },
            Err(Halt::Unknown(need)) => Reply::missing(Reason::Needs(need)),
            Err(Halt::Endless) => Reply::missing(Reason::Loop),
            Err(Halt::Panic) => Reply::missing(Reason::Panic),
        };
        let entry = journal.trace.iter().find(|step| step.act == Act::Entered);
        Reply {
            block: entry.and_then(|step| step.block),
            hops: journal.hops,
            trace: journal.trace,
            assumptions: journal.assumptions,
            kept_for: journal.kept_for,
            ..reply
        }
    }
}

impl<'a> Exchange<'a> {
    /// Asks the same listener another question as the same client, as CoreDNS does to chase a name.
    pub fn lookup(
        &mut self,
        request: &Request,
        name: Name,
        kind: RecordType,
    ) -> Result<Option<Message>, Halt> {
        let mut inner = Request::new(name, kind);
        if self.has(&LOOKUPS_COPY_QUERY) {
            (inner.metadata, inner.edns) = (request.metadata, request.edns.clone());
        } else if !self.has(&LOOKUPS_KEEP_EDNS) {
            inner.edns = None;
        } else if let Some(edns) = &mut inner.edns {
            edns.set_max_payload(request.size(self.protocol))
                .set_dnssec_ok(request.dnssec_ok());
        }
        let asker = Self {
            from_search: false,
            ..*self
        };
        asker.reenter(&mut inner)
    }

    /// Sends `request` over the network to one of this process's own listeners, at `address`.
    pub fn send_to(
        &mut self,
        listener: &'a Listener,
        address: IpAddr,
        protocol: Protocol,
        request: &Request,
    ) -> Result<Option<Message>, Halt> {
        let arrival = Self {
            listener,
            client: address,
            local: SocketAddr::new(address, listener.port),
            protocol,
            context: Context::default(),
            ..*self
        };
        let reply = arrival.reenter(&mut request.clone())?;
        Ok(self.pack(reply))
    }

    /// A reply that cannot be put on the wire is lost.
    fn pack(&self, reply: Option<Message>) -> Option<Message> {
        let Some(record) = reply
            .as_ref()?
            .all_sections()
            .find(|record| record::is_unsendable(record))
        else {
            return reply;
        };
        self.step(
            Act::Failed,
            None,
            format_args!(
                "a record of {} is malformed, so no reply is sent",
                record.name
            ),
        );
        None
    }

    fn reenter(&self, request: &mut Request) -> Result<Option<Message>, Halt> {
        if self.depth >= DEEPEST_REENTRY || self.journal.borrow().entries >= MAX_ENTRIES {
            self.step(
                Act::Failed,
                None,
                "the query keeps coming back, without end",
            );
            return Err(Halt::Endless);
        }
        self.journal.borrow_mut().entries += 1;
        let mut inner = Self {
            plugin: SERVER,
            block: None,
            depth: self.depth + 1,
            ..*self
        };
        inner.serve(request)
    }

    fn serve(&mut self, request: &mut Request) -> Result<Option<Message>, Halt> {
        let mut reply = match self.serve_block(request) {
            Err(Halt::Panic) if self.listener.recovers => {
                Some(request.reply_with(ResponseCode::ServFail))
            }
            other => other?,
        };
        if let Some(reply) = &mut reply {
            reply.edns = reply.edns.take().or_else(|| request.edns.clone());
            wire::truncate(reply, request.size(self.protocol).into());
        }
        Ok(reply)
    }

    fn serve_block(&mut self, request: &mut Request) -> Result<Option<Message>, Halt> {
        if let Some(bind) = self.contested(request) {
            let what = format!(
                "whether the kernel picks the socket of `bind {}` or another on its port",
                bind.text
            );
            return Err(self.unknown(bind.span, &Need::remote(what)));
        }
        let refusal = if request.class() == DNSClass::IN || self.listener.takes_any_class {
            match self.choose_block(request)? {
                Some(block) => return self.enter(block, request),
                None => "no server block takes this name",
            }
        } else {
            "only class IN is served here"
        };
        self.step(Act::Failed, None, format_args!("{refusal}, so REFUSED"));
        Ok(Some(request.reply_with(ResponseCode::Refused)))
    }

    /// The `bind` that makes it a matter of chance which block gets a client's query.
    fn contested(&self, request: &Request) -> Option<&'a Bind> {
        let blocks = |listener: &'a Listener| {
            name::ancestors(request.name()).find_map(|zone| listener.zones.get(zone))
        };
        let mut twins = self
            .servers
            .twins(self.listener)
            .filter(|_| self.depth == 0);
        twins
            .find(|twin| blocks(twin) != blocks(self.listener))?
            .bind
            .as_ref()
            .or(self.listener.bind.as_ref())
    }

    fn enter(&mut self, block: &'a Block, request: &mut Request) -> Result<Option<Message>, Halt> {
        self.block = Some(block);
        let title = if self.explain {
            block.title()
        } else {
            String::new()
        };
        self.step(
            Act::Entered,
            block.head(),
            format_args!("{} goes to server block {title}", request.name()),
        );
        if let Some(gap) = block.gaps.first() {
            return Err(self.unknown(gap.span, &gap.need));
        }
        if block.chain().next().is_none() {
            self.step(
                Act::Failed,
                block.head(),
                "no plugin in this block sees queries",
            );
            // Old releases look for an empty chain only in the root block, as they fall back on it.
            let is_matched = |key: &Key| {
                request.name() == "." || key.zone != "." && name::is_in(request.name(), &key.zone)
            };
            let refuses = self.has(&EMPTY_BLOCKS_REFUSE)
                || request.record_type() == RecordType::DS
                || !block.keys.iter().any(is_matched);
            return if refuses {
                Ok(Some(request.reply_with(ResponseCode::Refused)))
            } else {
                Err(Halt::Panic)
            };
        }
        let response = Next::first(block).serve(self, request)?;
        let from_server = response.leaves_reply_to_server().then_some(response.code);
        Ok(response
            .written
            .or_else(|| from_server.map(|code| request.reply_with(code))))
    }

    /// The longest zone wins, then file order. A DS query goes on to the shortest zone but the root.
    fn choose_block(&mut self, request: &Request) -> Result<Option<&'a Block>, Halt> {
        let servers = self.servers;
        let listener = self.listener;
        for need in listener
            .unknown_keys
            .iter()
            .filter_map(|key| key.unknown.as_ref())
        {
            self.assume(format_args!(
                "the zone that depends on {} does not hold this name",
                need.what()
            ));
        }
        let mut for_ds = None;
        let mut fallback = None;
        for zone in name::ancestors(request.name()) {
            let is_last_resort = zone == "." && request.name() != ".";
            if is_last_resort && for_ds.is_some() {
                break;
            }
            for &(block, key) in listener.zones.get(zone).into_iter().flatten() {
                let block = &servers.blocks[block];
                let is_empty = block.chain().next().is_none() && block.gaps.is_empty();
                if is_empty && is_last_resort {
                    fallback = Some(block);
                    continue;
                }
                if is_empty && self.has(&EMPTY_BLOCKS_REFUSE) {
                    return Ok(Some(block));
                }
                if !self.admits(block, &block.keys[key], request)? {
                    continue;
                }
                if request.record_type() != RecordType::DS || is_last_resort {
                    return Ok(Some(block));
                }
                for_ds = (!is_empty).then_some(block);
            }
        }
        match listener
            .unknown_keys
            .iter()
            .find_map(|key| Some((key.span, key.unknown.as_ref()?)))
        {
            Some((span, need)) if for_ds.is_none() => Err(self.unknown(span, need)),
            _ => Ok(for_ds.or(fallback)),
        }
    }

    fn admits(&mut self, block: &'a Block, key: &Key, request: &Request) -> Result<bool, Halt> {
        let is_outside = |network: ipnet::IpNet| {
            name::address_of(request.name()).is_some_and(|address| !network.contains(&address))
        };
        if key.filter.is_some_and(is_outside) && request.record_type() != RecordType::DS {
            return Ok(false);
        }
        let Some(view) = block.view.as_ref().and_then(|_| block.instance("view")) else {
            return Ok(true);
        };
        let mut own = Self {
            plugin: view.spec.name,
            block: Some(block),
            ..*self
        };
        match &view.gap {
            Some(gap) => Err(own.unknown(gap.span, &gap.need)),
            None => view.plugin.admits(block, &mut own, request),
        }
    }
}
