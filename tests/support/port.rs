//! Loopback ports that parallel tests cannot take from each other.

use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream, UdpSocket};
use std::os::fd::OwnedFd;

/// Below the range from which the system numbers outgoing connections.
const CANDIDATES: std::ops::Range<u16> = 20_000..32_000;

/// A TCP port number that stays ours while its server starts, dies and starts again.
///
/// The UDP port of the same number serves as a lock that holds between processes and that the system
/// releases however this one ends.
pub struct Port {
    pub number: u16,
    _lock: UdpSocket,
}

impl Port {
    pub fn reserve() -> Self {
        (0..1000)
            .find_map(|_| {
                let number = rand::random_range(CANDIDATES);
                let _lock = UdpSocket::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
                let probe = TcpListener::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
                // Closing is not enough: a child that another thread is just starting has a copy of
                // the socket, which would go on listening.
                TcpStream::from(OwnedFd::from(probe)).shutdown(Shutdown::Both).ok()?;
                Some(Self { number, _lock })
            })
            .expect("a free loopback port")
    }
}
