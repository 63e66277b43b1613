//! Finds the listener and the block for a query, on its first entry and on each re-entry.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use coreplan_syntax::Need;

use super::changes::{
    EMPTY_BLOCKS_REFUSE, LOOKUPS_COPY_QUERY, LOOKUPS_KEEP_EDNS, PLUGINS_FOR_EACH_KEY,
};
use super::exchange::SERVER;
use super::session::{Dice, Session};
use super::{
    Act, Bind, Block, Exchange, Halt, Key, Listener, Next, Query, Reason, Reply, Request, Response,
    Served, Servers,
};
use crate::dns::{DNSClass, Message, Name, RecordType, ResponseCode, name, record, wire};
use crate::world::Outage;

/// Far above any chain that ends: CoreDNS's own limits on aliases are about ten.
const DEEPEST_REENTRY: usize = 48;
const MAX_ENTRIES: usize = 4_096;

/// Where a query comes in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    /// A position in [`Servers::listeners`].
    pub listener: usize,
    pub client: IpAddr,
    pub local: SocketAddr,
}

impl Servers {
    /// The reply of a server that has just started. Where chance would decide, it takes the first option.
    pub fn ask(&self, query: &Query) -> Reply {
        self.ask_during(&self.world.outages, query)
    }

    /// Like [`Self::ask`], with these outages in place of the world's.
    pub fn ask_during(&self, outages: &[Outage], query: &Query) -> Reply {
        let mut session = Session::new(outages, Dice::default());
        let ticket = session.submit(Duration::ZERO, 0, query.clone());
        session.finish(&[self], ticket)
    }

    pub(super) fn arrival(&self, listener: &Listener, client: IpAddr, address: IpAddr) -> Arrival {
        Arrival {
            listener: self
                .listeners
                .element_offset(listener)
                .expect("the listener is one of these"),
            client,
            local: SocketAddr::new(address, listener.port),
        }
    }

    pub(super) fn arrival_of(&self, query: &Query) -> Option<Arrival> {
        let listener = self.listener_for(query)?;
        let bound = listener.bind.as_ref().and_then(|bind| bind.address);
        let address = query.address.or(self.world.address).or(bound);
        Some(self.arrival(
            listener,
            query.client,
            address.unwrap_or(Ipv4Addr::UNSPECIFIED.into()),
        ))
    }

    pub(super) fn reply_without_listener(&self, query: &Query) -> Reply {
        if let Some(default) = &self.default {
            return default.ask_default(query);
        }
        Reply::missing(match self.gaps.first() {
            Some(gap) => Reason::Needs(gap.need.clone()),
            None => Reason::NoListener {
                port: query.port.unwrap_or(53),
            },
        })
    }

    /// CoreDNS serves a Corefile of its own in place of one with no server block. Its lines are in no source.
    fn ask_default(&self, query: &Query) -> Reply {
        let mut reply = self.ask(query);
        reply.block = None;
        for step in &mut reply.trace {
            step.span = None;
            step.block = None;
            if query.explain && step.act == Act::Entered {
                step.text = "the Corefile has no server block, so CoreDNS serves its default, `.:53 { whoami }`".into();
            }
        }
        reply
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
            in_own_namespace: false,
            ..*self
        };
        asker.reenter(&mut inner)
    }

    /// Serves a query that came over the network.
    pub(super) fn receive(&mut self, request: &Request) -> Served {
        for gap in &self.servers.gaps {
            self.assume(format_args!(
                "{} holds no server block for this name",
                gap.need.what()
            ));
        }
        let reply = self.serve(&mut request.clone())?;
        Ok(self
            .pack(reply)
            .map_or(Response::code(ResponseCode::NoError), Response::write))
    }

    pub(super) fn check_depth(&self) -> Result<(), Halt> {
        if self.depth >= DEEPEST_REENTRY || self.journal.borrow().entries >= MAX_ENTRIES {
            return Err(self.endless());
        }
        Ok(())
    }

    pub(super) fn endless(&self) -> Halt {
        self.step(
            Act::Failed,
            None,
            "the query keeps coming back, without end",
        );
        Halt::Endless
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
        self.check_depth()?;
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
        self.key = self.key_of(block, request);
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

    /// Which of the block's sets of plugins serves the query. Only old releases have more than one.
    fn key_of(&self, block: &Block, request: &Request) -> usize {
        if block.keys.len() < 2 || !self.has(&PLUGINS_FOR_EACH_KEY) {
            return 0;
        }
        name::ancestors(request.name())
            .filter_map(|zone| self.listener.zones.get(zone))
            .flatten()
            .find(|(position, _)| *position == block.index)
            .map_or(0, |(_, key)| *key)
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
