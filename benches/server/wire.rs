//! A client that takes as little CPU as it can from the server that it measures.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};

/// Commands, encoded ahead of time.
#[derive(Default)]
pub struct Requests {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Requests {
    pub fn push(&mut self, words: &[impl AsRef<[u8]>]) {
        self.starts.push(self.bytes.len());
        self.header(b'*', words.len());
        for word in words {
            self.header(b'$', word.as_ref().len());
            self.bytes.extend_from_slice(word.as_ref());
            self.bytes.extend_from_slice(b"\r\n");
        }
    }

    fn header(&mut self, kind: u8, length: usize) {
        self.bytes.push(kind);
        self.bytes.extend_from_slice(itoa::Buffer::new().format(length).as_bytes());
        self.bytes.extend_from_slice(b"\r\n");
    }

    /// The bytes of up to `depth` commands at a time, each with its number of commands.
    pub fn windows(&self, depth: usize) -> impl Iterator<Item = (&[u8], usize)> {
        self.starts.chunks(depth).enumerate().map(move |(n, starts)| {
            let next = self.starts.get((n + 1) * depth);
            let end = next.copied().unwrap_or(self.bytes.len());
            (&self.bytes[starts[0]..end], starts.len())
        })
    }
}

pub struct Wire {
    stream: BufReader<TcpStream>,
    line: String,
}

impl Wire {
    pub fn connect(port: u16) -> Self {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).expect("connect");
        stream.set_nodelay(true).expect("set TCP_NODELAY");
        Self { stream: BufReader::with_capacity(1 << 16, stream), line: String::new() }
    }

    /// Sends the commands, `depth` at a time, and skips their replies.
    pub fn pipeline(&mut self, requests: &Requests, depth: usize) {
        for (bytes, replies) in requests.windows(depth) {
            self.write(bytes);
            (0..replies).for_each(|_| self.skip_reply());
        }
    }

    /// Sends one command, whose reply is a number.
    pub fn ask(&mut self, words: &[&str]) -> i64 {
        let mut requests = Requests::default();
        requests.push(words);
        self.send(&requests);
        self.number()
    }

    pub fn send(&mut self, requests: &Requests) {
        self.write(&requests.bytes);
    }

    fn write(&mut self, bytes: &[u8]) {
        self.stream.get_mut().write_all(bytes).expect("send");
    }

    /// A reply that is an integer, or a bulk string that holds one.
    pub fn number(&mut self) -> i64 {
        match self.header() {
            (b':', number) => number,
            (b'$', 1..) => self.read_line().parse().expect("a whole number"),
            _ => panic!("the server replied {}", self.line),
        }
    }

    /// A nil or empty reply fails like an error, since a read that finds nothing is too cheap.
    fn skip_reply(&mut self) {
        let (mut kind, mut length) = self.header();
        assert!(length >= 0 && (kind, length) != (b'*', 0), "an empty reply");
        let mut pending = 0;
        loop {
            match kind {
                b'*' => pending += length.max(0),
                b'$' if length >= 0 => self.skip_bytes(length as usize + 2),
                _ => {}
            }
            if pending == 0 {
                return;
            }
            pending -= 1;
            (kind, length) = self.header();
        }
    }

    /// The type of the next value, and its length or integer if it has one.
    fn header(&mut self) -> (u8, i64) {
        let line = self.read_line();
        match line.as_bytes()[0] {
            b'-' => panic!("the server replied {line}"),
            kind @ (b'*' | b'$' | b':') => (kind, line[1..].parse().expect("a number")),
            kind => (kind, 0),
        }
    }

    fn read_line(&mut self) -> &str {
        self.line.clear();
        let read = self.stream.read_line(&mut self.line).expect("receive");
        assert!(read > 0, "the server hung up");
        &self.line[..read - 2]
    }

    fn skip_bytes(&mut self, mut count: usize) {
        while count > 0 {
            let available = self.stream.fill_buf().expect("receive").len().min(count);
            assert!(available > 0, "the server hung up");
            self.stream.consume(available);
            count -= available;
        }
    }
}
