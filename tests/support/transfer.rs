//! Carrying a board through the client, from one key to another.

use super::{Client, Command, Reply, cmd};

impl Client {
    /// Every chunk that `LB.EXPORT` gives for `key`.
    #[track_caller]
    pub fn export(&mut self, key: &str) -> Vec<Vec<u8>> {
        let chunks = self.scan(|cursor| cmd("LB.EXPORT").arg(key).arg(cursor));
        chunks.iter().map(|chunk| chunk.bytes().to_vec()).collect()
    }

    #[track_caller]
    pub fn import(&mut self, key: &str, chunks: &[Vec<u8>]) {
        for chunk in chunks {
            self.check(cmd("LB.IMPORT").arg(key).arg(chunk), "OK");
        }
    }

    #[track_caller]
    pub fn dump_and_restore(&mut self, from: &str, to: &str) {
        let payload = self.ok(cmd("DUMP").arg(from));
        self.ok(cmd("RESTORE").arg(to).arg(0).arg(payload.bytes()).arg("REPLACE"));
    }

    /// Follows a command that replies `[next cursor, page]` from cursor "0" back to "0".
    #[track_caller]
    pub fn scan(&mut self, command: impl Fn(&[u8]) -> Command) -> Vec<Reply> {
        let mut cursor = b"0".to_vec();
        let mut pages = Vec::new();
        loop {
            let reply = self.ok(command(&cursor));
            cursor = reply[0].bytes().to_vec();
            pages.push(reply[1].clone());
            if cursor == b"0" {
                return pages;
            }
        }
    }
}
