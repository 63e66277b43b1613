//! Finds the few rules, among thousands, whose fixed text occurs in a name.

/// Each rule's position under its text, sorted by the text.
#[derive(Debug)]
pub struct Index(Vec<(Box<[u8]>, usize)>);

impl Index {
    pub fn new<'t>(texts: impl Iterator<Item = (usize, &'t str)>) -> Self {
        let mut entries: Vec<_> = texts.map(|(position, text)| (Box::from(text.as_bytes()), position)).collect();
        entries.sort_unstable();
        Self(entries)
    }

    /// In ascending order. An empty text occurs in every name.
    pub fn find(&self, name: &str) -> Vec<usize> {
        let (always, sorted) = self.0.split_at(self.0.partition_point(|(text, _)| text.is_empty()));
        let mut found: Vec<usize> = always.iter().map(|(_, position)| *position).collect();
        for start in 0..name.len() {
            // Holds the texts that begin with the bytes read so far, and go on.
            let mut open = sorted;
            for (depth, byte) in name.as_bytes()[start..].iter().enumerate() {
                open = &open[open.partition_point(|(text, _)| text[depth] < *byte)..];
                open = &open[..open.partition_point(|(text, _)| text[depth] == *byte)];
                let complete;
                (complete, open) = open.split_at(open.partition_point(|(text, _)| text.len() == depth + 1));
                found.extend(complete.iter().map(|(_, position)| position));
                if open.is_empty() {
                    break;
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
