//! The Corefile that the chart prints, byte for byte.

use std::collections::BTreeMap;
use std::sync::Arc;

use coreplan_syntax::Need;

use super::edition::Feature;
use super::lower::Values;
use super::model::Model;
use crate::charts::is_set;
use crate::document::Node;
use crate::text::{Builder, Located};

/// What the newest chart prints for its default `servers`.
const DEFAULT: &str = include_str!("../../../data/helm-chart.Corefile");
pub(super) const OPTION_INDENT: &str = "        ";

struct Printer {
    out: Builder,
    /// The server, plugin or `extraConfig` key that is printed at each offset.
    starts: BTreeMap<usize, Node>,
    /// What RKE2 puts before the parameters of `kubernetes`.
    domain: Option<Node>,
}

pub(super) fn corefile(model: &Model) -> Located {
    let values = &model.values;
    let domain = values
        .at("global.clusterDomain")
        .filter(|domain| is_set(domain))
        .cloned();
    let domain = model
        .is_rke2()
        .then(|| domain.unwrap_or_else(|| model.home.made_text("cluster.local")));
    let mut printer = Printer {
        out: Builder::default(),
        starts: BTreeMap::new(),
        domain,
    };
    printer.out.stand_for(
        "",
        &model.home.source,
        model.home.range.start..model.home.range.start,
    );
    let extra = values
        .get("extraConfig")
        .filter(|_| model.edition.has(Feature::ExtraConfig))
        .map_or(&[][..], Node::entries)
        .iter();
    for (name, line) in extra
        .map(|entry| (entry.0.as_str(), entry))
        .collect::<BTreeMap<_, _>>()
        .into_values()
    {
        printer.start(name);
        printer.print(name);
        printer.parameters(line);
    }
    match values.get("servers") {
        Some(servers) => {
            for server in each(servers) {
                printer.server(server);
            }
        }
        None if values.entry("servers").is_some() => {}
        // The servers are most likely among the values that could not be read.
        None if model.lacks_values => printer.server(
            &model
                .home
                .made_unknown("${…}", Need::remote("the chart's `servers`")),
        ),
        None => {
            printer.break_line();
            let text = Located::preset("the chart's default", &default_servers(model));
            printer.out.copy(&text, 0..text.content().len());
        }
    }
    let Printer {
        out,
        starts,
        domain,
    } = printer;
    let domain = domain.and_then(|domain| domain.as_str().map(String::from));
    out.finish(Arc::new(Values {
        values: values.clone(),
        starts,
        domain,
    }))
}

fn default_servers(model: &Model) -> String {
    let mut text = DEFAULT.trim_end().to_string();
    if !model.edition.has(Feature::LongLameduck) {
        text = text.replace("lameduck 10s", "lameduck 5s");
    }
    match model.given("global.clusterDomain").and_then(Node::as_str) {
        Some(domain) if model.edition.has(Feature::OwnDomainOnly) => {
            text.replace("cluster.local", domain)
        }
        Some(domain) if model.is_rke2() && domain != "cluster.local" => {
            text.replace("cluster.local", &format!("{domain} cluster.local"))
        }
        _ => text,
    }
}

/// The items of a list, or the placeholder that stands for them.
fn each(list: &Node) -> impl Iterator<Item = &Node> {
    list.items()
        .iter()
        .chain(Some(list).filter(|list| list.as_str().is_some()))
}

impl Printer {
    fn break_line(&mut self) {
        self.out.glue(if self.out.content().is_empty() {
            ""
        } else {
            "\n"
        });
    }

    fn start(&mut self, node: &Node) {
        self.break_line();
        self.starts.insert(self.out.content().len(), node.clone());
    }

    /// Adds the chart's own text, which findings place at the start of `node`.
    fn word(&mut self, text: &str, node: &Node) {
        self.out
            .stand_for(text, &node.source, node.range.start..node.range.start);
    }

    fn unknown(&mut self, node: &Node) {
        let stand_in = || node.made_unknown("${…}", Need::remote("what the template renders here"));
        self.print(&if node.is_unknown() {
            node.clone()
        } else {
            stand_in()
        });
    }

    /// Prints a value, with each later line moved by the chart: right by `indent`, or else left by four columns.
    fn lines(&mut self, node: &Node, indent: Option<&str>) {
        let Some(text) = node.located() else {
            let words: Vec<&str> = node.items().iter().filter_map(Node::as_str).collect();
            return if node.is_map() {
                self.unknown(node)
            } else {
                self.word(&format!("[{}]", words.join(" ")), node)
            };
        };
        let content = text.content();
        let mut start = 0;
        for end in content
            .match_indices('\n')
            .map(|(at, _)| at + 1)
            .filter(|end| text.text().hole_in(&(end - 1..*end)).is_none())
        {
            self.out.copy(&text, start..end);
            self.out.glue(indent.unwrap_or_default());
            start = end
                + content[end..]
                    .bytes()
                    .take(4)
                    .take_while(|byte| *byte == b' ' && indent.is_none())
                    .count();
        }
        self.out.copy(&text, start..content.len());
    }

    fn print(&mut self, node: &Node) {
        self.lines(node, None);
    }

    fn parameters(&mut self, holder: &Node) {
        let Some(parameters) = holder.get("parameters").filter(|value| is_set(value)) else {
            return;
        };
        self.out.glue(" ");
        if let Some(domain) = self.domain.clone().filter(|_| holder.get("name").is_some()) {
            if holder.str_at("name") == Some("kubernetes") {
                self.out.glue(" ");
                self.print(&domain);
                self.out.glue(" ");
            }
            self.out.glue(" ");
        }
        self.print(parameters);
    }

    fn server(&mut self, server: &Node) {
        self.start(server);
        if !server.is_map() {
            return self.unknown(server);
        }
        let zones: Vec<&Node> = server.get("zones").into_iter().flat_map(each).collect();
        for (at, zone) in zones.iter().enumerate() {
            self.out.glue(if at > 0 { " " } else { "" });
            for scheme in zone.get("scheme").filter(|value| is_set(value)).into_iter() {
                self.print(scheme);
            }
            match zone.get("zone").filter(|value| is_set(value)) {
                Some(name) => self.print(name),
                None if zone.as_str().is_some() => self.unknown(zone),
                None => self.word(".", zone),
            }
        }
        if zones.is_empty() {
            self.word(".", server);
        }
        if let Some(port) = server.get("port").filter(|value| is_set(value)) {
            self.out.glue(":");
            self.print(port);
            self.out.glue(" ");
        }
        self.word("{", server);
        for plugin in server.get("plugins").into_iter().flat_map(each) {
            self.plugin(plugin);
        }
        self.out.glue("\n");
        self.word("}", server);
    }

    fn plugin(&mut self, plugin: &Node) {
        self.out.glue("\n    ");
        self.starts.insert(self.out.content().len(), plugin.clone());
        match plugin.get("name") {
            Some(name) => self.print(name),
            None if plugin.as_str().is_some() => self.unknown(plugin),
            None => {}
        }
        self.parameters(plugin);
        if let Some((key, block)) = plugin
            .entry("configBlock")
            .filter(|(_, block)| is_set(block))
        {
            self.out.glue(" ");
            self.word("{", key);
            self.out.glue(&format!("\n{OPTION_INDENT}"));
            self.lines(block, Some(OPTION_INDENT));
            self.out.glue("\n    ");
            self.word("}", key);
        }
    }
}
