//! The digits of a rank or an everyday score, made in one register.
//!
//! `itoa` takes twice the instructions, and leaves text that must be copied by a call. A row has two
//! such numbers, and they were a third of its cost.

pub struct Digits {
    /// The digits, and then zero bytes.
    pub bytes: [u8; 8],
    pub len: usize,
}

impl Digits {
    /// `None` if the number has more than eight digits.
    #[inline(always)]
    pub fn of(number: u64) -> Option<Self> {
        let number = u32::try_from(number).ok().filter(|&number| number < 100_000_000)?;
        // Each step splits every lane in two. A multiplication and a shift stand for a division.
        let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
        let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
        let twos = hundreds | (fours - 100 * hundreds) << 16;
        let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
        let ones = tens | (twos - 10 * tens) << 8;
        let leading_zeros = (ones | 1 << 56).trailing_zeros() / 8;
        let text = (ones | u64::from_le_bytes([b'0'; 8])) >> (8 * leading_zeros);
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
