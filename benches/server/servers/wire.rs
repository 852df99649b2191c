//! A client that takes as little CPU as it can from the server that it measures.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::ops::Range;

use crate::workload::work::PIPELINE;
use crate::workload::{Pick, Requests, Template};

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

    /// Runs the template over any number of items, which it encodes some thousands at a time.
    pub fn run(&mut self, template: &Template, pick: Pick, items: Range<u64>) {
        let step = template.width * (10 * PIPELINE as u64).div_ceil(template.width);
        for start in items.clone().step_by(step as usize) {
            self.pipeline(&template.encode(pick, start..items.end.min(start + step)), PIPELINE);
        }
    }

    /// Sends the commands, `depth` at a time, and skips their replies.
    pub fn pipeline(&mut self, requests: &Requests, depth: usize) {
        for (bytes, replies) in requests.chunks(depth) {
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
        self.write(requests.bytes());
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
