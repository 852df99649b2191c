//! A command, written as at a redis-cli prompt or built from binary arguments.

use std::fmt;

use redis::ToRedisArgs;

#[derive(Clone, PartialEq, Eq)]
pub struct Command(pub Vec<Vec<u8>>);

/// Splits a line at white space. A word in `'quotes'` may be empty, or hold spaces and the escapes
/// that replies are shown with: `\xNN`, `\n`, `\r`, `\t`, `\\`, `\'`.
pub fn cmd(line: &str) -> Command {
    let mut bytes = line.bytes();
    let mut words = Vec::new();
    while let Some(first) = bytes.find(|byte| !byte.is_ascii_whitespace()) {
        words.push(if first == b'\'' {
            quoted_word(&mut bytes).unwrap_or_else(|| panic!("bad quoting in: {line}"))
        } else {
            let rest = bytes.by_ref().take_while(|b| !b.is_ascii_whitespace());
            [first].into_iter().chain(rest).collect()
        });
    }
    Command(words)
}

fn quoted_word(bytes: &mut impl Iterator<Item = u8>) -> Option<Vec<u8>> {
    let mut word = Vec::new();
    loop {
        word.push(match bytes.next()? {
            b'\'' => return Some(word),
            b'\\' => match bytes.next()? {
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                b'x' => {
                    let digits = [bytes.next()?, bytes.next()?];
                    u8::from_str_radix(str::from_utf8(&digits).ok()?, 16).ok()?
                }
                other => other,
            },
            other => other,
        });
    }
}

impl Command {
    /// Appends text, bytes or a number as one argument, or a list of them as several.
    #[must_use]
    pub fn arg(mut self, value: impl ToRedisArgs) -> Self {
        value.write_redis_args(&mut self.0);
        self
    }

    /// Appends the words of a line, split as by [`cmd`].
    #[must_use]
    pub fn words(mut self, line: &str) -> Self {
        self.0.extend(cmd(line).0);
        self
    }
}

impl From<&str> for Command {
    fn from(line: &str) -> Self {
        cmd(line)
    }
}

impl From<String> for Command {
    fn from(line: String) -> Self {
        cmd(&line)
    }
}

impl From<&Command> for Command {
    fn from(command: &Command) -> Self {
        command.clone()
    }
}

/// The line that [`cmd`] would turn back into this command.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, word) in self.0.iter().enumerate() {
            let gap = if index == 0 { "" } else { " " };
            let shown = word.escape_ascii().to_string();
            if word.is_empty() || word.contains(&b' ') || shown.len() != word.len() {
                write!(f, "{gap}'{shown}'")?;
            } else {
                write!(f, "{gap}{shown}")?;
            }
        }
        Ok(())
    }
}
