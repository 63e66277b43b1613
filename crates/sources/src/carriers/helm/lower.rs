//! Turns edits to the printed Corefile into edits to the values.

use std::collections::BTreeMap;

use coreplan_syntax::edit::{self, Edit, line_end};
use coreplan_syntax::{Node as Stanza, Shape, Tree};
use similar::{Algorithm, capture_diff_slices};

use super::layout::{Data, Fate, Writer};
use super::render::OPTION_INDENT;
use crate::document::Node;
use crate::text::{Codec, Located, Lowered, Verbatim};

pub(super) struct Values {
    pub values: Node,
    pub starts: BTreeMap<usize, Node>,
    pub domain: Option<String>,
}

/// A stanza, and the text that it stands in.
#[derive(Clone, Copy)]
struct Part<'a>(&'a Stanza, &'a str);

impl<'a> Part<'a> {
    fn children(self) -> Vec<Self> {
        self.0
            .children()
            .iter()
            .map(|child| Self(child, self.1))
            .collect()
    }

    /// Up to the brace, or with the line's comment.
    fn head(self) -> &'a str {
        let open = self.0.body.as_ref().and_then(|body| body.open.as_ref());
        self.1
            [self.0.range.start..open.map_or(line_end(self.1, self.0.range.end), |open| open.start)]
            .trim_end()
    }

    fn parameters(self) -> &'a str {
        self.head()
            .get(self.0.words.first().map_or(0, |name| name.range.len())..)
            .unwrap_or_default()
            .trim_start()
    }

    fn block(self) -> String {
        let braces = self
            .0
            .body
            .as_ref()
            .and_then(|body| body.open.as_ref().zip(body.close.as_ref()));
        let inside = braces.map_or("", |(open, close)| {
            self.1[open.end..close.start]
                .trim_end()
                .trim_start_matches('\n')
        });
        let lines = inside.lines().map(|line| {
            line.strip_prefix(OPTION_INDENT)
                .unwrap_or(line.trim_start())
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    /// What a plugin is known by after an edit. `proxy` may become `forward` or `grpc`, and keeps its zone.
    fn identity(self) -> String {
        match self.0.name() {
            "forward" | "proxy" | "grpc" => {
                format!(
                    "forward {}",
                    self.parameters()
                        .split_whitespace()
                        .next()
                        .unwrap_or_default()
                )
            }
            name => name.into(),
        }
    }

    fn words(self) -> Vec<Vec<&'a str>> {
        words(&self.1[self.0.range.start..line_end(self.1, self.0.range.end)])
    }
}

/// The chart decides the layout, so only words and lines count.
fn words(text: &str) -> Vec<Vec<&str>> {
    text.lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>())
        .filter(|line| !line.is_empty())
        .collect()
}

/// For each new part, the old one that it continues.
///
/// The two lists are compared by whole text first. Each run that differs is then compared by `name`, and runs of equal
/// length are paired in order, so that an edited part keeps its place and its style in the values.
fn pair(old: &[Part], new: &[Part], name: fn(Part) -> String) -> Vec<Option<usize>> {
    let mut from = vec![None; new.len()];
    let all = |parts: &[Part]| {
        parts
            .iter()
            .map(|part| format!("{:?}", part.words()))
            .collect::<Vec<_>>()
    };
    for (_, gone, come) in capture_diff_slices(Algorithm::Myers, &all(old), &all(new))
        .iter()
        .map(|op| op.as_tag_tuple())
    {
        let names = |parts: &[Part]| parts.iter().map(|part| name(*part)).collect::<Vec<_>>();
        let by_name = capture_diff_slices(
            Algorithm::Myers,
            &names(&old[gone.clone()]),
            &names(&new[come.clone()]),
        );
        for (_, was, is) in by_name.iter().map(|op| op.as_tag_tuple()) {
            if was.len() == is.len() {
                for (is, was) in is.zip(was) {
                    from[come.start + is] = Some(gone.start + was);
                }
            }
        }
    }
    from
}

/// Pairs a server's plugins. One is not rewritten into another if either has a counterpart elsewhere in the server,
/// since its comments would then stand at the wrong plugin.
fn pair_plugins(old: &[Part], new: &[Part]) -> Vec<Option<usize>> {
    let mut from = pair(old, new, |plugin| plugin.identity());
    let is_among = |plugin: Part, others: &[Part]| {
        others
            .iter()
            .any(|other| other.identity() == plugin.identity())
    };
    for (is, from) in new.iter().zip(&mut from) {
        from.take_if(|at| {
            let was = old[*at];
            was.identity() != is.identity() && (is_among(was, new) || is_among(*is, old))
        });
    }
    from
}

/// The plugins that leave one place in the values and appear at another, each as it was and as it is.
struct Moves<'a>(Vec<(Part<'a>, Part<'a>)>);

