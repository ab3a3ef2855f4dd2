//! The address that a client's limits are counted by.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use axum::extract::{ConnectInfo, Request};
use ipnet::IpNet;

/// Whoever has an IPv6 address usually has its whole /64.
pub fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

pub fn is_proxy(address: IpAddr, proxies: &[IpNet]) -> bool {
    proxies
        .iter()
        .any(|range| range.contains(&address.to_canonical()))
}

/// Each proxy appends its peer to `X-Forwarded-For`, so entries count from the right, while a trusted proxy wrote them.
pub(super) fn of_client(request: &Request, proxies: &[IpNet]) -> IpAddr {
    let peer = request.extensions().get::<ConnectInfo<SocketAddr>>();
    let mut client = peer.map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip());
    let lines = request.headers().get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    while is_proxy(client, proxies)
        && let Some(hop) = hops.next().and_then(parse_hop)
    {
        client = hop;
    }
    subscriber(client)
}

/// Some proxies add the port.
fn parse_hop(bytes: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(bytes).ok()?.trim();
    let with_port = || text.parse().ok().map(|address: SocketAddr| address.ip());
    text.parse().ok().or_else(with_port)
}
