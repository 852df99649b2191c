//! One connection, on which an error is a reply like any other.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use super::time::PATIENCE;
use super::{Command, Reply, wait_until};

pub struct Client {
    stream: TcpStream,
    parser: redis::Parser,
    /// The test clock as last set through this connection.
    pub(super) clock: Option<i64>,
}

/// A signal breaks off a read that has a time-out, and the parser would take that for an error.
struct Uninterrupted<'a>(&'a TcpStream);

impl Read for Uninterrupted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }
}

impl Client {
    pub(super) fn connect(port: u16) -> Self {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).expect("the server accepts");
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self { stream, parser: redis::Parser::new(), clock: None }
    }

    /// Sends commands without waiting for their replies.
    #[track_caller]
    pub fn send(&mut self, commands: impl IntoIterator<Item: Into<Command>>) -> usize {
        let pack = |command| redis::pack_command(&Into::<Command>::into(command).0);
        let packed: Vec<_> = commands.into_iter().map(pack).collect();
        self.stream.write_all(&packed.concat()).expect("the server reads");
        packed.len()
    }

    /// The next reply or push message.
    #[track_caller]
    pub fn receive(&mut self) -> Reply {
        self.parser.parse_value(Uninterrupted(&self.stream)).expect("the server replies").into()
    }

    #[track_caller]
    pub fn call(&mut self, command: impl Into<Command>) -> Reply {
        self.send([command]);
        self.receive()
    }

    /// Calls a command that must not fail.
    #[track_caller]
    pub fn ok(&mut self, command: impl Into<Command>) -> Reply {
        let command = command.into();
        let reply = self.call(&command);
        assert!(!reply.is_error(), "{command} -> {reply}");
        reply
    }

    /// Calls a command whose reply must [match](Reply::matches) `expected`.
    #[track_caller]
    pub fn check(&mut self, command: impl Into<Command>, expected: &str) {
        let command = command.into();
        let reply = self.call(&command);
        assert!(reply.matches(expected), "{command}\n     got: {reply}\nexpected: {expected}");
    }

    #[track_caller]
    pub fn pipeline(&mut self, commands: impl IntoIterator<Item: Into<Command>>) -> Vec<Reply> {
        (0..self.send(commands)).map(|_| self.receive()).collect()
    }

    /// A pipeline in which no command may fail.
    #[track_caller]
    pub fn all_ok(&mut self, commands: impl IntoIterator<Item: Into<Command>>) -> Vec<Reply> {
        let replies = self.pipeline(commands);
        if let Some(index) = replies.iter().position(Reply::is_error) {
            panic!("command {index} of the pipeline -> {}", replies[index]);
        }
        replies
    }

    /// Freezes the module's clock at these Unix microseconds; 0 is the real clock. Outside a
    /// transaction it then [settles](Self::settle), so that the timer cannot race the next command.
    #[track_caller]
    pub fn set_clock(&mut self, micros: i64) {
        if !self.set_clock_unsettled(micros).matches("QUEUED") {
            self.settle();
        }
    }

    /// For a server that may not do what falls due, as in a pause or while it imports a slot.
    #[track_caller]
    pub fn set_clock_unsettled(&mut self, micros: i64) -> Reply {
        self.clock = Some(micros);
        self.ok(format!("CONFIG SET rankboard.test-clock {micros}"))
    }

    /// Waits until the timer, if the server has one, has done all that is due at the present clock.
    #[track_caller]
    pub fn settle(&mut self) {
        wait_until("no board is due", || {
            self.info("INFO rankboard", "rankboard_boards_due").is_none_or(|due| due == "0")
        });
    }

    /// A digest of all keys and their contents, once the timer has nothing to change.
    #[track_caller]
    pub fn digest(&mut self) -> String {
        self.settle();
        self.ok("DEBUG DIGEST").text()
    }

    /// One field of `INFO` or `CLUSTER INFO`, whichever `command` asks for.
    #[track_caller]
    pub fn info(&mut self, command: &str, field: &str) -> Option<String> {
        let text = self.ok(command).text();
        let value = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value.map(str::to_owned)
    }

    /// A numeric field of `INFO`.
    #[track_caller]
    pub fn stat(&mut self, field: &str) -> i64 {
        let command = if field.starts_with("rankboard_") { "INFO rankboard" } else { "INFO" };
        let number = self.info(command, field).and_then(|text| text.parse().ok());
        number.unwrap_or_else(|| panic!("INFO has no number named {field}"))
    }
}
