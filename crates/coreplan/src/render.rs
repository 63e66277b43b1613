//! The effective Corefile: imports and variables expanded.

use coreplan_analysis::Loaded;
use coreplan_coredns::server::Block;
use coreplan_sources::Error;
use coreplan_syntax::{Code, Directive, Gap, Token, quote};
use serde::{Deserialize, Serialize};

use crate::project::Project;

/// The order of the plugins in each block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Order {
    /// The plugins stand as they were written.
    #[default]
    Written,
    /// The plugins stand in the order in which they run.
    Execution,
}

/// One configuration's effective Corefile.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Rendered {
    /// The configuration's name.
    pub name: String,
    /// The Corefile, with its imports and variables expanded.
    pub corefile: String,
    /// What was taken for granted, because it was not supplied.
    pub assumptions: Vec<String>,
}

impl Project {
    /// Each configuration's Corefile as its plugins see it. Refused if its blocks or imports cannot be read.
    pub fn render(&self, order: Order) -> Result<Vec<Rendered>, Error> {
        self.map(|_, loaded| render(loaded, order))?
            .into_iter()
            .collect()
    }
}

fn render(loaded: &Loaded, order: Order) -> Result<Rendered, Error> {
    let servers = &loaded.servers;
    if servers.diagnostics.iter().any(|diagnostic| {
        matches!(
            diagnostic.code,
            Code::BlockStructure | Code::BadImport | Code::VariableLoop
        )
    }) {
        loaded.require_start("the Corefile cannot be expanded")?;
    }
    let blocks = servers
        .blocks
        .iter()
        .map(|block| render_block(loaded, block, order));
    let parts: Vec<String> = blocks.chain(servers.gaps.iter().map(unknown)).collect();
    Ok(Rendered {
        name: loaded.configuration.name.clone(),
        corefile: parts.join("\n"),
        assumptions: loaded.assumptions(),
    })
}

fn unknown(gap: &Gap) -> String {
    format!("# unknown: {}\n", gap.need.to_string().replace('\n', " "))
}

fn word(token: &Token) -> std::borrow::Cow<'_, str> {
    if token.unknown.is_some() && !token.is_quoted() {
        token.text.as_str().into()
    } else {
        quote(&token.text)
    }
}

fn render_block(loaded: &Loaded, block: &Block, order: Order) -> String {
    let mut directives: Vec<&Directive> = block.written.directives.iter().collect();
    if order == Order::Execution {
        let position = |directive: &&Directive| {
            loaded
                .servers
                .release
                .plugins()
                .position(|name| directive.name().is(name))
        };
        directives.sort_by_cached_key(|directive| position(directive).unwrap_or(usize::MAX));
    }
    let mut out: String = block
        .written
        .keys
        .iter()
        .map(|key| format!("{} ", word(key)))
        .collect();
    out.push_str("{\n");
    for directive in directives {
        let mut depth = 1_usize;
        for line in directive
            .tokens
            .chunk_by(|word, next| next.shares_line_with(word))
        {
            let count = |brace| line.iter().filter(|token| token.is(brace)).count();
            let words: Vec<_> = line.iter().map(word).collect();
            out += &format!(
                "{}{}\n",
                "    ".repeat((depth - usize::from(line[0].is("}"))).min(8)),
                words.join(" ")
            );
            depth = (depth + count("{")).saturating_sub(count("}")).max(1);
        }
    }
    out.extend(
        block
            .written
            .gaps
            .iter()
            .map(|gap| format!("    {}", unknown(gap))),
    );
    out + "}\n"
}
