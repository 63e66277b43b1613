//! `autopath`: walks a client's search path on the server.
//!
//! Models CoreDNS's `plugin/autopath/setup.go` and `autopath.go`.

use std::sync::OnceLock;

use coreplan_syntax::{Code, Diagnostic, Entry, Lookup, Need, Span, Token};

use super::kubernetes::view::View;
use super::kubernetes::{Kubernetes, Pods, matchers, records};
use crate::dns::{Message, Name, RecordType, ResponseCode, name};
use crate::mapping::{Mapping, Match};
use crate::plugin::{Branch, Choice, Effect, Matcher, Plugin, Resumption, Role};
use crate::server::{Act, Block, Exchange, Halt, Next, Request, Response, Served, Servers};
use crate::setup::{self, File, Setup};
use crate::spec::{Input, MANY, PluginSpec, Repeat};
use crate::world::ResolvConf;
use crate::zones::Zones;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Tries a client's whole search path on its first query, and answers with a CNAME to the name that exists.",
    usage: "[ZONE…] RESOLV-CONF|@PLUGIN",
    repeat: Repeat::Merged,
    ..PluginSpec::new(
        "autopath",
        &[Input::Cluster, Input::Client, Input::UpstreamReply],
        setup,
    )
};

const ERRATIC_PATH: [&str; 2] = ["a.example.org.", "b.example.org."];

#[derive(Debug, Default)]
pub struct Autopath {
    /// The last use, whose zones are the ones that count.
    pub span: Span,
    pub zones: Zones,
    /// The plugin named after `@`, and that word. If it is in the chain, `search` is not used.
    pub source: Option<(String, Span)>,
    /// The search path of the last resolv.conf named.
    pub search: Vec<String>,
    /// Set if that file was not supplied.
    need: Option<Need>,
    /// The search domains of CoreDNS's own resolv.conf, if it was supplied.
    node_search: Option<Vec<String>>,
    /// A path for each kind of client, which is known once every plugin is set up.
    paths: OnceLock<Vec<Vec<String>>>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let node_search = match setup.world.host.read(ResolvConf::PATH) {
        Lookup::Known(Entry::File(text)) => Some(search_domains(&text.content)),
        Lookup::Unknown(_) => None,
        _ => Some(Vec::new()),
    };
    let mut autopath = Autopath {
        node_search,
        ..Autopath::default()
    };
    setup.stanzas(|setup| {
        let args = setup.args(1..=MANY)?;
        let zones = &args[..args.len() - 1];
        let last = args[args.len() - 1];
        (autopath.zones, autopath.span) = (setup.zones_or_block(zones), setup.span());
        match last.text.strip_prefix('@') {
            Some(plugin) => autopath.source = Some((plugin.into(), last.span)),
            None => autopath.read_file(setup, last)?,
        }
        Ok(())
    });
    Box::new(autopath)
}

fn search_domains(resolv_conf: &str) -> Vec<String> {
    ResolvConf::parse(resolv_conf)
        .search
        .iter()
        .map(|domain| name::normalize(domain))
        .collect()
}

impl Autopath {
    fn read_file(&mut self, setup: &mut Setup, word: &Token) -> setup::Result<()> {
        let path = setup.absolute(&word.text);
        (self.search, self.need) = match setup.read(&path, word.span) {
            Lookup::Known(File::Text(_, text)) => (search_domains(&text.content), None),
            Lookup::Known(File::Directory) if !word.text.is_empty() => (Vec::new(), None),
            Lookup::Unknown(need) => {
                setup.unchecked(word.span, &need);
                (Vec::new(), Some(need))
            }
            _ => {
                let error = setup.error(
                    word,
                    format!("`autopath` reads its last word as a file, and {path} is not one"),
                );
                return Err(error.help(setup.usage()));
            }
        };
        Ok(())
    }

    /// The plugin that supplies search paths, if the block has it.
    fn source_in(&self, block: &Block) -> Option<&str> {
        let (plugin, _) = self.source.as_ref()?;
        block
            .chain()
            .any(|instance| instance.spec.name == plugin)
            .then_some(plugin)
    }

    /// CoreDNS assumes that the Pod's node has the same search domains as its own.
    fn pod_path(&self, namespace: &str, zone: &str) -> Vec<String> {
        let cluster = [
            name::join(&format!("{namespace}.svc"), zone),
            name::join("svc", zone),
            zone.into(),
        ];
        cluster
            .into_iter()
            .chain(self.node_search.iter().flatten().cloned())
            .collect()
    }

