/// A member's entry in one period, on its way between a board and a file.
#[derive(Clone, Default)]
pub struct Row {
    pub member: Vec<u8>,
    /// As the server takes it, with `#` between columns.
    pub score: String,
    /// Unix microseconds, or 0 if it has none.
    pub time: i64,
    pub data: Vec<u8>,
    /// Its line in the file that it came from, if it did.
    pub line: u64,
}
