//! Tests that read like a redis-cli session.

use super::{Client, Cluster, Reply, micros, millis};

impl Client {
    /// Runs a script, line by line:
    ///
    /// ```text
    /// # A comment.
    /// CLOCK 2026-03-09T04:00Z
    /// LB.CREATE game DAILY 7
    /// LB.INCRBY game 5 ann AT @2026-03-09T03:59Z  -> [1, '5']
    /// LB.TOP game 1 WITHTIME                      -> [[1, 'ann', '5', '@2026-03-09T03:59Z']]
    /// LB.TOP game 1 PERIOD weekly
    ///     -> ERR ...weekly...
    /// ```
    ///
    /// `CLOCK` sets the test clock, and `@instant` stands for its Unix milliseconds. A reply must
    /// [match](super::Reply::matches) what follows `->`; without an arrow it must not be an error.
    #[track_caller]
    pub fn session(&mut self, script: &str) {
        for step in steps(script) {
            match step {
                Step::Clock(micros) => self.set_clock(micros),
                Step::Call(command, expected) => judge(&command, &self.call(&*command), expected),
            }
        }
    }
}

impl Cluster {
    /// As [`Client::session`], following redirections.
    #[track_caller]
    pub fn session(&mut self, script: &str) {
        for step in steps(script) {
            match step {
                Step::Clock(micros) => self.set_clock(micros),
                Step::Call(command, expected) => judge(&command, &self.call(&*command), expected),
            }
        }
    }
}

enum Step {
    Clock(i64),
    /// A command, and the pattern for its reply if the script has one.
    Call(String, Option<String>),
}

fn steps(script: &str) -> Vec<Step> {
    let (script, mut steps) = (expand_instants(script), Vec::new());
    let lines = script.lines().map(str::trim);
    let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
    while let Some(line) = lines.next() {
        steps.push(if let Some(instant) = line.strip_prefix("CLOCK ") {
            Step::Clock(micros(instant))
        } else if let Some((command, expected)) = line.split_once(" -> ") {
            Step::Call(command.into(), Some(expected.into()))
        } else {
            let arrow = lines.next_if(|next| next.starts_with("-> "));
            Step::Call(line.into(), arrow.map(|arrow| arrow["-> ".len()..].into()))
        });
    }
    steps
}

#[track_caller]
fn judge(command: &str, reply: &Reply, expected: Option<String>) {
    match expected {
        Some(expected) => {
            assert!(reply.matches(&expected), "{command}\n     got: {reply}\nexpected: {expected}")
        }
        None => assert!(!reply.is_error(), "{command} -> {reply}"),
    }
}

/// An `@` that no digit follows, as in an ACL category, stays as it is.
fn expand_instants(script: &str) -> String {
    let mut parts = script.split('@');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        if part.starts_with(|c: char| c.is_ascii_digit()) {
            let end = part.find(|c: char| c.is_whitespace() || c == '\'');
            let (instant, rest) = part.split_at(end.unwrap_or(part.len()));
            expanded.extend([&millis(micros(instant)), rest]);
        } else {
            expanded.extend(["@", part]);
        }
    }
    expanded
}