impl<'a> Moves<'a> {
    fn find(old_servers: &[Part<'a>], new_servers: &[Part<'a>], from: &[Option<usize>]) -> Self {
        let mut gone = Vec::new();
        let mut come = Vec::new();
        for (server, from) in new_servers.iter().zip(from) {
            let old = from.map_or(Vec::new(), |at| old_servers[at].children());
            let new = server.children();
            let from = pair_plugins(&old, &new);
            gone.extend(
                (0..old.len())
                    .filter(|at| !from.contains(&Some(*at)))
                    .map(|at| old[at]),
            );
            come.extend(
                (0..new.len())
                    .filter(|at| from[*at].is_none())
                    .map(|at| new[at]),
            );
        }
        let mut moves = Vec::new();
        for is in come {
            let is_same = |was: &Part| {
                was.identity() == is.identity() && words(was.parameters()) == words(is.parameters())
            };
            if let Some(at) = gone.iter().position(is_same) {
                moves.push((gone.remove(at), is));
            }
        }
        Self(moves)
    }

    fn has_source(&self, old: Part) -> bool {
        self.0.iter().any(|(was, _)| was.0.range == old.0.range)
    }

    fn source_of(&self, new: Part) -> Option<Part<'a>> {
        self.0
            .iter()
            .find(|(_, is)| is.0.range == new.0.range)
            .map(|(was, _)| *was)
    }
}

fn differing<'a>(
    old: &[Part<'a>],
    new: &[Part<'a>],
    from: &[Option<usize>],
) -> Vec<(Part<'a>, Part<'a>)> {
    let pairs = from
        .iter()
        .zip(new)
        .filter_map(|(from, is)| Some((old[(*from)?], *is)));
    pairs
        .filter(|(was, is)| was.words() != is.words())
        .collect()
}

const GENERATED: &str = "this part of the Corefile has no one place in the chart's values";

impl Codec for Values {
    fn lower(&self, text: &Located, edits: &[Edit]) -> Result<Lowered, String> {
        let changed = edit::apply(text.content(), edits).ok_or("two edits overlap")?;
        let tags: Vec<&str> = text
            .text()
            .holes
            .iter()
            .map(|hole| &text.content()[hole.range.clone()])
            .collect();
        let masked = |content: &str| {
            let masked = tags.iter().fold(content.to_string(), |text, tag| {
                text.replace(tag, &"_".repeat(tag.len()))
            });
            Tree::parse(&masked.as_str().into(), Shape::Blocks)
        };
        let old = masked(text.content());
        let new = masked(&changed);
        let split = |tree, content| top_level(tree, content);
        let ((old_servers, old_lines), (new_servers, new_lines)) =
            (split(&old, text.content()), split(&new, &changed));
        let mut writer = Writer::new(tags.clone());
        self.extra_config(&mut writer, &old_lines, &new_lines)?;
        if self.values.get("servers").is_none() {
            if !old_servers
                .iter()
                .map(|server| server.words())
                .eq(new_servers.iter().map(|server| server.words()))
            {
                let servers = new_servers
                    .iter()
                    .map(|server| self.server(*server, &Moves(Vec::new())))
                    .collect::<Result<_, _>>()?;
                writer.add_entry(&self.values, "servers", Data::List(servers))?;
            }
            return Ok(writer.edits);
        }
        let from = pair(&old_servers, &new_servers, |server| server.head().into());
        let moves = Moves::find(&old_servers, &new_servers, &from);
        // Inner edits go first, since an item that is added may start where the one before it gains a key.
        for (was, is) in differing(&old_servers, &new_servers, &from) {
            if words(was.head()) != words(is.head()) {
                let head = was.0.range.start..was.0.range.start + was.head().len();
                writer
                    .edits
                    .extend(Verbatim.lower(text, &[Edit::new(head, is.head())])?);
            }
            let old = was.children();
            let new = is.children();
            let from = pair_plugins(&old, &new);
            for (was, is) in differing(&old, &new, &from) {
                self.change_plugin(&mut writer, was, is)?;
            }
            self.rearrange(&mut writer, &old, &new, &from, &moves, Self::plugin)?;
        }
        self.rearrange(
            &mut writer,
            &old_servers,
            &new_servers,
            &from,
            &moves,
            Self::server,
        )?;
        Ok(writer.edits)
    }
}

/// The server blocks, and the lines outside them.
fn top_level<'a>(tree: &'a Tree, content: &'a str) -> (Vec<Part<'a>>, Vec<Part<'a>>) {
    tree.nodes
        .iter()
        .map(|stanza| Part(stanza, content))
        .partition(|part| part.0.body.is_some())
}

impl Values {
    fn node(&self, part: Part) -> Result<&Node, String> {
        self.starts
            .get(&part.0.range.start)
            .ok_or_else(|| GENERATED.into())
    }

