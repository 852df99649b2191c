//! A few dozen entries, sorted and packed into one allocation.
//!
//! ```text
//! | count words stride ordered used | width base | width base | ... | row | row | ... | members |
//!   header: 4 bytes and a u32         a field for each word of        the low bytes     back to
//!                                     the key, then one for the       of each field,    back
//!                                     member's length                 big-endian
//! ```
//!
//! Neighbours in a ranking share most of their key. The high bytes that a field has in common are
//! stored once, as its base, and each row holds only the `width` bytes that differ. In a run of
//! equal scores and equally long members, a row is just the low bytes of the time.
//!
//! Encoding each entry against the one before it would pack a little tighter, but rows of one size
//! can be searched by halving, and the first bytes of a row compare as a single integer.
//!
//! Snapshots store blocks as they are, so this layout is part of the stored format.

use std::cmp::Ordering;
use std::ops::Range;

use smallvec::SmallVec;

use super::hint::Hint;
use crate::engine::value::{Entry, Words};

const HEADER: usize = 8;
const FIELD: usize = 9;

/// The bytes beyond `used` are room to grow. A block without entries has no bytes.
#[derive(Clone, Default)]
pub struct Block(pub(super) Box<[u8]>);

/// Read access to a block, with its header decoded.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Up to `used`.
    bytes: &'a [u8],
    count: usize,
    words: usize,
    /// Bytes in a row.
    stride: usize,
    /// Bytes at the start of a row that hold words, and so sort as the keys do.
    ordered: usize,
}

#[derive(Clone, Copy)]
struct Field {
    width: usize,
    base: u64,
}

impl Field {
    fn decode(bytes: &[u8; FIELD]) -> Self {
        let [width, base @ ..] = *bytes;
        Self { width: width.into(), base: u64::from_le_bytes(base) }
    }

    fn holds(self, value: u64) -> bool {
        value & !mask(self.width) == self.base
    }
}

fn mask(width: usize) -> u64 {
    const MASKS: [u64; 16] = {
        let mut masks = [u64::MAX; 16];
        let mut width = 0;
        while width < 8 {
            masks[width] = (1 << (8 * width)) - 1;
            width += 1;
        }
        masks
    };
    MASKS[width % 16]
}

/// The big-endian number in the `width` bytes before `end`. The header comes before every row and
/// member, so there are always eight bytes to load.
fn load(bytes: &[u8], end: usize, width: usize) -> u64 {
    u64::from_be_bytes(*bytes[..end].last_chunk().expect("eight bytes")) & mask(width)
}

fn store(bytes: &mut [u8], end: usize, width: usize, value: u64) {
    let merged = load(bytes, end, 8) & !mask(width) | value & mask(width);
    bytes[end - 8..end].copy_from_slice(&merged.to_be_bytes());
}

/// Rounds up to jemalloc's size classes, four to each doubling, since that room is paid for anyway.
fn capacity_for(used: usize) -> usize {
    used.next_multiple_of((used.next_power_of_two() / 8).max(16))
}

/// The first index of `range` for which `precedes` is false, found without unpredictable branches.
fn partition_point(range: Range<usize>, precedes: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut size) = (range.start, range.len());
    while size > 1 {
        let half = size / 2;
        low = std::hint::select_unpredictable(precedes(low + half - 1), low + half, low);
        size -= half;
    }
    low + usize::from(size == 1 && precedes(low))
}

impl<'a> View<'a> {
    fn of(bytes: &'a [u8]) -> Self {
        let Some(&[count, words, stride, ordered, ref used @ ..]) = bytes.first_chunk::<HEADER>()
        else {
            return Self { bytes: &[], count: 0, words: 0, stride: 0, ordered: 0 };
        };
        Self {
            bytes: &bytes[..u32::from_le_bytes(*used) as usize],
            count: count.into(),
            words: words.into(),
            stride: stride.into(),
            ordered: ordered.into(),
        }
    }

