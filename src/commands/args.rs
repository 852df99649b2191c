//! Reading a command's arguments.

use std::ops::{Bound, RangeInclusive};

use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Decimal, Percentile, Span, SpanEnd, digits};
use crate::error::{Error, Result};
use crate::host::Arg;
use crate::limits;

macro_rules! keywords {
    ($($keyword:ident $name:literal,)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Keyword { $($keyword),* }
        const KEYWORDS: &[(Keyword, &str)] = &[$((Keyword::$keyword, $name)),*];
    };
}

keywords! {
    Period "PERIOD", At "AT", Id "ID", Best "BEST", Force "FORCE", WithPrev "WITHPREV",
    WithPeriods "WITHPERIODS", WithTime "WITHTIME", Shared "SHARED", Rev "REV", Fill "FILL",
    Buckets "BUCKETS", Across "ACROSS", Member "MEMBER", Members "MEMBERS", Order "ORDER",
    Hourly "HOURLY", Daily "DAILY", Weekly "WEEKLY", Monthly "MONTHLY", Yearly "YEARLY",
    Seasons "SEASONS", NoTotal "NOTOTAL", Tz "TZ", DayStart "DAYSTART", WeekStart "WEEKSTART",
    After "AFTER", Grace "GRACE", Cap "CAP", IdWindow "IDWINDOW", Rolling "ROLLING",
    Movement "MOVEMENT", WatchTop "WATCHTOP", DropZero "DROPZERO", Dense "DENSE", Until "UNTIL",
    Data "DATA", WithData "WITHDATA", Nx "NX", Xx "XX", KeepTime "KEEPTIME", Local "LOCAL",
    ByScore "BYSCORE", Replace "REPLACE", WithMove "WITHMOVE", Json "JSON", Limit "LIMIT",
    Estimate "ESTIMATE",
}

impl Keyword {
    pub fn name(self) -> &'static str {
        KEYWORDS[self as usize].1
    }

    const fn bit(self) -> KeywordSet {
        1 << self as u32
    }

    /// Whether `word` is this keyword in any case. Keywords have only letters, and the two cases of
    /// a letter differ in one bit.
    #[inline]
    fn matches(self, word: &[u8]) -> bool {
        let name = self.name().as_bytes();
        word.len() == name.len()
            && word.iter().zip(name).all(|(&byte, &letter)| byte & !0x20 == letter)
    }
}

/// A bit for each keyword.
type KeywordSet = u64;

const _: () = assert!(KEYWORDS.len() <= KeywordSet::BITS as usize, "KeywordSet must be wider");

/// A command's syntax line, and the keywords in it. A command takes exactly the keywords that its
/// line shows.
pub struct Syntax {
    line: &'static str,
    /// The first word of the line.
    command: &'static str,
    keywords: KeywordSet,
}

impl Syntax {
    pub const fn new(line: &'static str) -> Self {
        let (text, mut keywords) = (line.as_bytes(), 0);
        let (mut start, mut end) = (0, 0);
        while end <= text.len() {
            if end == text.len() || !(text[end].is_ascii_uppercase() || text[end] == b'.') {
                let (word, mut index) = (text.split_at(end).0.split_at(start).1, 0);
                while index < KEYWORDS.len() {
                    let (keyword, name) = KEYWORDS[index];
                    if word.eq_ignore_ascii_case(name.as_bytes()) {
                        keywords |= keyword.bit();
                    }
                    index += 1;
                }
                start = end + 1;
            }
            end += 1;
        }
        let mut name_len = 0;
        while name_len < text.len() && text[name_len] != b' ' {
            name_len += 1;
        }
        Self { line, command: line.split_at(name_len).0, keywords }
    }

    fn find(&self, word: &[u8]) -> Option<Keyword> {
        let mut untried = self.keywords;
        while untried != 0 {
            let keyword = KEYWORDS[untried.trailing_zeros() as usize].0;
            if keyword.matches(word) {
                return Some(keyword);
            }
            untried &= untried - 1;
        }
        None
    }
}

/// The arguments that are still to be read.
pub struct Args<'a> {
    rest: &'a [Arg],
    syntax: &'static Syntax,
    seen: KeywordSet,
}

