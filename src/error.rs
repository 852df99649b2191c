//! Every error that a client can get, with its wording: what is wrong, then what would be right.

use std::fmt;

use crate::limits;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A user's text inside a message: cut short, and escaped so that the message stays one ASCII line.
#[derive(Clone, Debug, PartialEq)]
pub struct Quoted(Box<str>);

impl From<&[u8]> for Quoted {
    #[cold]
    fn from(text: &[u8]) -> Self {
        const SHOWN: usize = 64;
        let more = if text.len() > SHOWN { "..." } else { "" };
        Self(format!("'{}{more}'", text[..text.len().min(SHOWN)].escape_ascii()).into())
    }
}

impl fmt::Display for Quoted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    // Arguments
    #[error("wrong number of arguments; the syntax is {0}")]
    Arity(&'static str),
    #[error("unknown option {0}; the syntax is {1}")]
    UnknownOption(Quoted, &'static str),
    #[error("{0} is given twice")]
    RepeatedOption(&'static str),
    #[error("{0} and {1} cannot be combined")]
    Conflict(&'static str, &'static str),
    #[error("{0} needs {1}")]
    Needs(&'static str, &'static str),
    #[error("{0} must be {1}, not {2}")]
    Expected(&'static str, Box<str>, Quoted),
    #[error("too many {0}; the limit is {1}")]
    TooMany(&'static str, usize),
    #[error("the {0} has {1} bytes; the limit is {limit}", limit = limits::NAME_BYTES)]
    TooLong(&'static str, usize),
    #[error("too many bytes in one write; the members' bytes times their periods may come to {} MB, so send fewer at a time", limits::WRITE_BYTES >> 20)]
    TooManyBytes,
    #[error(
        "PERIOD is not an option here: LB.REM, LB.HIDE and LB.UNHIDE act on every period, and LB.REMFROM key period member removes from one; send a member named PERIOD by itself"
    )]
    PeriodAmongMembers,
    #[error(
        "{0} is not an option here; send the command to the member's own board, and a member of that name by itself"
    )]
    BoardsAmongMembers(Quoted),
    #[error("entry {0}: {1}")]
    InEntry(usize, Box<Error>),
    #[error("board {0}: {1}")]
    OnBoard(Quoted, Box<Error>),
    #[error("key {0} is named twice")]
    RepeatedKey(Quoted),
    #[error("invalid cursor; pass 0, or the cursor that the last call returned")]
    BadCursor,
    #[error("the cursor belongs to another period or order; start again from 0")]
    ForeignCursor,

    // Scores and times
    #[error(
        "{0} is not a number; a score has digits, with an optional sign, point and exponent, and comes before its member"
    )]
    NotANumber(Quoted),
    #[error("{0} is not finite; a score is an exact decimal, never nan or inf")]
    NotFinite(Quoted),
    #[error("{0} is not a number; write a point for decimals, and no comma")]
    Comma(Quoted),
    #[error("{0} is out of range; a score lies between {min} and {max}", min = i64::MIN, max = i64::MAX)]
    OutOfRange(Quoted),
    #[error(
        "the sum would overflow, out of range; a score lies between {} and {}",
        i64::MIN,
        i64::MAX
    )]
    Overflow,
    #[error(
        "the score has {given} column(s) but the board has {wanted}; give every column, joined by #"
    )]
    Columns { given: usize, wanted: usize },
    #[error("{0} is not a time; give Unix milliseconds")]
    NotATime(Quoted),
    #[error("time {0} looks like seconds; give Unix milliseconds")]
    TimeInSeconds(Quoted),
    #[error(
        "time {0} is in the future, too far ahead of the server; an event may be up to 10 minutes ahead, in Unix milliseconds"
    )]
    TimeAhead(Quoted),

    // Periods
    #[error(
        "{0} is not a period; use total, a kind such as daily or daily-1, or a label such as 2026-08-22, 2026-W34, season:spring or last:7d"
    )]
    NotAPeriod(Quoted),
    #[error("the period is outside the years 1 to 9998")]
    PeriodOutOfRange,
    #[error("the board has no {name} period; add it with LB.ALTER key {} n, or LB.CREATE for a new key", setting.to_uppercase())]
    NoSuchKind { name: &'static str, setting: &'static str },
    #[error("the board has no total period; it was created with NOTOTAL")]
    NoTotal,
    #[error("no hour starts then in the board's time zone; the nearest label is {0}")]
    NoSuchHour(Quoted),
    #[error("the board has no season {0}; start it with LB.SEASON")]
    NoSuchSeason(Quoted),
    #[error("no season had started by then; start one with LB.SEASON")]
    NoSeasonYet,
    #[error("that {0} period is no longer kept; the board keeps {1}")]
    NotKept(&'static str, u32),
    #[error("period {0} is in the future; a period takes scores from 10 minutes before its start")]
    NotStarted(Quoted),
    #[error("period {0} is sealed; only a write with FORCE changes its scores")]
    Sealed(Quoted),
    #[error("the time is outside period {0}; leave out PERIOD, or give a time within it")]
    OutsidePeriod(Quoted),
    #[error(
        "no period takes the event: it is too late for any that is kept and not sealed, or it falls in no season"
    )]
    NoOpenPeriod,
    #[error("the board has several kinds of period; say PERIOD p or PERIOD all, or use BEST")]
    SetNeedsPeriod,
    #[error("the board has no window {0}; add it with LB.ALTER key ROLLING {0}")]
    NoSuchWindow(Box<str>),
    #[error("a window is worked out from its days, hours or minutes, so only reads can name it")]
    WindowNamed,
    #[error("a span needs two periods of one kind, the earlier first, as in daily-6..daily")]
    BadSpan,
    #[error("the board keeps no earlier ranks; add them with LB.ALTER key MOVEMENT daily")]
    NoMovement,
    #[error(
        "the board has {0} MOVEMENT, so only longer periods have earlier ranks, and no window does"
    )]
    NoMovementIn(&'static str),
    #[error("the board keeps no dense ranks; add them with LB.ALTER key DENSE")]
    NotDense,
    #[error(
        "DENSE cannot be part of a global read, since the boards may share scores; use SHARED, or read one board"
    )]
    DenseGlobal,
    #[error("FORCE needs one PERIOD")]
    ForceNeedsPeriod,

    // Settings and seasons
    #[error("no such board; make it with LB.CREATE")]
    NoSuchBoard,
    #[error("the board of this name had settings, and is gone; make it again with LB.CREATE")]
    SettingsLost,
    #[error("no such board, and rankboard.plain-boards is off; make it with LB.CREATE")]
    PlainBoardsOff,
    #[error("that would drop period {0}, which has entries; add FORCE if that is meant")]
    WouldDrop(Quoted),
    #[error("NOTOTAL leaves no period; add a kind such as DAILY 7")]
    NoKinds,
    #[error("the board exists with a different {0}, which cannot be changed")]
    FixedSetting(&'static str),
    #[error("the key holds a plain board with entries, which cannot take {0}; use a new key")]
    CannotAdopt(&'static str),
    #[error("a season's name has 1 to {} bytes", limits::SEASON_NAME_BYTES)]
    SeasonName,
    #[error("season {0} has already started; a new season needs a new name")]
    SeasonUsed(Quoted),
    #[error(
        "the start must be later than {0}: the start of the season before, or the last event counted in it"
    )]
    SeasonTooEarly(Quoted),
    #[error(
        "the start must stay before the next season, and before the events that this one has counted"
    )]
    SeasonTooLate,
    #[error("UNTIL must be later than {0}: the season's start, or the last event counted in it")]
    SeasonEndsTooEarly(Quoted),
    #[error("season {0} has ended, so its end cannot change")]
    SeasonOver(Quoted),

    // Boards
    #[error("Operation against a key holding the wrong kind of value")]
    WrongType,
    #[error("the board is full; it holds up to {} entries", limits::ENTRIES)]
    BoardFull,
    #[error("a capped board takes no increments, since it does not know every score; use LB.SET")]
    CappedIncrement,
    #[error("a capped board cannot be part of a global read, since its ranks end at its CAP")]
    CappedGlobal,
    #[error("the boards differ in {0}; create them with the same order and calendar")]
    BoardsDiffer(&'static str),
    #[error(
        "the boards differ in which period that is; name it with PERIOD, or start the season on all of them"
    )]
    PeriodsDiffer,
    #[error("the destination already has the member in period {0}; remove it there first")]
    AlreadyThere(Quoted),
    #[error("the destination's CAP would drop the entry in period {0}")]
    BelowCap(Quoted),
    #[error("a member cannot be merged into itself")]
    MergeWithSelf,
    #[error("only one of the two members is hidden; hide or unhide the other first")]
    MergeHalfHidden,
    #[error("the destination exists; add REPLACE to overwrite it")]
    StoreNeedsReplace,
    #[error("there is no board {0} to replace the destination with")]
    StoreFromNothing(Quoted),
    #[error(
        "the destination is also a source, and would lose its periods; store under another key"
    )]
    StoreOverSource,
    #[error("NX and XX look at the default period, which this write does not count in; add PERIOD")]
    ConditionNeedsPeriod,
    #[error(
        "the reply would have more than rankboard.max-reply-rows ({0}) rows; read in steps with LB.PAGE"
    )]
    TooManyRows(u64),
    #[error("the reply would have more than {0} bytes; ask for fewer rows at a time")]
    ReplyTooLarge(usize),
    #[error(
        "the {0} of member {1} is not UTF-8, so it cannot be sent as JSON; read it without JSON"
    )]
    NotUtf8(&'static str, Quoted),
    #[error("a capped board has no percentiles, since it does not know every member; give ranks")]
    CappedPercent,
    #[error("member {0} of the sorted set: {1}")]
    InSortedSet(Quoted, Box<Error>),

    // Bucket sets
    /// The key of the member's bucket, and the number of buckets.
    #[error("{0} {1}")]
    WrongBucket(Box<str>, u16),
    #[error("the two members belong to different buckets, and one command writes only one")]
    MembersApart,
    #[error("a span of a bucket set lies on all its buckets; with LOCAL it is this bucket's own")]
    RangeOfSet,
    #[error("the destination is a bucket of a set")]
    StoreInBucket,
    #[error(
        "bucket {0} of the set is missing; restore it, or accept the loss with LB.CREATE ... BUCKETS n FORCE"
    )]
    LostBucket(Quoted),
    #[error(
        "key {0} holds a board that is not its bucket of the set; restore the bucket, or replace the board with an empty one by LB.CREATE ... BUCKETS n FORCE"
    )]
    ForeignBucket(Quoted),
    #[error(
        "key {0} holds the bucket {1} of a set, renamed or copied; put it back, or read it alone with LOCAL"
    )]
    MisplacedBucket(Quoted, Quoted),
    /// The key, and the first bucket of the set.
    #[error(
        "there is no board {0}, but there is a set whose first bucket is {1}; use the member's bucket, which LB.BUCKET gives, or make a separate board with LB.CREATE"
    )]
    NameOfSet(Quoted, Quoted),
    #[error(
        "board {0} is a bucket of a set, but the command's key is not; a set is read through its own buckets, and never with other boards"
    )]
    BucketAmongBoards(Quoted),
    #[error("the set of {0} has {1} buckets, not {2}; only rankboard reshard changes that")]
    OtherBucketCount(Quoted, u16, usize),
    #[error("board {0} is a bucket of a set, which is never read ACROSS other boards")]
    AcrossSet(Quoted),
    #[error(
        "key {0} holds a board that is in use; choose other keys, or make a set from it with rankboard reshard"
    )]
    KeyInUse(Quoted),
    #[error("board {0} is not a bucket of a set")]
    NotInSet(Quoted),
    #[error("FORCE remakes the lost buckets of a set, so it needs BUCKETS")]
    ForceNeedsBuckets,
    #[error("the set is being resharded; let rankboard reshard finish, or run it again")]
    SetIsGrowing,
    #[error(
        "a set of {0} buckets cannot grow to {1}; the count must be a larger multiple, and a reshard that has begun must finish first"
    )]
    CannotGrow(u16, u16),
    #[error("this step of a reshard is for a bucket of a set, and the key holds none")]
    SplitNeedsBucket,
    #[error("the board is a bucket of a set already")]
    AlreadyInSet,
    #[error("the prefix of a set cannot end in a digit")]
    BadPrefix,
    #[error("the copy does not go on from here, as after a failover; start it again")]
    CopyLost,
    #[error("the key holds a board that is not an unfinished bucket of a reshard")]
    FillNeedsNewKey,
    #[error("the boards differ in their settings or seasons, so they cannot become one set")]
    SourcesDiffer,
    #[error("the server refused to RENAME {0}, which a reshard needs")]
    CannotRename(Quoted),
    #[error(
        "this bucket has a season {0} that the set has not; restore it, or delete it and remake it"
    )]
    SeasonOfOneBucket(Quoted),
    #[error(
        "the set has buckets in other slots, which cannot be reached inside MULTI or a script, or by a subscriber; send the command by itself"
    )]
    SetCannotBlock,
    #[error(
        "the set has buckets in other slots, which LB.STORE cannot open; use a {{hash tag}} in its keys, or rankboard export and import"
    )]
    StoreAcrossSlots,

    // Queues
    #[error("{0} is not an offset; give an unsigned integer, or ms-seq")]
    NotAnOffset(Quoted),
    #[error("offsets must rise within a batch, but {1} follows {0}")]
    OffsetsFall(Box<str>, Box<str>),
    #[error(
        "the batch would skip events, since the board has {0} for this source; resume from LB.OFFSET"
    )]
    FeedGap(Box<str>),
    #[error(
        "offsets {0} and {1} have different forms; use one source for each queue, or reset it with LB.SETOFFSET"
    )]
    MixedOffsets(Box<str>, Box<str>),

    // Stored data
    #[error("the data is damaged: {0}")]
    Damaged(&'static str),
    #[error("the data has format {0}, which this version of rankboard does not know")]
    UnknownFormat(i32),
    #[error("the board is only partly imported; finish with LB.IMPORT, or delete the key")]
    Importing,
    #[error(
        "this copy of the board has missed a write of its master or AOF; resync the replica, or restore or delete the key"
    )]
    Diverged,
    #[error("the changes were made to another version of the board")]
    OtherVersion,
    #[error("a first chunk needs a new key, but this one exists")]
    ImportNeedsNewKey,
    #[error("the chunk is out of order; import the chunks of one export in the order they came")]
    ChunkOutOfOrder,
    #[error(
        "the board was written during the export; start again from 0 without writes, or export a COPY"
    )]
    WrittenDuringExport,

    // Global reads
    #[error("with BUCKETS {0} the key must end in a number below {0}, without leading zeros")]
    NotABucket(usize),
    #[error("this user has no permissions to access the {0} key")]
    NoPermission(Quoted),
    #[error("this user has no permissions to run the {0} command")]
    CommandDenied(Quoted),
    #[error("Keys in request don't hash to the same slot")]
    CrossSlot,
    #[error("command not allowed when used memory > 'maxmemory'.")]
    OutOfMemory,
    #[error(
        "boards in other slots, or missing on a replica, cannot be read inside MULTI or a script, or by a subscriber; send the command by itself"
    )]
    CannotBlock,
    #[error("{0}")]
    TryAgain(&'static str),
    #[error(
        "the read needs a cluster message of more than {0} bytes; ask for fewer or shorter members, or see cluster-link-sendbuf-limit"
    )]
    MessageTooLarge(usize),
    /// An error about one of several boards. It keeps its code.
    #[error("{0} (board {1})")]
    AtBoard(Box<Error>, Quoted),
    /// Another node's error, with its code.
    #[error("{0}")]
    Relayed(Box<str>),

    #[error("this command is for the module's own use")]
    Internal,
    #[error(
        "rankboard has met a fault of its own, and a write may or may not have been applied; see the server's log"
    )]
    Panicked,
}