    /// This client's search path, or why there is none.
    fn path<'a>(
        &self,
        block: &'a Block,
        exchange: &mut Exchange<'a>,
        name: &str,
    ) -> Result<Result<Vec<String>, &'static str>, Halt> {
        let settings = match (self.source_in(block), &self.need) {
            (Some("erratic"), _) => return Ok(Ok(ERRATIC_PATH.map(String::from).into())),
            (Some(_), _) => Kubernetes::of(block, exchange)?,
            (None, Some(need)) => return Err(exchange.unknown(self.span, need)),
            (None, None) => None,
        };
        let Some(settings) = settings else {
            return Ok(Ok(self.search.clone()));
        };
        let Some(zone) = settings.zones.longest(name) else {
            return Ok(Err("not in the zones of `kubernetes`"));
        };
        if settings.pods != Pods::Verified {
            return Ok(Err("does nothing unless `kubernetes` has `pods verified`"));
        }
        let view = View::new(settings, exchange.servers);
        let pod = view.pods_at(exchange.client).next();
        if pod.is_none()
            && exchange.in_own_namespace
            && let Some(front) = name.strip_suffix(&name::join("svc", &zone.name))
            && let Some(namespace) = front.trim_end_matches('.').rsplit('.').next()
        {
            return Ok(Ok(self.pod_path(namespace, &zone.name)));
        }
        if pod.is_none()
            && !view.servers.world.closed
            && name::is_in(name, &name::join("svc", &zone.name))
        {
            let client = exchange.client;
            exchange.assume(format_args!(
                "the client {client} is not a Pod (--cluster FILE with --pod NS/NAME)"
            ));
        }
        Ok(pod
            .map(|pod| self.pod_path(&pod.namespace, &zone.name))
            .ok_or("no Pod has the client's address"))
    }

    fn walk<'a>(
        &self,
        path: &[String],
        exchange: &mut Exchange<'a>,
        request: &Request,
        next: Next<'a>,
    ) -> Served {
        let mut base = name::text(request.qname());
        base.truncate(base.len() - path[0].len());
        if base.is_empty() {
            exchange.step(
                Act::Failed,
                self.span,
                "the name is the search domain itself, so SERVFAIL",
            );
            return Ok(Response::error(ResponseCode::ServFail));
        }
        let mut attempt = request.clone();
        let mut first = None;
        for domain in path.iter().map(String::as_str).chain([""]) {
            let Some(candidate) = name::parse(&format!("{base}{domain}")) else {
                return Err(exchange.unknown(
                    self.span,
                    &Need::remote(format!("the answer to the invalid name {base}{domain}")),
                ));
            };
            attempt.set_name(candidate);
            if first.is_some() {
                exchange.from_search = !domain.is_empty();
                exchange.step(
                    Act::Rewrote,
                    self.span,
                    format_args!("tries {}", attempt.name()),
                );
            }
            if domain.is_empty()
                && self.node_search.is_none()
                && self.source_in(next.block) == Some("kubernetes")
            {
                exchange.assume("the node adds no search domains (--resolv-conf FILE)");
            }
            let mut response = next.serve(exchange, &mut attempt)?;
            if response.is_error {
                return Ok(Response {
                    written: None,
                    ..response
                });
            }
            if response.leaves_reply_to_server() {
                response.written = None;
            } else {
                let reply = response.written.as_mut().ok_or(Halt::Panic)?;
                if reply.metadata.response_code != ResponseCode::NXDomain {
                    self.restore(reply, request.qname(), exchange);
                    return Ok(response);
                }
            }
            first.get_or_insert(response);
        }
        exchange.step(
            Act::Altered,
            self.span,
            "no name in the search path exists, so the first reply stands",
        );
        first.ok_or(Halt::Panic)
    }

    /// Links the name asked to the first other owner in the answer, even if an alias there already does.
    fn restore(&self, reply: &mut Message, asked: &Name, exchange: &mut Exchange) {
        if let Some(other) = reply.answers.iter().find(|record| record.name != *asked) {
            let target = name::text(&other.name);
            exchange.step(
                Act::Altered,
                self.span,
                format_args!("adds a CNAME record for {target}"),
            );
            reply.answers.insert(
                0,
                records::pointing(asked, other.ttl, RecordType::CNAME, &target),
            );
        }
        for question in reply.queries.iter_mut() {
            question.name = asked.clone();
        }
    }

    fn paths_in(&self, block: &Block, servers: &Servers) -> Vec<Vec<String>> {
        match (self.source_in(block), block.plugin::<Kubernetes>()) {
            (Some("erratic"), _) => vec![ERRATIC_PATH.map(String::from).into()],
            (Some(_), Some(settings)) => {
                let zones = || matchers::forward_zones(&settings.zones);
                let clients = View::new(settings, servers)
                    .sample_clients()
                    .take(matchers::MAX_CLIENTS);
                clients
                    .flat_map(|pod| zones().map(|zone| self.pod_path(&pod.namespace, zone)))
                    .collect()
            }
            _ => Vec::from_iter((!self.search.is_empty()).then(|| self.search.clone())),
        }
    }
}