/// A member, id or source.
#[inline]
pub fn name<'a>(what: &'static str, arg: &'a Arg) -> Result<&'a [u8]> {
    match arg.bytes() {
        bytes if bytes.len() > limits::NAME_BYTES => Err(Error::TooLong(what, bytes.len())),
        bytes => Ok(bytes),
    }
}

#[cold]
fn not_in_range(what: &'static str, range: RangeInclusive<u64>, text: &[u8]) -> Error {
    Error::expected(what, &format!("an integer from {} to {}", range.start(), range.end()), text)
}

/// `None` stands for `all`.
pub fn period_or_all(text: &[u8]) -> Result<Option<PeriodArg>> {
    (!text.eq_ignore_ascii_case(b"all")).then(|| PeriodArg::parse(text)).transpose()
}

#[inline(always)]
fn parse_span_end(what: &'static str, text: &[u8]) -> Result<SpanEnd> {
    match text {
        [.., b'%'] => parse_percent(what, text).map(SpanEnd::Percent),
        _ => parse_rank(what, text).map(SpanEnd::Rank),
    }
}

/// `text` ends in a percent sign.
#[inline(never)]
fn parse_percent(what: &'static str, text: &[u8]) -> Result<Percentile> {
    let percentile = Decimal::parse(&text[..text.len() - 1]).ok().and_then(Percentile::at_most);
    percentile.ok_or_else(|| Error::expected(what, "a percentage from 0% to 100%", text))
}

#[inline(always)]
fn parse_rank(what: &'static str, text: &[u8]) -> Result<i64> {
    let (sign, size) = text.strip_prefix(b"-").map_or((1, text), |size| (-1, size));
    match digits::<i64>(size) {
        Some(rank @ 1..) => Ok(sign * rank),
        _ => Err(Error::expected(what, "a rank: 1 is the first, and -1 the last", text)),
    }
}

/// A bound as `ZCOUNT` takes it. `is_max` says which infinity leaves the range open.
pub fn parse_bound(text: &[u8], is_max: bool) -> Result<Bound<Decimal>> {
    let number = text.strip_prefix(b"(").unwrap_or(text);
    let unsigned = number.strip_prefix(b"-").or(number.strip_prefix(b"+")).unwrap_or(number);
    if !unsigned.eq_ignore_ascii_case(b"inf") && !unsigned.eq_ignore_ascii_case(b"infinity") {
        let value = Decimal::parse(number)?;
        return Ok(if number.len() < text.len() {
            Bound::Excluded(value)
        } else {
            Bound::Included(value)
        });
    }
    Ok(match (number.starts_with(b"-"), is_max) {
        (true, true) => Bound::Excluded(Decimal::MIN),
        (false, false) => Bound::Excluded(Decimal::MAX),
        _ => Bound::Unbounded,
    })
}

/// The entries that two arguments enclose.
#[derive(Clone, Copy)]
pub enum Selection {
    Ranks(Span),
    Scores(Bound<Decimal>, Bound<Decimal>),
}

impl Selection {
    #[inline(always)]
    pub fn parse(ends: [&[u8]; 2], by_score: bool) -> Result<Self> {
        match by_score {
            true => Ok(Self::Scores(parse_bound(ends[0], false)?, parse_bound(ends[1], true)?)),
            false => Ok(Self::Ranks(Span {
                from: parse_span_end("from", ends[0])?,
                to: parse_span_end("to", ends[1])?,
            })),
        }
    }
}

impl<'a> Args<'a> {
    /// `arity` counts as the server does: the name included, and negative for "at least". The server
    /// is not told, since its error would not show the syntax.
    #[inline]
    pub fn new(rest: &'a [Arg], syntax: &'static Syntax, arity: isize) -> Result<Self> {
        let (args, given) = (Self { rest, syntax, seen: 0 }, rest.len() as isize + 1);
        if given == arity || arity < 0 && given >= -arity {
            Ok(args)
        } else {
            Err(args.miscounted())
        }
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [Arg]> {
        self.rest.split_off(..count).ok_or_else(|| self.miscounted())
    }

    pub fn command(&self) -> &'static str {
        self.syntax.command
    }

