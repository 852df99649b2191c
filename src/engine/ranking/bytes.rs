//! Comparing and copying members. Most have 8 to 32 bytes, which two loads that overlap can cover in
//! fewer instructions than a call to the C library takes.

/// The first and the last `N` bytes, if they are all the bytes.
#[inline(always)]
fn ends<const N: usize>(bytes: &[u8]) -> Option<([u8; N], [u8; N])> {
    (bytes.len() <= 2 * N).then_some(())?;
    Some((*bytes.first_chunk()?, *bytes.last_chunk()?))
}

#[inline(always)]
pub fn equal(left: &[u8], right: &[u8]) -> bool {
    if left.len() != right.len() {
        false
    } else if let Some(left) = ends::<8>(left) {
        Some(left) == ends(right)
    } else if let Some(left) = ends::<16>(left) {
        Some(left) == ends(right)
    } else {
        left == right
    }
}

/// Copies `from` to the start of `to`.
#[inline(always)]
pub fn copy(to: &mut [u8], from: &[u8]) {
    #[inline(always)]
    fn set_ends<const N: usize>(to: &mut [u8], (first, last): ([u8; N], [u8; N])) {
        let last_at = to.len() - N;
        to[..N].copy_from_slice(&first);
        to[last_at..].copy_from_slice(&last);
    }

    let to = &mut to[..from.len()];
    if let Some(ends) = ends::<8>(from) {
        set_ends(to, ends);
    } else if let Some(ends) = ends::<16>(from) {
        set_ends(to, ends);
    } else {
        to.copy_from_slice(from);
    }
}

#[test]
fn every_byte_of_every_length_counts() {
    for len in 0..40 {
        let (bytes, mut copied): (Vec<u8>, _) = ((1..=len).collect(), vec![0; len.into()]);
        copy(&mut copied, &bytes);
        assert!(copied == bytes && equal(&copied, &bytes));
        assert!(!equal(&bytes, &[&bytes[..], &[0]].concat()));
        for at in 0..bytes.len() {
            let mut other = bytes.clone();
            other[at] = 0;
            assert!(!equal(&other, &bytes));
        }
    }
}
