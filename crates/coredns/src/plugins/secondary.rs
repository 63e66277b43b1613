//! `secondary`: zones transferred from other servers.
//!
//! Models CoreDNS's `plugin/secondary/setup.go` and `secondary.go`.

use coreplan_syntax::{Need, Span};

use super::file::{self, Content, Zone, ZoneSet, answers};
use super::transfer::{self, Peer};
use crate::plugin::{Claim, Matcher, Plugin, Role};
use crate::release::{between, since};
use crate::server::{Exchange, Next, Request, Served, Servers};
use crate::setup::{Kind, Opt, Result, Setup};
use crate::spec::{FALLTHROUGH, MANY, Merge, NOTHING, OptionSpec, PluginSpec, Repeat, option};
use crate::zones::{self, Zones};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Serves zones that it transfers from their primary servers.",
    usage: "[ZONE…]",
    repeat: Repeat::Each(|args, _| transfer::zones_identity(args)),
    options: OPTIONS,
    changes: all_changes![answers::CHANGES, CHANGES],
    asks_server: true,
    ..PluginSpec::new("secondary", NOTHING, setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    OptionSpec {
        usage: "from|to ADDRESS…",
        summary: "The primary servers, or who may transfer the zone onwards.",
        ..transfer::TO_OPTION
    },
    option("transfer", "from ADDRESS…", "The primary servers.", NOTHING).custom().merge(Merge::Keyed(1)).life(since("1.8.0")),
    option("catalog", "", "The zone is a catalog of further zones.", NOTHING).life(between("1.14.5", "1.14.6")),
    option("catalog", "[ZONE…]", "The zone is a catalog of further zones, which must lie in these.", NOTHING)
        .line(0..=MANY, &[Kind::Zone]).life(since("1.14.7")),
    FALLTHROUGH.life(since("1.14.4")),
    file::UPSTREAM,
    file::IGNORED_UPSTREAM.life(between("1.4.0", "1.7.1")),
];

changes! {
    PRIMARY_REQUIRED: since("1.12.2") => "`secondary` needs `transfer from`.";
    CATALOGS_SERVED: since("1.14.6"), with ["catalog"] => "The zones that a catalog lists are transferred and served.";
}

#[derive(Debug, Default)]
pub struct Secondary {
    pub zone_set: ZoneSet,
    pub primaries: Vec<Peer>,
    /// Where the zones that a catalog lists may lie.
    pub members: Zones,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut secondary = Secondary::default();
    // Stray words are skipped.
    setup.stanzas(|setup| {
        if setup.cursor.current().is("secondary") {
            secondary.read(setup)
        } else {
            Ok(())
        }
    });
    Box::new(secondary)
}

impl Secondary {
    fn read(&mut self, setup: &mut Setup) -> Result<()> {
        let name = setup.cursor.current();
        let origins = setup.cursor.args();
        let origins = setup.zones_or_block(&origins);
        let span = setup.span();
        let mut from = Vec::new();
        let mut to = Vec::new();
        let mut members = Vec::new();
        let mut has_transfer = false;
        let problems = setup.load.diagnostics.len();
        setup.options(|setup, option| {
            match option.name {
                "transfer" => {
                    has_transfer = true;
                    let peers = transfer::read_option(setup, true)?;
                    from.extend(peers.from);
                    to.extend(peers.to);
                }
                "fallthrough" => self.zone_set.fallthrough = setup.fallthrough(&option),
                "catalog" => members.extend(member_zones(setup, &option)?.0),
                _ => {}
            }
            Ok(())
        });
        if !has_transfer && setup.has(&PRIMARY_REQUIRED) && setup.load.diagnostics.len() == problems
        {
            let error = setup.error(name, "`secondary` needs a primary server");
            return Err(error.help("add `transfer from ADDRESS` in a sub-block"));
        }
        let world = setup.world;
        let is_there = |address| {
            world.is_own(address) || world.upstreams.keys().any(|known| known.ip() == address)
        };
        let may_load = from
            .iter()
            .any(|peer| !world.closed || peer.address.is_none_or(is_there));
        for origin in origins.names() {
            let content = match from.as_slice() {
                _ if may_load => Content::Unknown(Need::remote(format!(
                    "the primary server's copy of {origin}"
                ))),
                [] => Content::Empty("the zone has no primary server".into()),
                _ => Content::Empty("no primary server of the zone can be reached".into()),
            };
            self.zone_set.zones.insert(
                origin.into(),
                Zone {
                    transfer_to: to.clone(),
                    ..Zone::new(origin, span, content)
                },
            );
        }
        if may_load && setup.has(&CATALOGS_SERVED) {
            self.members.0.extend(members);
        }
        self.zone_set.span = span;
        self.primaries.extend(from);
        Ok(())
    }
}

fn member_zones(setup: &mut Setup, option: &Opt) -> Result<Zones> {
    for word in &option.args {
        let zone = zones::parse(&word.text, setup.release);
        zone.map_err(|why| setup.error(word, format!("`{word}` is not a zone: {why}")))?;
    }
    // Like `fallthrough`, it covers every name unless it lists zones.
    Ok(setup.fallthrough(option))
}

impl Plugin for Secondary {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        self.zone_set.claims()
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        match self.members.longest(request.name()) {
            Some(zone) => {
                Err(exchange.unknown(zone.span, &Need::remote("which zones the catalog lists")))
            }
            None => self.zone_set.serve(exchange, request, next),
        }
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.members.matchers(found);
        self.zone_set.matchers(found);
    }
}
