//! How long a reply can outlive a change at its source.

/// The longest that the caches on a query's way can go on giving an old reply. All times are seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Life {
    /// How long after the change a client can still get it, while its source is healthy.
    pub served: u64,
    /// The same, while its source fails.
    pub served_in_outage: u64,
    /// The TTL that the last such client is given.
    pub last_ttl: u32,
}

impl Life {
    /// How long it can be in use, if clients keep it for its TTL.
    pub fn total(self) -> u64 {
        self.served + u64::from(self.last_ttl)
    }

    pub fn total_in_outage(self) -> u64 {
        self.served_in_outage + u64::from(self.last_ttl)
    }

    fn longer(self, other: Self) -> Self {
        std::cmp::max_by_key(self, other, |life| life.total_in_outage())
    }
}

/// The lives of both kinds of reply for one name. For the kind that the name does not have now, it is the worst case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lives {
    pub answer: Life,
    /// That of an NXDOMAIN or an empty answer.
    pub denial: Life,
}

impl Lives {
    /// The lives of a reply that was made from two others.
    pub fn longer(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let (Some(first), Some(second)) = (first, second) else {
            return first.or(second);
        };
        Some(Self {
            answer: first.answer.longer(second.answer),
            denial: first.denial.longer(second.denial),
        })
    }
}
