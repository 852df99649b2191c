//! A cluster in which the module's messages to one node pass through a test's hands.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::{Cluster, Server};

/// The type that the cluster bus gives to the messages of modules.
pub const MODULE_MESSAGE: u16 = 9;
// The framing of the server's cluster bus. Valkey has a short header too, marked in the type.
const SHORT_HEADER_FLAG: u16 = 0x8000;
const HEADER_BYTES: [usize; 2] = [2256, 16];
/// The module's id, the length of the payload, and the module's own type of message.
const MODULE_HEADER_BYTES: usize = 8 + 4 + 1;

type Tamper = Arc<Mutex<dyn FnMut(&[u8]) -> Vec<Vec<u8>> + Send>>;

impl Cluster {
    /// Two masters, with a relay in front of the bus port of node 1. For each of the module's
    /// messages, the node gets those that `tamper` returns.
    pub fn with_relay(tamper: impl FnMut(&[u8]) -> Vec<Vec<u8>> + Send + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = listener.local_addr().unwrap().port();
        let announce = format!("cluster-announce-bus-port {port}");
        let node = |more| Server::with(&[Self::NODE, Self::PATIENT, more]);
        let nodes = vec![node(""), node(&announce)];
        let (bus_port, tamper) = (nodes[1].bus_port(), Arc::new(Mutex::new(tamper)));
        thread::spawn(move || accept(&listener, bus_port, tamper));
        Self::of(nodes, 2)
    }
}

fn accept(listener: &TcpListener, bus_port: u16, tamper: Tamper) -> io::Result<()> {
    loop {
        let peer = listener.accept()?.0;
        let node = TcpStream::connect((Ipv4Addr::LOCALHOST, bus_port))?;
        node.set_nodelay(true)?;
        peer.set_nodelay(true)?;
        let (mut from_node, mut to_peer) = (node.try_clone()?, peer.try_clone()?);
        let tamper = tamper.clone();
        thread::spawn(move || io::copy(&mut from_node, &mut to_peer));
        thread::spawn(move || forward(peer, node, &tamper));
    }
}

fn forward(mut peer: TcpStream, mut node: TcpStream, tamper: &Tamper) -> io::Result<()> {
    loop {
        let mut frame = vec![0; 16];
        peer.read_exact(&mut frame)?;
        frame.resize(u32::from_be_bytes(frame[4..8].try_into().unwrap()) as usize, 0);
        peer.read_exact(&mut frame[16..])?;
        let kind = u16::from_be_bytes([frame[12], frame[13]]);
        if kind & !SHORT_HEADER_FLAG != MODULE_MESSAGE {
            node.write_all(&frame)?;
            continue;
        }
        let header = HEADER_BYTES[usize::from(kind & SHORT_HEADER_FLAG != 0)];
        let (head, payload) = frame.split_at(header + MODULE_HEADER_BYTES);
        let payloads = tamper.lock().unwrap()(payload);
        for payload in payloads {
            node.write_all(&reframe(head, &payload))?;
        }
    }
}

/// A frame that the server takes for sound, around another payload.
fn reframe(head: &[u8], payload: &[u8]) -> Vec<u8> {
    let mut frame = [head, payload].concat();
    for (at, len) in [(4, frame.len()), (head.len() - 5, payload.len())] {
        frame[at..at + 4].copy_from_slice(&(len as u32).to_be_bytes());
    }
    frame
}
