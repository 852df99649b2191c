//! Numbers stored as their distance from a base, in as few bytes as their spread needs.

use crate::engine::value::{Words, repeated_words};

/// The words of a key on a board of one column. Loops over so many words are unrolled.
pub const USUAL_WORDS: usize = 3;

/// How one column of numbers is stored: the big-endian distance from `base`, in `width` bytes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Field {
    pub width: usize,
    pub base: u64,
}

pub type EncodedField = [u8; 9];

impl Field {
    /// A field for values from `least` to `most`. It leaves room on both sides, so that a value
    /// that creeps outward, as a time does, seldom needs a new field.
    pub fn around(least: u64, most: u64) -> Self {
        let (spread, width) = (most - least, Self::width_for(least, most));
        let below = (mask(width) - spread) / 2;
        Self { width, base: least.saturating_sub(below).min(u64::MAX - mask(width)) }
    }

    /// The width that [`Field::around`] gives.
    pub fn width_for(least: u64, most: u64) -> usize {
        let spread = most - least;
        width_of(spread.saturating_add(spread / 4))
    }

    #[inline(always)]
    pub fn decode(&[width, ref base @ ..]: &EncodedField) -> Self {
        Self { width: width.into(), base: u64::from_le_bytes(*base) }
    }

    pub fn encode(self) -> EncodedField {
        let mut bytes = [self.width as u8; 9];
        bytes[1..].copy_from_slice(&self.base.to_le_bytes());
        bytes
    }

    /// Whether every distance gives a 64-bit value, so that distances sort as values do.
    pub fn is_sound(self) -> bool {
        self.width <= 8 && self.base.checked_add(mask(self.width)).is_some()
    }

    pub fn holds(self, value: u64) -> bool {
        value.wrapping_sub(self.base) <= mask(self.width)
    }

    /// The value that is stored just before `end`.
    #[inline(always)]
    pub fn read(self, bytes: &[u8], end: usize) -> u64 {
        self.base + (load(bytes, end) & mask(self.width))
    }

    #[inline(always)]
    pub fn write(self, bytes: &mut [u8], end: usize, value: u64) {
        store(bytes, end, self.width, value - self.base);
    }
}

/// Decodes the key at `start`, which has a value for each of `fields`.
#[inline(always)]
pub fn words_at(fields: &[EncodedField], bytes: &[u8], start: usize) -> Words {
    let mut end = start;
    let words = fields.iter().map(Field::decode).map(|field| {
        end += field.width;
        field.read(bytes, end)
    });
    collect_words(fields.len(), words)
}

/// Collects `words`, of which there are `count`.
#[inline(always)]
pub fn collect_words(count: usize, mut words: impl Iterator<Item = u64>) -> Words {
    if count == USUAL_WORDS {
        let mut next = || words.next().unwrap_or_default();
        return Words::inline([next(), next(), next()]);
    }
    let mut all = repeated_words(0, count);
    all.iter_mut().zip(words).for_each(|(place, word)| *place = word);
    all
}

/// Converts keys of the usual words that fit in eight bytes, each as one integer.
#[derive(Clone, Copy)]
pub struct ShortKeys {
    /// The shift, the mask and the base of each word.
    fields: [(u32, u64, u64); USUAL_WORDS],
}

impl ShortKeys {
    #[inline(always)]
    pub fn new(fields: &[EncodedField], key_bytes: usize) -> Option<Self> {
        let [a, b, c]: &[_; USUAL_WORDS] = fields.try_into().ok().filter(|_| key_bytes <= 8)?;
        let (a, b, c) = (Field::decode(a), Field::decode(b), Field::decode(c));
        let part = |field: Field, after: usize| (8 * after as u32, mask(field.width), field.base);
        Some(Self { fields: [part(a, b.width + c.width), part(b, c.width), part(c, 0)] })
    }

    /// The words of the key in the low bytes of `key`.
    #[inline(always)]
    pub fn decode(&self, key: u64) -> [u64; USUAL_WORDS] {
        let word = |(shift, mask, base): (u32, u64, u64)| base + (key.wrapping_shr(shift) & mask);
        [word(self.fields[0]), word(self.fields[1]), word(self.fields[2])]
    }

    /// The key for `words`, which the fields hold.
    #[inline(always)]
    pub fn encode(&self, words: [u64; USUAL_WORDS]) -> u64 {
        let parts = self.fields.iter().zip(words);
        parts.fold(0, |key, (&(shift, _, base), word)| key | (word - base).wrapping_shl(shift))
    }
}

/// What to add to a key to take it from `old` fields to `new` ones. `None` unless only their bases
/// differ, and the key fits in eight bytes.
pub fn key_difference(old: &[EncodedField], new: &[EncodedField]) -> Option<u64> {
    let (mut difference, mut key_bytes) = (0_u64, 0);
    for (old, new) in old.iter().map(Field::decode).zip(new.iter().map(Field::decode)) {
        key_bytes += new.width;
        (old.width == new.width && key_bytes <= 8).then_some(())?;
        difference = difference
            .unbounded_shl(8 * new.width as u32)
            .wrapping_add(old.base.wrapping_sub(new.base));
    }
    Some(difference)
}

/// Encodes `words`, which `fields` hold, as the key at `start`.
#[inline(always)]
pub fn write_key(
    fields: &[EncodedField],
    bytes: &mut [u8],
    start: usize,
    words: impl Iterator<Item = u64>,
) {
    let mut end = start;
    for (field, word) in fields.iter().map(Field::decode).zip(words) {
        if field.width > 0 {
            end += field.width;
            field.write(bytes, end, word);
        }
    }
}

/// The bytes that `value` needs.
pub fn width_of(value: u64) -> usize {
    8 - value.leading_zeros() as usize / 8
}

/// The greatest number of `width` bytes.
#[inline(always)]
pub fn mask(width: usize) -> u64 {
    // An entry for every byte value spares the lookup a bounds check.
    static MASKS: [u64; 256] = {
        let mut masks = [u64::MAX; 256];
        let mut width = 0;
        while width < 8 {
            masks[width] = (1 << (8 * width)) - 1;
            width += 1;
        }
        masks
    };
    MASKS[width % 256]
}

/// The big-endian number in the eight bytes before `end`. A header comes before every stored
/// number, so there are always eight bytes to load.
#[inline(always)]
fn load(bytes: &[u8], end: usize) -> u64 {
    u64::from_be_bytes(*bytes[..end].last_chunk().expect("eight bytes"))
}

/// Writes `value`, which fits, to the `width` bytes before `end`.
#[inline(always)]
pub fn store(bytes: &mut [u8], end: usize, width: usize, value: u64) {
    let merged = load(bytes, end) & !mask(width) | value;
    bytes[end - 8..end].copy_from_slice(&merged.to_be_bytes());
}