impl Error {
    #[cold]
    pub fn expected(what: &'static str, wanted: &str, given: &[u8]) -> Self {
        Self::Expected(what, wanted.into(), given.into())
    }

    #[cold]
    pub fn not_a_number(text: &[u8]) -> Self {
        let start = &text[..text.len().min(32)];
        match str::from_utf8(start).map(str::parse::<f64>) {
            Ok(Ok(double)) if !double.is_finite() => Self::NotFinite(text.into()),
            _ if start.contains(&b',') => Self::Comma(text.into()),
            _ => Self::NotANumber(text.into()),
        }
    }

    /// Blames the entry of a batch that has this 0-based index.
    #[cold]
    pub fn in_entry(self, index: usize) -> Self {
        Self::InEntry(index + 1, self.into())
    }

    /// Blames one of the boards of a command. An error that a client acts on keeps its form.
    #[cold]
    pub fn on_board(self, key: &[u8]) -> Self {
        match self {
            Self::WrongBucket(..) => self,
            Self::TryAgain(_) => self.at_board(key),
            _ => Self::OnBoard(key.into(), self.into()),
        }
    }

    /// Blames one board of a global read.
    #[cold]
    pub fn at_board(self, key: &[u8]) -> Self {
        Self::AtBoard(self.into(), key.into())
    }

    /// The reply, with its code.
    pub fn line(&self) -> String {
        let code = match self {
            Self::Relayed(line) => return line.to_string(),
            Self::AtBoard(error, key) => return format!("{} (board {key})", error.line()),
            Self::WrongType => "WRONGTYPE",
            Self::NoPermission(_) | Self::CommandDenied(_) => "NOPERM",
            Self::CrossSlot => "CROSSSLOT",
            Self::OutOfMemory => "OOM",
            Self::WrongBucket(..) => "WRONGBUCKET",
            Self::CopyLost => "COPYLOST",
            Self::TryAgain(_) => "TRYAGAIN",
            _ => "ERR",
        };
        format!("{code} {self}")
    }
}
