//! Differences between releases that belong to no one plugin.

use coreplan_syntax::Dialect;

use crate::release::{Release, between, since, until};

changes! {
    SNIPPETS: since("1.0.6"), is spelling => "`(name) { … }` defines a snippet.";
    WILDCARDS_LIMITED: since("1.2.3"), with ["import"], is spelling
        => "An import pattern may hold only one `*` and one `?`.";
    VARIABLE_DIRECTIVES: since("1.3.0"), is spelling => "Variables are replaced in the names of directives too.";
    SUB_BLOCK_IMPORTS: since("1.4.0"), with ["import"], is spelling => "`import` works inside a plugin's sub-block.";
    EMPTY_IMPORTS: since("1.8.0"), with ["import"] => "An empty file can be imported.";
    IMPORT_CYCLES_GUARDED: since("1.13.0"), with ["import"], is spelling
        => "An import cycle is an error instead of a hang.";
    SUB_BLOCKS_END: since("1.13.0"), is spelling
        => "A sub-block whose `}` was swallowed ends with the plugin's last word.";
    LOWER_CASE_KEYS: since("1.14.7") => "Server block zones match queries whatever letter case they are written in.";
    EMPTY_BLOCKS_REFUSE: since("1.8.0") => "A block in which no plugin sees queries answers REFUSED, not SERVFAIL.";
    PLUGINS_FOR_EACH_KEY: until("1.8.4"), is spelling => "Each key of a server block has a cache of its own.";
    FINAL_DOT_COUNTS: since("1.8.4"), is spelling => "A server block's zone must fit in 255 bytes with its final dot.";
    FIRST_BLOCK_WINS: since("1.10.0"), with ["bind"]
        => "Of two blocks for one zone, bound to two spellings of an address, the first answers instead of the last.";
    LATER_KEYS_UNBOUND: between("1.8.5", "1.9.4"), with ["bind"], is spelling
        => "The check for duplicate zones ignores `bind` for all but a block's first key.";
    VIEWS_IN_ANY_ORDER: since("1.14.3"), with ["view"], is spelling
        => "A block with a `view` may follow the plain block for its zone, though it is then never chosen.";
    HTTPS_NEEDS_TLS: between("1.8.0", "1.8.6"), is spelling => "An `https://` block needs the `tls` plugin.";
    LOOKUPS_KEEP_EDNS: since("1.7.1") => "Chased names are asked with the client's buffer size and DO bit.";
    LOOKUPS_COPY_QUERY: since("1.8.5") => "Chased names are asked with all the client's flags and EDNS options.";
    UNHANDLED_OPTIONS_DROPPED: since("1.15.0") => "Replies do not repeat the EDNS options of the query that no plugin handled.";
}

pub fn dialect(release: Release) -> Dialect {
    Dialect {
        snippets: release.has(&SNIPPETS),
        limits_wildcards: release.has(&WILDCARDS_LIMITED),
        variables_in_directive_names: release.has(&VARIABLE_DIRECTIVES),
        imports_in_sub_blocks: release.has(&SUB_BLOCK_IMPORTS),
        imports_empty_files: release.has(&EMPTY_IMPORTS),
        guards_import_cycles: release.has(&IMPORT_CYCLES_GUARDED),
    }
}
