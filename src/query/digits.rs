//! The digits of a rank or an everyday score, made in one register.
//!
//! `itoa` takes twice the instructions, and leaves text that must be copied by a call. A row has two
//! such numbers, and they were a third of its cost.

/// The digits of each number, a byte for each, with the first in the lowest byte.
static FOUR_DIGITS: [u32; 10_000] = {
    let (mut table, mut n) = ([0; _], 0);
    while n < 10_000 {
        table[n as usize] = (n / 1000) | (n / 100 % 10) << 8 | (n / 10 % 10) << 16 | (n % 10) << 24;
        n += 1;
    }
    table
};

pub struct Digits {
    /// The digits, and then zero bytes.
    pub bytes: [u8; 8],
    pub len: usize,
}

impl Digits {
    /// `None` if the number has more than eight digits.
    #[inline(always)]
    pub fn of(number: u64) -> Option<Self> {
        let high = FOUR_DIGITS.get(usize::try_from(number / 10_000).ok()?)?;
        let values = u64::from(*high) | u64::from(FOUR_DIGITS[(number % 10_000) as usize]) << 32;
        let leading_zeros = (values | 1 << 56).trailing_zeros() / 8;
        let text = (values | u64::from_le_bytes([b'0'; 8])) >> (8 * leading_zeros);
        Some(Self { bytes: text.to_le_bytes(), len: 8 - leading_zeros as usize })
    }
}

#[test]
fn every_value_of_each_half_gives_its_digits() {
    for number in (0..=10_000).flat_map(|half| [half, half * 10_000, half * 10_000 + 9999]) {
        let text = Digits::of(number).map(|digits| digits.bytes[..digits.len].to_vec());
        assert_eq!(text, (number < 100_000_000).then(|| number.to_string().into_bytes()));
    }
}
