//! Judges a directive whose name is not one of the binary's plugins.

use coreplan_syntax::{Block, Code, Diagnostic, Directive, Need, Supply};

use crate::plugins;
use crate::release::Release;
use crate::suggest::nearest;
use crate::world::Image;

/// This many lines of a block are searched for the plugin that a stray option was meant for.
const MAX_LINES_SEARCHED: usize = 64;

pub(super) enum UnknownDirective {
    /// The image holds it, or may. There is a note unless it is known to.
    Possible(Option<Diagnostic>),
    Refused(Diagnostic),
}

pub(super) fn judge(
    directive: &Directive,
    block: &Block,
    release: Release,
    image: &Image,
) -> UnknownDirective {
    let name = directive.name();
    let is_described = image.description(&name.text).is_some();
    let is_placed = image
        .description(&name.text)
        .is_some_and(|plugin| plugin.before.is_some());
    let is_word = !name.is("")
        && name
            .text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let note = |what: String| Diagnostic::unchecked(name.span, &Need::remote(what));
    if image.extra_plugins.contains(&name.text) || image.custom && is_placed {
        return UnknownDirective::Possible(None);
    }
    // A copy of the official image may still have a further plugin, but hardly one that is named like CoreDNS's own.
    let is_slip = image.is_likely_mirror
        && !is_described
        && (plugins::find(&name.text).is_some()
            || nearest(&name.text, release.plugins()).is_some());
    if image.custom && is_word && !is_slip {
        return UnknownDirective::Possible(Some(Diagnostic::unchecked(
            name.span,
            &need(&name.text),
        )));
    }
    if image.is_unstated && is_described {
        let note = note(format!("whether your image has the out-of-tree `{name}`"));
        let help = format!("the official image lacks it; if yours has it, pass --plugin {name}");
        let note = note.help(help).settled_by(Some(declaration(directive)));
        return UnknownDirective::Possible(Some(note));
    }
    if let Some(error) = misplaced(directive, block, release) {
        return UnknownDirective::Refused(error);
    }
    let error = missing(directive, block, release, image);
    if image.is_newer && is_word && !is_described && plugins::find(&name.text).is_none() {
        let mut note = note(format!(
            "whether CoreDNS gained a plugin `{name}` after {release}"
        ));
        note.help.clone_from(&error.help);
        note.supply.clone_from(&error.supply);
        return UnknownDirective::Possible(Some(note));
    }
    UnknownDirective::Refused(error)
}

/// The declaration that the image has this directive's plugin.
fn declaration(directive: &Directive) -> Supply {
    Supply::Plugin {
        name: directive.name().text.clone(),
    }
}

/// What a query lacks in a block that has a plugin whose place in the order is not known.
pub(super) fn need(plugin: &str) -> Need {
    Need::remote(format!("what the out-of-tree `{plugin}` does"))
}

/// Whether a line that starts with `word` can stand inside the braces of `plugin`.
fn belongs_in(word: &str, plugin: &str, release: Release) -> bool {
    plugin == "hosts" && crate::go::ip(word, release).is_some()
        || plugins::find(plugin)
            .is_some_and(|spec| spec.options_in(release).any(|option| option.name == word))
}

/// A word that was never meant as a directive.
fn misplaced(directive: &Directive, block: &Block, release: Release) -> Option<Diagnostic> {
    let name = directive.name();
    let error = |span, message: String| Diagnostic::fatal(Code::BlockStructure, span, message);
    let is_zone =
        name.text.contains(['.', ':', '(']) && directive.tokens.iter().any(|token| token.is("{"));
    let key = block.keys.first();
    if let Some(key) = key.filter(|key| key.is("}")) {
        Some(
            error(
                key.span,
                "this `}` closes nothing, so CoreDNS takes it for a zone".into(),
            )
            .help("remove it"),
        )
    } else if let Some(key) = key.filter(|key| !block.braced && release.has_plugin(&key.text)) {
        let error = error(
            key.span,
            format!("`{key}` stands outside any server block, so CoreDNS takes it for a zone"),
        );
        Some(
            error
                .label(name.span, "and this for a plugin")
                .help("move it inside a block, such as `.:53 { … }`"),
        )
    } else if let Some(key) = key.filter(|key| belongs_in(&name.text, &key.text, release)) {
        let error = error(
            key.span,
            format!("`{key}` stands outside any server block, so CoreDNS takes it for a zone"),
        );
        Some(error.help(
            "move it inside a block; in `coredns-custom`, use a key that ends in `.override`",
        ))
    } else if is_zone && let Some(key) = key.filter(|_| !block.braced) {
        let error = error(
            key.span,
            format!("`{key}` starts a server block without braces, which has no end"),
        );
        Some(
            error
                .label(name.span, "so this is read as a plugin")
                .help("remove it, or end it with a comma"),
        )
    } else if is_zone {
        let error = error(
            name.span,
            format!("the server block `{name}` stands inside another"),
        );
        let error = key.into_iter().fold(error, |error, key| {
            error.label(key.span, "this block is still open")
        });
        Some(error.help(match name.via {
            Some(_) => "this file is imported inside a block; whole blocks belong in one that is imported at the top",
            None => "close the block above with `}` first",
        }))
    } else {
        None
    }
}

/// Says why the binary has no such plugin, and what may have been meant.
fn missing(directive: &Directive, block: &Block, release: Release, image: &Image) -> Diagnostic {
    let name = directive.name();
    let error = |message: String| Diagnostic::fatal(Code::NotInRelease, name.span, message);
    let declare = format!("if your image is built with it, pass --plugin {name}");
    if release.has_plugin(&name.text) {
        return error(format!("this image is built without the `{name}` plugin"));
    }
    if let Some(spec) = plugins::find(&name.text) {
        let error = error(format!(
            "the `{name}` plugin {}; this is CoreDNS {release}",
            spec.life().absence(release)
        ));
        return if name.is("proxy") {
            error.help("use `forward`; `coreplan migrate` rewrites it")
        } else {
            error
        };
    }
    if image.description(&name.text).is_some() {
        return error(format!(
            "`{name}` is an out-of-tree plugin, which CoreDNS {release} does not include"
        ))
        .help(declare)
        .settled_by(Some(declaration(directive)));
    }
    let error = error(format!(
        "`{}` is not a plugin of CoreDNS {release}",
        name.text.escape_debug()
    ));
    let takes_it = |plugin: &&str| belongs_in(&name.text, plugin, release);
    let above = block
        .directives
        .iter()
        .take(MAX_LINES_SEARCHED)
        .take_while(|directive| directive.name().span != name.span);
    let owner = above
        .map(|directive| directive.name().text.as_str())
        .filter(takes_it)
        .last();
    match (
        owner.or_else(|| release.plugins().filter(takes_it).last()),
        nearest(&name.text, release.plugins()),
    ) {
        (Some("hosts"), _) => error.help("this line belongs inside braces: `hosts { … }`"),
        (Some(plugin), _) => error.help(format!(
            "it is an option, and belongs inside braces: `{plugin} … {{ … }}`"
        )),
        (None, Some(meant)) => error
            .help(format!("did you mean `{meant}`?"))
            .suggest(meant),
        _ if name.text.starts_with("//") || name.text.starts_with(';') => {
            error.help("comments start with `#`")
        }
        _ if name.text.starts_with(|c: char| c.is_ascii_alphabetic()) => {
            error.help(declare).settled_by(Some(declaration(directive)))
        }
        _ => error.help("each line of a server block starts with a plugin's name"),
    }
}