impl Plugin for Autopath {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn start(&self, block: &Block, servers: &Servers) -> Vec<Diagnostic> {
        self.paths.get_or_init(|| self.paths_in(block, servers));
        let is_unfit = self
            .source_in(block)
            .is_some_and(|plugin| !matches!(plugin, "kubernetes" | "erratic"));
        let error = |(plugin, span): &(String, Span)| {
            Diagnostic::fatal(
                Code::PluginArguments,
                *span,
                format!("`{plugin}` cannot give `autopath` a search path"),
            )
            .help("write `@kubernetes`, or the path of a resolv.conf")
        };
        self.source.iter().filter(|_| is_unfit).map(error).collect()
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let name = request.name();
        let path = if self.zones.covers(name) {
            self.path(next.block, exchange, name)?
        } else {
            Err("not in its zones")
        };
        match path {
            Ok(path) if path.first().is_some_and(|first| name::is_in(name, first)) => {
                exchange.step(
                    Act::Passed,
                    self.span,
                    format_args!("walks the search path from {}", path[0]),
                );
                return self.walk(&path, exchange, request, next);
            }
            Ok(path) if path.is_empty() => {
                exchange.step(Act::Skipped, self.span, "has no search path")
            }
            Ok(path) => exchange.step(
                Act::Skipped,
                self.span,
                format_args!("not below {}", path[0]),
            ),
            Err(why) => exchange.step(Act::Skipped, self.span, why),
        }
        next.serve(exchange, request)
    }

    fn matchers(&self, servers: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.zones.matchers(found);
        for path in self.paths.get().into_iter().flatten() {
            found(Matcher::Zone(path[0].clone()), self.span);
        }
        let Some(view) = View::beside(self, servers).filter(|_| self.source.is_some()) else {
            return;
        };
        matchers::clients(view, self.span, found);
    }

    fn choices(&self, servers: &Servers) -> Vec<Choice<'_>> {
        let below = |domain: &str| name::join("", domain);
        let mut branches = Vec::new();
        for path in self.paths.get().into_iter().flatten() {
            for domain in path[1..].iter().map(String::as_str).chain(["."]) {
                let from = Match::Suffix(below(&path[0]));
                let mapping = Mapping::implied(from, below(domain), self.span);
                branches.push(Branch::implied(mapping, Resumption::NextPlugin));
            }
        }
        if let Some(view) = View::beside(self, servers)
            && self.source.is_some()
            && (view.is_guessing() || view.sample_clients().nth(matchers::MAX_CLIENTS).is_some())
            && view.settings.pods == Pods::Verified
        {
            for zone in matchers::forward_zones(&view.settings.zones) {
                let test = Match::Suffix(below(&name::join("svc", zone)));
                let effect = Effect::Unknown("the namespace of the client's Pod");
                branches.push(Branch::new(test, self.span, effect));
            }
        }
        // Every domain of a path may be tried, so none hides another.
        branches.into_iter().map(Choice::single).collect()
    }

    fn preimages(&self, name: &str) -> Vec<String> {
        let mut names = Vec::new();
        for path in self
            .paths
            .get()
            .into_iter()
            .flatten()
            .filter(|path| !name::is_in(name, &path[0]))
        {
            let below = path[1..].iter().filter(|domain| name::is_in(name, domain));
            let bases = below
                .filter_map(|domain| name.strip_suffix(domain.as_str()))
                .chain([name]);
            names.extend(
                bases
                    .filter(|base| base.len() > 1 && base.ends_with('.'))
                    .map(|base| format!("{base}{}", path[0])),
            );
        }
        names
    }
}
