//! Thousands of clients on one thread, each with one request under way.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};
use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};

use crate::workload::Requests;

/// What some clients of a crowd ask for.
#[derive(Clone, Copy)]
pub struct Habit {
    pub clients: usize,
    /// Adds the request with this number.
    pub request: fn(&mut Requests, u64),
    /// How many lines an answer has.
    pub lines: usize,
    /// How long a client waits after `TRYAGAIN`.
    pub patience: Duration,
}

/// The replies that the clients of one habit have had.
#[derive(Clone, Copy, Default)]
pub struct Replies {
    pub answers: u32,
    pub refusals: u32,
}

struct Client {
    stream: TcpStream,
    habit: usize,
    reply: Vec<u8>,
}

pub struct Crowd {
    habits: Vec<Habit>,
    clients: Vec<Client>,
    poll: Poll,
    /// For each habit, the clients without a request, and when each will send its next.
    resting: Vec<VecDeque<(Instant, usize)>>,
    requests: u64,
}

impl Crowd {
    pub fn connect(port: u16, habits: &[Habit]) -> Self {
        let (poll, mut clients) = (Poll::new().expect("a poll"), Vec::new());
        let mut resting = vec![VecDeque::new(); habits.len()];
        for (habit, resting) in resting.iter_mut().enumerate() {
            for _ in 0..habits[habit].clients {
                let mut stream = TcpStream::from_std(accepted(port));
                let token = Token(clients.len());
                poll.registry().register(&mut stream, token, Interest::READABLE).expect("register");
                resting.push_back((Instant::now(), clients.len()));
                clients.push(Client { stream, habit, reply: Vec::new() });
            }
        }
        Self { habits: habits.into(), clients, poll, resting, requests: 0 }
    }

    /// Every client asks again and again. The next call goes on where this one stops.
    pub fn keep_asking(&mut self, time: Duration) -> Vec<Replies> {
        let (end, mut replies) =
            (Instant::now() + time, vec![Replies::default(); self.habits.len()]);
        while Instant::now() < end {
            self.wake_rested();
            for (client, is_answer) in self.receive(&mut replies) {
                let habit = self.clients[client].habit;
                match self.habits[habit].patience {
                    patience if is_answer || patience.is_zero() => self.send(client),
                    patience => self.resting[habit].push_back((Instant::now() + patience, client)),
                }
            }
        }
        replies
    }

    /// Every client asks once. `all_sent` is called before any reply is read.
    pub fn ask_once(mut self, all_sent: impl FnOnce()) -> Vec<Replies> {
        let (mut left, mut replies) =
            (self.clients.len(), vec![Replies::default(); self.habits.len()]);
        self.wake_rested();
        all_sent();
        while left > 0 {
            left -= self.receive(&mut replies).len();
        }
        replies
    }

    fn wake_rested(&mut self) {
        let now = Instant::now();
        for habit in 0..self.habits.len() {
            while let Some(&(_, client)) = self.resting[habit].front().filter(|rest| rest.0 <= now)
            {
                self.resting[habit].pop_front();
                self.send(client);
            }
        }
    }

    fn send(&mut self, client: usize) {
        let (client, mut request) = (&mut self.clients[client], Requests::default());
        self.requests += 1;
        (self.habits[client.habit].request)(&mut request, self.requests);
        client.stream.write_all(request.bytes()).expect("send");
    }

    /// Counts the replies that are whole within a moment. Returns each one's client, and whether it
    /// is an answer.
    fn receive(&mut self, replies: &mut [Replies]) -> Vec<(usize, bool)> {
        let (mut events, mut buffer, mut done) =
            (Events::with_capacity(256), [0; 4096], Vec::new());
        self.poll.poll(&mut events, Some(Duration::from_millis(5))).expect("poll");
        for Token(index) in events.iter().map(|event| event.token()) {
            let Client { stream, habit, reply } = &mut self.clients[index];
            match stream.read(&mut buffer) {
                Ok(len) if (1..buffer.len()).contains(&len) => reply.extend(&buffer[..len]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => continue,
                other => panic!("the server hung up, or its reply is too long: {other:?}"),
            }
            let is_answer = reply[0] != b'-';
            let lines = reply.iter().filter(|&&byte| byte == b'\n').count();
            if lines == if is_answer { self.habits[*habit].lines } else { 1 } {
                assert!(is_answer || reply.starts_with(b"-TRYAGAIN"), "{}", reply.escape_ascii());
                replies[*habit].answers += u32::from(is_answer);
                replies[*habit].refusals += u32::from(!is_answer);
                reply.clear();
                done.push((index, is_answer));
            }
        }
        done
    }
}

/// A connection that the server has taken up, so that its queue of new ones cannot overflow.
fn accepted(port: u16) -> std::net::TcpStream {
    let mut stream = std::net::TcpStream::connect((Ipv4Addr::LOCALHOST, port)).expect("connect");
    stream.write_all(b"PING\r\n").expect("send");
    stream.read_exact(&mut [0; b"+PONG\r\n".len()]).expect("receive");
    stream.set_nonblocking(true).expect("set O_NONBLOCK");
    stream
}