    pub fn miscounted(&self) -> Error {
        Error::Arity(self.syntax.line)
    }

    #[inline]
    pub fn key(&mut self) -> Result<&'a Arg> {
        self.rest.split_off_first().ok_or_else(|| self.miscounted())
    }

    #[inline]
    pub fn text(&mut self) -> Result<&'a [u8]> {
        self.key().map(Arg::bytes)
    }

    #[inline]
    pub fn name(&mut self, what: &'static str) -> Result<&'a [u8]> {
        name(what, self.key()?)
    }

    #[inline]
    pub fn integer(&mut self, what: &'static str, range: RangeInclusive<u64>) -> Result<u64> {
        let text = self.text()?;
        let number = digits(text).filter(|number| range.contains(number));
        number.ok_or_else(|| not_in_range(what, range, text))
    }

    /// A number of rows, at least `least`.
    pub fn count(&mut self, what: &'static str, least: u64) -> Result<u64> {
        self.integer(what, least..=i64::MAX as u64)
    }

    /// The most rows that `LIMIT` lets through. A negative number stands for all, as in `ZRANGE`.
    pub fn count_or_all(&mut self, what: &'static str) -> Result<u64> {
        let negated = self.rest.first().and_then(|arg| arg.bytes().strip_prefix(b"-"));
        match negated.and_then(digits::<u64>) {
            Some(1..) => self.text().map(|_| u64::MAX),
            _ => self.count(what, 0),
        }
    }

    /// Two ranks.
    pub fn span(&mut self) -> Result<Span> {
        Ok(Span::ranks(parse_rank("from", self.text()?)?, parse_rank("to", self.text()?)?))
    }

    /// `None` stands for `all`.
    pub fn period_or_all(&mut self) -> Result<Option<PeriodArg>> {
        period_or_all(self.text()?)
    }

    /// A count of other keys, and those keys.
    pub fn other_keys(&mut self) -> Result<&'a [Arg]> {
        let count = self.integer("the number of other keys", 0..=limits::BOARDS as u64 - 1)?;
        self.take(count as usize)
    }

    /// All that is left, as at least one group of `size` arguments.
    pub fn batch(
        &mut self,
        size: usize,
        what: &'static str,
    ) -> Result<impl Iterator<Item = &'a [Arg]> + use<'a>> {
        if self.rest.is_empty() || !self.rest.len().is_multiple_of(size) {
            return Err(self.miscounted());
        } else if self.rest.len() / size > limits::BATCH {
            return Err(Error::TooMany(what, limits::BATCH));
        }
        Ok(std::mem::take(&mut self.rest).chunks_exact(size))
    }

    pub fn has_more(&self) -> bool {
        !self.rest.is_empty()
    }

    /// Whether the next argument starts as a number does.
    pub fn is_at_number(&self) -> bool {
        self.rest.first().is_some_and(|arg| matches!(arg.bytes(), [b'-' | b'0'..=b'9', ..]))
    }

    /// Takes the next argument if it is one of the command's keywords.
    #[inline]
    pub fn keyword(&mut self) -> Result<Option<Keyword>> {
        let Some((word, rest)) = self.rest.split_first() else {
            return Ok(None);
        };
        let Some(keyword) = self.syntax.find(word.bytes()) else {
            return Ok(None);
        };
        if self.has(keyword) {
            return Err(Error::RepeatedOption(keyword.name()));
        }
        self.seen |= keyword.bit();
        self.rest = rest;
        Ok(Some(keyword))
    }

    /// Whether `keyword` has been read.
    pub fn has(&self, keyword: Keyword) -> bool {
        self.seen & keyword.bit() != 0
    }

    pub fn require_not_both(&self, a: Keyword, b: Keyword) -> Result<()> {
        if self.has(a) && self.has(b) { Err(Error::Conflict(a.name(), b.name())) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn end(&self) -> Result<()> {
        let [extra, ..] = self.rest else { return Ok(()) };
        Err(Error::UnknownOption(extra.bytes().into(), self.syntax.line))
    }
}
