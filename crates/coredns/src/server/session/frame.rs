//! Where a task stands, in a form that can be kept while it waits.

use std::cell::RefCell;
use std::net::{IpAddr, SocketAddr};

use super::Instance;
use super::task::Run;
use crate::server::exchange::{Journal, SERVER};
use crate::server::route::Arrival;
use crate::server::{Context, Exchange, Protocol, Request};

/// An [`Exchange`] with positions in place of references, so that it can be kept.
pub(super) struct Frame {
    pub instance: Instance,
    pub listener: usize,
    pub block: Option<usize>,
    pub key: usize,
    pub client: IpAddr,
    pub local: SocketAddr,
    pub protocol: Protocol,
    pub from_search: bool,
    pub in_own_namespace: bool,
    pub aliases: usize,
    pub is_translating: bool,
    pub metadata: Option<(usize, Request)>,
    pub explain: bool,
    pub is_observed: bool,
    pub plugin: &'static str,
    pub depth: usize,
}

impl Frame {
    pub(super) fn arriving(instance: Instance, arrival: Arrival, protocol: Protocol) -> Self {
        Self {
            instance,
            listener: arrival.listener,
            block: None,
            key: 0,
            client: arrival.client,
            local: arrival.local,
            protocol,
            from_search: false,
            in_own_namespace: false,
            aliases: 0,
            is_translating: false,
            metadata: None,
            explain: false,
            is_observed: false,
            plugin: SERVER,
            depth: 0,
        }
    }

    pub(super) fn of(exchange: &Exchange) -> Self {
        let arrival =
            exchange
                .servers
                .arrival(exchange.listener, exchange.client, exchange.local.ip());
        let metadata = exchange.context.metadata;
        Self {
            block: exchange.block.map(|block| block.index),
            key: exchange.key,
            from_search: exchange.from_search,
            in_own_namespace: exchange.in_own_namespace,
            aliases: exchange.context.aliases,
            is_translating: exchange.context.is_translating,
            metadata: metadata.map(|(block, request)| (block.index, request.clone())),
            explain: exchange.explain,
            is_observed: exchange.is_observed,
            plugin: exchange.plugin,
            depth: exchange.depth,
            ..Self::arriving(exchange.run.instance, arrival, exchange.protocol)
        }
    }

    pub(super) fn exchange<'a>(
        &'a self,
        run: &'a Run<'a>,
        journal: &'a RefCell<Journal>,
    ) -> Exchange<'a> {
        let servers = run.configurations[self.instance.configuration];
        let metadata = self.metadata.as_ref();
        Exchange {
            servers,
            release: servers.release,
            listener: &servers.listeners[self.listener],
            block: self.block.map(|block| &servers.blocks[block]),
            key: self.key,
            client: self.client,
            local: self.local,
            protocol: self.protocol,
            from_search: self.from_search,
            in_own_namespace: self.in_own_namespace,
            context: Context {
                aliases: self.aliases,
                is_translating: self.is_translating,
                metadata: metadata.map(|(block, request)| (&servers.blocks[*block], request)),
            },
            explain: self.explain,
            is_observed: self.is_observed,
            plugin: self.plugin,
            depth: self.depth,
            journal,
            run,
        }
    }
}
