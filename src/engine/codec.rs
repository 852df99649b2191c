//! Values that leave the server and come back through a client: cursors and export chunks.
//! Each carries a checksum, so a damaged one is refused and not misread.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Serialize, de::DeserializeOwned};

use crate::error::{Error, Result};

/// Appends the checksum of `bytes` to them, and returns it.
pub fn sign(bytes: &mut Vec<u8>) -> u32 {
    let checksum = crc32fast::hash(bytes);
    bytes.extend(checksum.to_le_bytes());
    checksum
}

/// The body and checksum of signed bytes, if they are intact.
pub fn verify(bytes: &[u8]) -> Option<(&[u8], u32)> {
    let (body, checksum) = bytes.split_last_chunk()?;
    let checksum = u32::from_le_bytes(*checksum);
    (crc32fast::hash(body) == checksum).then_some((body, checksum))
}

/// Appends `value` in the compact form that every stored and sent value has.
pub fn encode(value: &impl Serialize, bytes: &mut Vec<u8>) {
    postcard::to_extend(value, bytes).expect("our types serialize");
}

/// A place in a listing. The tag keeps one command's cursor from being read as another's.
pub trait Cursor: Serialize + DeserializeOwned {
    const TAG: u8;

    /// `"0"` stands for no place: the start in an argument, the end in a reply.
    fn to_text(place: Option<&Self>) -> String {
        let Some(place) = place else {
            return "0".into();
        };
        let mut bytes = Vec::with_capacity(96);
        bytes.push(Self::TAG);
        encode(place, &mut bytes);
        sign(&mut bytes);
        BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }

    fn parse(text: &[u8]) -> Result<Option<Self>> {
        const LONGEST: usize = 2 * crate::limits::NAME_BYTES;
        let decode = || {
            let bytes = BASE64_URL_SAFE_NO_PAD.decode(text).ok()?;
            postcard::from_bytes(verify(&bytes)?.0.strip_prefix(&[Self::TAG])?).ok()
        };
        match text {
            b"0" => Ok(None),
            _ if text.len() > LONGEST => Err(Error::BadCursor),
            _ => decode().map(Some).ok_or(Error::BadCursor),
        }
    }
}
