//! Ways to damage a sequence: of bytes, or of a command's words.

use rand::prelude::*;

/// Makes a few edits to `items`. `fresh` gives material to put in.
pub fn damage<T: Clone>(
    rng: &mut StdRng,
    mut items: Vec<T>,
    mut fresh: impl FnMut(&mut StdRng) -> Vec<T>,
) -> Vec<T> {
    for _ in 0..*[1, 1, 1, 2, 2, 5].choose(rng).unwrap() {
        let from = rng.random_range(0..=items.len());
        let until = |len: usize| items.len().min(from + len);
        let (span, material) = match rng.random_range(0..12) {
            0 => (from..items.len(), Vec::new()),
            1 => (from..until(rng.random_range(1..4)), Vec::new()),
            2 => (from..from, items[from..until(rng.random_range(1..16))].to_vec()),
            3 | 4 => (from..from, fresh(rng)),
            5 => (from..until(1), fresh(rng)),
            _ => {
                let material = fresh(rng);
                (from..until(material.len()), material)
            }
        };
        items.splice(span, material);
    }
    items
}

/// Damages `bytes` with small numbers, the extremes of varints, and pieces of `corpus`.
pub fn damage_bytes(rng: &mut StdRng, bytes: &[u8], corpus: &[Vec<u8>]) -> Vec<u8> {
    damage(rng, bytes.to_vec(), |rng| match rng.random_range(0..8) {
        0 | 1 => vec![rng.random()],
        2..5 => vec![rng.random_range(0..18)],
        5 => {
            let (len, last) = *[(1, 0x7f), (4, 0x0f), (8, 0x7f), (9, 0x01)].choose(rng).unwrap();
            let mut varint = [vec![0xff; len], vec![last]].concat();
            varint[0] -= rng.random_range(0..2);
            varint
        }
        _ => {
            let other = corpus.choose(rng).unwrap();
            let rest = &other[rng.random_range(0..=other.len())..];
            rest[..rest.len().min(rng.random_range(1..60))].to_vec()
        }
    })
}
