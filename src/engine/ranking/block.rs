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

use super::prefetch;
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
    u64::from_be_bytes(bytes[end - 8..end].try_into().expect("eight bytes")) & mask(width)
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

    pub fn words(self, index: usize) -> Words {
        let mut values = self.values(index);
        if self.words <= 3 {
            // Filling the inline array directly is much faster than collecting.
            let inline = std::array::from_fn(|_| values.next().unwrap_or(0));
            return Words::from_buf_and_len(inline, self.words);
        }
        values.take(self.words).collect()
    }

    pub fn entry(self, index: usize) -> Entry<'a> {
        Entry::new(self.words(index), self.member(index))
    }

    pub fn entries(self, range: Range<usize>) -> impl Iterator<Item = Entry<'a>> {
        let members = self.members(range.clone());
        range.zip(members).map(move |(index, member)| Entry::new(self.words(index), member))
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
        self.member_spans(0..self.count).position(|span| {
            load(self.bytes, span.end, width) == tail && self.bytes[span] == *member
        })
    }

    /// The index of `key`, or else of the first greater entry, as [`slice::binary_search`] does.
    pub fn search(self, key: &Entry) -> Result<usize, usize> {
        if self.count == 0 {
            return Err(0);
        }
        let width = self.ordered.min(8);
        let wanted = self.head_of(&key.words, width);
        let head = |index| load(self.bytes, self.row_at(index) + width, width);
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

    /// Starts loading the block, so that its cache misses overlap.
    pub fn prefetch(&self) {
        self.0.iter().step_by(64).take(24).for_each(prefetch);
    }

    /// All the entries, as a run.
    pub fn run(&self) -> Run<'_> {
        Run::Of(self.view(), 0..self.count())
    }

    /// Packs `runs`, which follow each other in order, as tightly as they allow.
    pub fn pack(runs: &[Run]) -> Self {
        let mut values = SmallVec::<[u64; 320]>::new();
        let mut members = SmallVec::<[&[u8]; 3]>::new();
        let mut count = 0;
        for run in runs {
            match run {
                Run::Of(_, range) if range.is_empty() => {}
                Run::Of(view, range) => {
                    range.clone().for_each(|index| values.extend(view.values(index)));
                    members
                        .push(&view.bytes[view.member_at(range.start)..view.member_at(range.end)]);
                    count += range.len();
                }
                Run::One(entry) => {
                    values.extend(values_of(entry));
                    members.push(&entry.member);
                    count += 1;
                }
            }
        }
        let Some(field_count) = values.len().checked_div(count) else {
            return Self::default();
        };
        let rows = values.chunks_exact(field_count);
        let fields: SmallVec<[Field; 4]> = (0..field_count)
            .map(|field| {
                let differing = rows.clone().fold(0, |bits, row| bits | row[field] ^ values[field]);
                let width = 8 - differing.leading_zeros() as usize / 8;
                Field { width, base: values[field] & !mask(width) }
            })
            .collect();
        let stride: usize = fields.iter().map(|field| field.width).sum();
        let ordered = stride - fields[field_count - 1].width;

        let rows_at = HEADER + FIELD * field_count;
        let members_at = rows_at + count * stride;
        let used = members_at + members.iter().map(|bytes| bytes.len()).sum::<usize>();
        let mut bytes = Vec::with_capacity(capacity_for(used));
        bytes.extend([count, field_count - 1, stride, ordered].map(|number| number as u8));
        bytes.extend((used as u32).to_le_bytes());
        for field in &fields {
            bytes.push(field.width as u8);
            bytes.extend(field.base.to_le_bytes());
        }
        bytes.resize(members_at, 0);
        members.iter().for_each(|members| bytes.extend_from_slice(members));
        bytes.resize(bytes.capacity(), 0);

        let mut block = Self(bytes.into());
        rows.enumerate().for_each(|(index, row)| block.write_row(index, row.iter().copied()));
        block
    }

    fn write_row(&mut self, index: usize, values: impl Iterator<Item = u64>) {
        let mut end = self.view().row_at(index);
        for (field, value) in values.enumerate() {
            let width = self.0[HEADER + FIELD * field].into();
            if width > 0 {
                end += width;
                store(&mut self.0, end, width, value);
            }
        }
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
        self.write_row(index, values_of(entry));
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