    /// Checks the layout of untrusted bytes. The order of the entries is left to the caller.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let used = u32::from_le_bytes(*bytes.get(4..)?.first_chunk()?);
        let view = (used as usize == bytes.len()).then(|| Self::of(bytes))?;
        let sound = view.count > 0
            && view.members_at() <= bytes.len()
            && view.fields().all(|field| field.width <= 8 && field.holds(field.base))
            && view.fields().map(|field| field.width).sum::<usize>() == view.stride
            && view.stride - view.length_field().width == view.ordered
            && view.length_field().base | mask(view.length_field().width) <= u16::MAX.into()
            && view.member_at(view.count) == bytes.len();
        sound.then_some(view)
    }

    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    pub fn count(self) -> usize {
        self.count
    }

    fn rows_at(self) -> usize {
        HEADER + FIELD * (self.words + 1)
    }

    fn row_at(self, index: usize) -> usize {
        self.rows_at() + index * self.stride
    }

    fn members_at(self) -> usize {
        self.row_at(self.count)
    }

    fn fields(self) -> impl Iterator<Item = Field> + 'a {
        self.bytes[HEADER..self.rows_at()].as_chunks().0.iter().map(Field::decode)
    }

    fn length_field(self) -> Field {
        Field::decode(self.bytes[..self.rows_at()].last_chunk().expect("a field"))
    }

    /// The words of an entry, and then the length of its member.
    fn values(self, index: usize) -> impl Iterator<Item = u64> + 'a {
        let mut end = self.row_at(index);
        self.fields().map(move |field| {
            end += field.width;
            field.base | load(self.bytes, end, field.width)
        })
    }

    fn column(self, field: usize, range: Range<usize>) -> impl Iterator<Item = u64> + 'a {
        let Field { width, base } = self.fields().nth(field).expect("a field of the block");
        let offset: usize = self.fields().take(field + 1).map(|field| field.width).sum();
        range.map(move |index| base | load(self.bytes, self.row_at(index) + offset, width))
    }

    fn lengths(self, range: Range<usize>) -> impl Iterator<Item = usize> + 'a {
        let Field { width, base } = self.length_field();
        range.map(move |index| (base | load(self.bytes, self.row_at(index + 1), width)) as usize)
    }

    fn member_at(self, index: usize) -> usize {
        self.members_at()
            + match self.length_field() {
                Field { width: 0, base } => index * base as usize,
                _ => self.lengths(0..index).sum(),
            }
    }

    /// Where in the block the members of `range` lie.
    fn member_spans(self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut end = self.member_at(range.start);
        self.lengths(range).map(move |length| {
            end += length;
            end - length..end
        })
    }

    pub fn members(self, range: Range<usize>) -> impl Iterator<Item = &'a [u8]> {
        self.member_spans(range).map(move |span| &self.bytes[span])
    }

    fn member(self, index: usize) -> &'a [u8] {
        self.members(index..index + 1).next().expect("one member")
    }

    /// Decodes the words of rows. For keys of one column, the fields are looked at only once.
    fn reader(self) -> impl Fn(usize) -> Words + 'a {
        let mut offset = 0;
        let mut fields = self.fields().take(self.words);
        let inline: [_; 3] = std::array::from_fn(|_| {
            let Field { width, base } = fields.next().unwrap_or(Field { width: 0, base: 0 });
            offset += width;
            (offset, mask(width), base)
        });
        move |index| {
            if self.words > inline.len() {
                return self.values(index).take(self.words).collect();
            }
            let row = self.row_at(index);
            let word =
                |at: usize| inline[at].2 | load(self.bytes, row + inline[at].0, 8) & inline[at].1;
            Words::from_buf_and_len([word(0), word(1), word(2)], self.words)
        }
    }

    pub fn words(self, index: usize) -> Words {
        self.reader()(index)
    }

    pub fn entry(self, index: usize) -> Entry<'a> {
        Entry::new(self.words(index), self.member(index))
    }

    pub fn entries(self, range: Range<usize>) -> impl Iterator<Item = Entry<'a>> {
        let (words, members) = (self.reader(), self.members(range.clone()));
        range.zip(members).map(move |(index, member)| Entry::new(words(index), member))
    }

    /// The index of `member`.
    pub fn find(self, member: &[u8]) -> Option<usize> {
        if self.count == 0 {
            return None;
        }
        // Ids tend to share a prefix, so their last bytes tell them apart soonest.
        let width = member.len().min(8);
        let tail = match member.last_chunk() {
            Some(&tail) => u64::from_be_bytes(tail),
            None => member.iter().fold(0, |tail, &byte| tail << 8 | u64::from(byte)),
        };
        let is_at = |end: usize| {
            load(self.bytes, end, width) == tail && self.bytes[..end].ends_with(member)
        };
        let mut end = self.members_at();
        // The lengths are the last field of each row. In most blocks they take one byte, or none.
        match self.length_field() {
            Field { width: 0, base } if base != member.len() as u64 => None,
            Field { width: 0, .. } => (0..self.count).position(|_| {
                end += member.len();
                is_at(end)
            }),
            Field { width: 1, base } => {
                self.bytes[self.rows_at()..end].chunks_exact(self.stride).position(|row| {
                    let length = base as usize | usize::from(row[self.stride - 1]);
                    end += length;
                    is_at(end) && length == member.len()
                })
            }
            _ => self.members(0..self.count).position(|held| held == member),
        }
    }

    /// The index of `key`, or else of the first greater entry, as [`slice::binary_search`] does.
    pub fn search(self, key: &Entry) -> Result<usize, usize> {
        if self.count == 0 {
            return Err(0);
        }
        let width = self.ordered.min(8);
        let wanted = self.head_of(&key.words, width);
        let rows = &self.bytes[self.rows_at() + width - 8..];
        let head = |index| load(&rows[index * self.stride..], 8, width);
        let low = partition_point(0..self.count, |index| head(index) < wanted);
        if low == self.count || head(low) > wanted {
            return Err(low);
        }
        let high = partition_point(low..self.count, |index| head(index) == wanted);
        let index = partition_point(low..high, |index| self.compare(index, key).is_lt());
        if index < high && self.compare(index, key).is_eq() { Ok(index) } else { Err(index) }
    }

    /// The first `room` bytes of the row that `words` would have. A word that its field cannot
    /// hold is clamped, along with all that follows it, so a greater key never has a smaller head.
    fn head_of(self, words: &[u64], mut room: usize) -> u64 {
        let shifted = |head: u64, bytes: usize| head.unbounded_shl(8 * bytes as u32);
        let mut head = 0;
        for (field, &word) in self.fields().zip(words) {
            if !field.holds(word) {
                return shifted(head, room) | if word > field.base { mask(room) } else { 0 };
            }
            let low = word & mask(field.width);
            if field.width > room {
                return shifted(head, room) | low.unbounded_shr(8 * (field.width - room) as u32);
            }
            head = shifted(head, field.width) | low;
            room -= field.width;
        }
        head
    }

    fn compare(self, index: usize, key: &Entry) -> Ordering {
        let words = self.values(index).take(self.words).cmp(key.words.iter().copied());
        words.then_with(|| self.member(index).cmp(&key.member))
    }

    pub fn to_block(self) -> Block {
        let mut block = Block::default();
        block.fit(self.bytes.len());
        block.0[..self.bytes.len()].copy_from_slice(self.bytes);
        block
    }
}

