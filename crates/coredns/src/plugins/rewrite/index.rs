//! Finds the few rules, among thousands, whose fixed text occurs in a name.

/// So few texts are quicker to try one by one.
const FEW: usize = 8;

/// Each rule's position under its text, sorted by the text.
#[derive(Debug)]
pub struct Index(Vec<Entry>);

type Entry = (Box<str>, usize);

impl Index {
    pub fn new<'t>(texts: impl Iterator<Item = (usize, &'t str)>) -> Self {
        let mut entries: Vec<_> = texts.map(|(position, text)| (Box::from(text), position)).collect();
        entries.sort_unstable();
        Self(entries)
    }

    /// In ascending order. An empty text occurs in every name.
    pub fn find(&self, name: &str) -> Vec<usize> {
        let mut found = if self.0.len() <= FEW { self.try_each(name) } else { self.search(name) };
        found.sort_unstable();
        found.dedup();
        found
    }

    fn try_each(&self, name: &str) -> Vec<usize> {
        self.0.iter().filter(|(text, _)| name.contains(&**text)).map(|(_, position)| *position).collect()
    }

    fn search(&self, name: &str) -> Vec<usize> {
        let (always, sorted) = self.0.split_at(self.0.partition_point(|(text, _)| text.is_empty()));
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

/// Those with `byte` at `depth`, among entries that agree before it. The two ends mostly settle it without a search.
fn with_byte(entries: &[Entry], depth: usize, byte: u8) -> &[Entry] {
    let own = |(text, _): &Entry| text.as_bytes()[depth];
    match entries.first().map(own).zip(entries.last().map(own)) {
        Some((first, last)) if first == byte && last == byte => entries,
        Some((first, last)) if (first..=last).contains(&byte) => {
            let rest = &entries[entries.partition_point(|entry| own(entry) < byte)..];
            &rest[..rest.partition_point(|entry| own(entry) == byte)]
        }
        _ => &[],
    }
}
