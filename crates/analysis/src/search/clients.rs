//! Picks a client for each network that is mentioned.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use coreplan_coredns::server::Query;
use ipnet::IpNet;

/// These are tried first, so that a witness comes from an address that looks like a client's.
const USUAL: [IpAddr; 4] = [
    Query::DEFAULT_CLIENT,
    IpAddr::V4(Ipv4Addr::new(203, 0, 113, 7)),
    IpAddr::V4(Ipv4Addr::new(10, 244, 2, 20)),
    IpAddr::V6(Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 0x10)),
];

/// All the networks that are mentioned.
pub struct Networks(HashSet<IpNet>);

impl Networks {
    pub fn new(networks: impl Iterator<Item = IpNet>) -> Self {
        Self(networks.map(|network| network.trunc()).collect())
    }

    /// A client that is in none of the networks, or in none but `0.0.0.0/0`.
    pub fn outsider(&self) -> Option<IpAddr> {
        self.client(IpNet::default())
    }

    /// An address in `network` and in none of the narrower ones.
    pub fn client(&self, network: IpNet) -> Option<IpAddr> {
        let narrower = |address: IpAddr| {
            let lengths = network.prefix_len() + 1..=network.max_prefix_len();
            lengths
                .filter_map(|length| Some(IpNet::new(address, length).ok()?.trunc()))
                .find(|network| self.0.contains(network))
        };
        // This steps over the narrower networks, one at a time, to the first address that none of them holds.
        let free_from = |mut address: IpAddr| {
            while network.contains(&address) {
                let Some(taken) = narrower(address) else {
                    return Some(address);
                };
                address = after(taken.broadcast(), 1)?;
            }
            None
        };
        let usual = USUAL
            .into_iter()
            .find(|address| network.contains(address) && narrower(*address).is_none());
        usual.or_else(|| {
            [10, 1, 0]
                .into_iter()
                .find_map(|offset| free_from(after(network.network(), offset)?))
        })
    }
}

fn after(address: IpAddr, steps: u32) -> Option<IpAddr> {
    Some(match address {
        IpAddr::V4(address) => Ipv4Addr::from_bits(address.to_bits().checked_add(steps)?).into(),
        IpAddr::V6(address) => {
            Ipv6Addr::from_bits(address.to_bits().checked_add(steps.into())?).into()
        }
    })
}