/// What [`View::values`] will give for `entry`.
fn values_of<'a>(entry: &'a Entry) -> impl Iterator<Item = u64> + 'a {
    entry.words.iter().copied().chain([entry.member.len() as u64])
}

/// Consecutive entries, as material for a new block.
pub enum Run<'a> {
    Of(View<'a>, Range<usize>),
    One(&'a Entry<'a>),
}

impl<'a> Run<'a> {
    fn count(&self) -> usize {
        match self {
            Self::Of(_, range) => range.len(),
            Self::One(_) => 1,
        }
    }

    fn words(&self) -> usize {
        match self {
            Self::Of(view, _) => view.words,
            Self::One(entry) => entry.words.len(),
        }
    }

    fn members(&self) -> &'a [u8] {
        match self {
            Self::Of(view, range) => {
                &view.bytes[view.member_at(range.start)..view.member_at(range.end)]
            }
            Self::One(entry) => &entry.member,
        }
    }

    /// The first entry's value in a field.
    fn sample(&self, field: usize) -> u64 {
        let value = match self {
            Self::Of(view, range) => view.values(range.start).nth(field),
            Self::One(entry) => values_of(entry).nth(field),
        };
        value.expect("a field of the entry")
    }

    /// Every entry's value in a field.
    fn for_each(&self, field: usize, mut take: impl FnMut(u64)) {
        match self {
            Self::Of(view, range) => view.column(field, range.clone()).for_each(take),
            Self::One(_) => take(self.sample(field)),
        }
    }
}

