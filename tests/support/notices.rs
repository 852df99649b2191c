//! Keyspace events and invalidations, as they have arrived so far.

use super::{Client, Reply, Server};

impl Server {
    /// A connection that gets the keyspace events of all databases.
    pub fn subscriber(&self) -> Client {
        let mut subscriber = self.client();
        subscriber.ok("PSUBSCRIBE __keyevent@*__:*");
        subscriber
    }
}

impl Client {
    /// The messages that arrive ahead of the reply to a `PING`.
    pub fn messages(&mut self) -> Vec<Reply> {
        self.send(["PING"]);
        let is_pong = |reply: &Reply| reply.matches("PONG") || reply.matches("['pong', '']");
        std::iter::repeat_with(|| self.receive()).take_while(|reply| !is_pong(reply)).collect()
    }

    /// What a [subscriber](Server::subscriber) has got, as `event key`.
    pub fn events(&mut self) -> Vec<String> {
        let event = |message: Reply| {
            let channel = message[2].text();
            format!("{} {}", channel.split_once(':').unwrap().1, message[3].text())
        };
        self.messages().into_iter().map(event).collect()
    }

    /// The keys that a tracking client has been told to drop, in alphabetical order.
    pub fn invalidations(&mut self) -> Vec<String> {
        let mut keys: Vec<_> = self.messages().iter().map(|push| push[1][0].text()).collect();
        keys.sort();
        keys
    }
}
