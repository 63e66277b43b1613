//! resolv.conf, which is never invalid: lines that mean nothing are skipped.

#[derive(Clone, Debug, PartialEq)]
pub struct ResolvConf {
    /// As written; CoreDNS does not check that they are addresses.
    pub nameservers: Vec<String>,
    pub search: Vec<String>,
    pub ndots: usize,
}

impl ResolvConf {
    pub const PATH: &str = "/etc/resolv.conf";

    pub fn parse(text: &str) -> Self {
        let mut conf = Self {
            nameservers: Vec::new(),
            search: Vec::new(),
            ndots: 1,
        };
        for line in text.lines() {
            let mut words = line.split_whitespace().map(String::from);
            match words.next().as_deref() {
                Some("nameserver") => conf.nameservers.extend(words.next()),
                Some("domain") => conf.search = words.take(1).collect(),
                Some("search") => conf.search = words.collect(),
                Some("options") => {
                    let mut given = words
                        .filter_map(|word| Some(word.strip_prefix("ndots:")?.parse().unwrap_or(0)));
                    conf.ndots = given.next_back().unwrap_or(conf.ndots).min(15);
                }
                _ => {}
            }
        }
        conf
    }

    /// The absolute names that a stub resolver tries for `name`, in order.
    pub fn candidates(&self, name: &str) -> Vec<String> {
        if name.ends_with('.') {
            return vec![name.into()];
        }
        let mut names: Vec<String> = self
            .search
            .iter()
            .map(|domain| crate::dns::name::join(name, &crate::dns::name::fqdn(domain)))
            .collect();
        names.insert(
            if name.matches('.').count() >= self.ndots {
                0
            } else {
                names.len()
            },
            format!("{name}."),
        );
        names
    }
}
