//! Commands in RESP, encoded before the clock starts.

#[derive(Default)]
pub struct Requests {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Requests {
    pub fn push(&mut self, words: &[&str]) {
        self.start_command(words.len());
        words.iter().for_each(|word| self.push_word(word.as_bytes()));
    }

    /// That many calls of [`Self::push_word`] must follow.
    pub fn start_command(&mut self, words: usize) {
        self.starts.push(self.bytes.len());
        self.header(b'*', words);
    }

    pub fn push_word(&mut self, word: &[u8]) {
        self.header(b'$', word.len());
        self.bytes.extend_from_slice(word);
        self.bytes.extend_from_slice(b"\r\n");
    }

    fn header(&mut self, kind: u8, length: usize) {
        self.bytes.push(kind);
        self.bytes
            .extend_from_slice(length.format_into(&mut std::fmt::NumBuffer::new()).as_bytes());
        self.bytes.extend_from_slice(b"\r\n");
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bytes of up to `depth` commands at a time, each with its number of commands.
    pub fn chunks(&self, depth: usize) -> impl Iterator<Item = (&[u8], usize)> {
        self.starts.chunks(depth).enumerate().map(move |(n, starts)| {
            let next = self.starts.get((n + 1) * depth);
            let end = next.copied().unwrap_or(self.bytes.len());
            (&self.bytes[starts[0]..end], starts.len())
        })
    }
}