impl Block {
    pub fn view(&self) -> View<'_> {
        View::of(&self.0)
    }

    pub fn count(&self) -> usize {
        self.0.first().map_or(0, |&count| count.into())
    }

    pub fn capacity(&self) -> usize {
        self.0.len()
    }

    pub fn hint(&self) -> Hint {
        Hint::of(&*self.0)
    }

    /// Starts loading the block, so that its cache misses overlap.
    pub fn prefetch(&self) {
        self.hint().prefetch();
    }

    /// All the entries, as a run.
    pub fn run(&self) -> Run<'_> {
        Run::Of(self.view(), 0..self.count())
    }

    /// Packs `runs`, which follow each other in order, as tightly as they allow.
    pub fn pack(runs: &[Run]) -> Self {
        let runs = runs.iter().filter(|run| run.count() > 0);
        let Some(first) = runs.clone().next() else {
            return Self::default();
        };
        let narrowest = |field| {
            let (sample, mut differing) = (first.sample(field), 0);
            runs.clone().for_each(|run| run.for_each(field, |value| differing |= value ^ sample));
            let width = 8 - differing.leading_zeros() as usize / 8;
            Field { width, base: sample & !mask(width) }
        };
        let fields: SmallVec<[Field; 4]> = (0..=first.words()).map(narrowest).collect();
        let count: usize = runs.clone().map(Run::count).sum();
        let stride: usize = fields.iter().map(|field| field.width).sum();
        let ordered = stride - fields[first.words()].width;
        let members: SmallVec<[_; 3]> = runs.clone().map(Run::members).collect();

        let rows_at = HEADER + FIELD * fields.len();
        let members_at = rows_at + count * stride;
        let used = members_at + members.iter().map(|bytes| bytes.len()).sum::<usize>();
        let mut bytes = Vec::with_capacity(capacity_for(used));
        bytes.extend([count, first.words(), stride, ordered].map(|number| number as u8));
        bytes.extend((used as u32).to_le_bytes());
        for field in &fields {
            bytes.push(field.width as u8);
            bytes.extend(field.base.to_le_bytes());
        }
        bytes.resize(members_at, 0);
        members.iter().for_each(|members| bytes.extend_from_slice(members));
        bytes.resize(bytes.capacity(), 0);

        let mut first_end = rows_at;
        for (field, &Field { width, .. }) in
            fields.iter().enumerate().filter(|(_, field)| field.width > 0)
        {
            first_end += width;
            let mut end = first_end;
            runs.clone().for_each(|run| {
                run.for_each(field, |value| {
                    store(&mut bytes, end, width, value);
                    end += stride;
                });
            });
        }
        Self(bytes.into())
    }

    pub fn insert(&mut self, index: usize, entry: &Entry) {
        let view = self.view();
        let fits = view.count > 0
            && view.fields().zip(values_of(entry)).all(|(field, value)| field.holds(value));
        if !fits {
            let (before, after) = (Run::Of(view, 0..index), Run::Of(view, index..view.count));
            *self = Self::pack(&[before, Run::One(entry), after]);
            return;
        }
        let (row, member) = (view.row_at(index), view.member_at(index));
        let (count, stride, used) = (view.count, view.stride, view.bytes.len());
        let growth = stride + entry.member.len();
        self.fit(used + growth);
        self.0.copy_within(member..used, member + growth);
        self.0.copy_within(row..member, row + stride);
        self.0[member + stride..member + growth].copy_from_slice(&entry.member);
        self.set_size(count + 1, used + growth);
        let mut end = row;
        for (field, value) in values_of(entry).enumerate() {
            let width = self.0[HEADER + FIELD * field].into();
            if width > 0 {
                end += width;
                store(&mut self.0, end, width, value);
            }
        }
    }

    pub fn remove(&mut self, index: usize) {
        let view = self.view();
        if view.count == 1 {
            *self = Self::default();
            return;
        }
        let row = view.row_at(index);
        let member = view.member_spans(index..index + 1).next().expect("one member");
        let (count, stride, used) = (view.count, view.stride, view.bytes.len());
        self.0.copy_within(row + stride..member.start, row);
        self.0.copy_within(member.end..used, member.start - stride);
        let used = used - stride - member.len();
        self.set_size(count - 1, used);
        self.fit(used);
    }

    fn set_size(&mut self, count: usize, used: usize) {
        self.0[0] = count as u8;
        self.0[4..HEADER].copy_from_slice(&(used as u32).to_le_bytes());
    }

    /// Makes the allocation suit `used` bytes. It shrinks late, or a block at the edge of a size
    /// class would move on every write.
    fn fit(&mut self, used: usize) {
        if used > self.0.len() || capacity_for(used + used / 8) < self.0.len() {
            let mut bytes = Vec::with_capacity(capacity_for(used));
            bytes.extend_from_slice(self.view().bytes);
            bytes.resize(bytes.capacity(), 0);
            self.0 = bytes.into();
        }
    }
}