    /// Adds and removes items of a list.
    fn rearrange(
        &self,
        writer: &mut Writer,
        old: &[Part],
        new: &[Part],
        from: &[Option<usize>],
        moves: &Moves,
        data: fn(&Self, Part, &Moves) -> Result<Data, String>,
    ) -> Result<(), String> {
        let leaving = |part: &Part| {
            if moves.has_source(*part) {
                Fate::Moves
            } else {
                Fate::Goes
            }
        };
        let mut fates: Vec<Fate> = old.iter().map(leaving).collect();
        let mut added = vec![Vec::new(); old.len() + 1];
        let mut next = 0;
        for (part, from) in new.iter().zip(from) {
            match *from {
                Some(at) => {
                    fates[at] = Fate::Stays;
                    next = at + 1;
                }
                None => added[next].push(data(self, *part, moves)?),
            }
        }
        if fates.iter().any(|fate| *fate != Fate::Stays) || from.contains(&None) {
            let items: Vec<&Node> = old
                .iter()
                .map(|part| self.node(*part))
                .collect::<Result<_, _>>()?;
            writer.rearrange(&items, &fates, &added)?;
        }
        Ok(())
    }

    fn change_plugin(&self, writer: &mut Writer, was: Part, is: Part) -> Result<(), String> {
        let node = self.node(was)?;
        if was.0.name() != is.0.name() {
            writer.set(node, "name", is.0.name())?;
        }
        if words(was.parameters()) != words(is.parameters()) {
            writer.set(node, "parameters", self.parameters(is)?)?;
        }
        if words(&was.block()) != words(&is.block()) {
            writer.set(node, "configBlock", &is.block())?;
        }
        Ok(())
    }

    fn parameters<'a>(&self, plugin: Part<'a>) -> Result<&'a str, String> {
        let written = plugin.parameters();
        let Some(domain) = &self.domain else {
            return Ok(written);
        };
        if plugin.0.name() != "kubernetes" || written.is_empty() {
            return Ok(written);
        }
        let rest = written
            .strip_prefix(domain.as_str())
            .filter(|rest| rest.starts_with(' '))
            .map(str::trim_start);
        rest.ok_or(format!(
            "RKE2 puts `{domain}` ahead of the parameters of `kubernetes`"
        ))
    }

    fn plugin(&self, plugin: Part, moves: &Moves) -> Result<Data, String> {
        let fields = [
            ("name", plugin.0.name()),
            ("parameters", self.parameters(plugin)?),
            ("configBlock", &plugin.block()),
        ];
        let fields = fields.into_iter().filter(|(_, text)| !text.is_empty());
        let plain = Data::Map(
            fields
                .map(|(key, text)| (key.into(), Data::Text(text.into())))
                .collect(),
        );
        let Some(was) = moves.source_of(plugin) else {
            return Ok(plain);
        };
        let mut writer = Writer::new(Vec::new());
        self.change_plugin(&mut writer, was, plugin)?;
        writer.into_moved(self.node(was)?, plain)
    }

    fn server(&self, server: Part, moves: &Moves) -> Result<Data, String> {
        let split = server
            .head()
            .rsplit_once(':')
            .filter(|(_, port)| port.parse::<u16>().is_ok());
        let (zones, port) = split
            .ok_or_else(|| format!("the chart needs a port, so write `{}:53`", server.head()))?;
        let zone = |key: &str| {
            let (scheme, zone) = key.split_at(key.find("://").map_or(0, |at| at + 3));
            let fields = [("zone", zone), ("scheme", scheme)]
                .into_iter()
                .filter(|(_, text)| !text.is_empty());
            let mut entries: Vec<_> = fields
                .map(|(key, text)| (key.into(), Data::Text(text.into())))
                .collect();
            // The chart's Service carries TCP only for zones that ask for it, as its default server does.
            if matches!(scheme, "" | "dns://") {
                entries.push(("use_tcp".into(), Data::True));
            }
            Data::Map(entries)
        };
        let plugins = server
            .children()
            .into_iter()
            .map(|plugin| self.plugin(plugin, moves))
            .collect::<Result<_, _>>()?;
        Ok(Data::Map(vec![
            (
                "zones".into(),
                Data::List(zones.split_whitespace().map(zone).collect()),
            ),
            ("port".into(), Data::Text(port.into())),
            ("plugins".into(), Data::List(plugins)),
        ]))
    }

    fn extra_config(&self, writer: &mut Writer, old: &[Part], new: &[Part]) -> Result<(), String> {
        if !old
            .iter()
            .map(|line| line.0.name())
            .eq(new.iter().map(|line| line.0.name()))
        {
            return Err(
                "a line outside the server blocks is added or removed by hand, in `extraConfig`"
                    .into(),
            );
        }
        for (was, is) in old
            .iter()
            .zip(new)
            .filter(|(was, is)| was.words() != is.words())
        {
            let line = self
                .values
                .get("extraConfig")
                .and_then(|lines| lines.get(was.0.name()))
                .ok_or(GENERATED)?;
            writer.set(line, "parameters", is.parameters())?;
        }
        Ok(())
    }
}
