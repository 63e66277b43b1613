//! Finds the few rules, among thousands, whose fixed text occurs in a name.

/// Each rule's position under its text, sorted by the text.
#[derive(Debug)]
pub struct Index(Vec<Entry>);

type Entry = (Box<str>, usize);

impl Index {
    pub fn new<'t>(texts: impl Iterator<Item = (usize, &'t str)>) -> Self {
        let mut entries: Vec<_> = texts
            .map(|(position, text)| (Box::from(text), position))
            .collect();
        entries.sort_unstable();
        Self(entries)
    }

    /// In ascending order. An empty text occurs in every name.
    pub fn find(&self, name: &str) -> Vec<usize> {
        let mut found = self.search(name);
        found.sort_unstable();
        found.dedup();
        found
    }

    fn search(&self, name: &str) -> Vec<usize> {
        let (always, sorted) = self
            .0
            .split_at(self.0.partition_point(|(text, _)| text.is_empty()));
        let mut found: Vec<usize> = always.iter().map(|(_, position)| *position).collect();
        for start in 0..name.len() {
            // Holds the texts that begin with the bytes read so far, and go on.
            let mut open = sorted;
            for (depth, byte) in name.as_bytes()[start..].iter().enumerate() {
                open = with_byte(open, depth, *byte);
                while let [(text, position), longer @ ..] = open
                    && text.len() == depth + 1
                {
                    found.push(*position);
                    open = longer;
                }
                if open.is_empty() {
                    break;
                }
            }
        }
        found
    }
}

/// The entries that have `byte` at `depth`, among entries that agree on all the bytes before it.
fn with_byte(entries: &[Entry], depth: usize, byte: u8) -> &[Entry] {
    let own = |(text, _): &Entry| text.as_bytes()[depth];
    let rest = &entries[entries.partition_point(|entry| own(entry) < byte)..];
    &rest[..rest.partition_point(|entry| own(entry) == byte)]
}
