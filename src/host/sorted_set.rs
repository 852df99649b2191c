//! Reading sorted sets, for `LB.FROMZSET`.

use std::ops::Range;

use redis_module::raw;

use super::keyspace::Key;
use super::{Arg, Keyspace, OwnedArg, Reply};
use crate::error::{Error, Result};

impl Keyspace<'_> {
    pub fn sorted_set_len(&mut self, name: &Arg) -> Result<u64> {
        let key = Key::open(self.ctx, name, raw::REDISMODULE_READ);
        if ![raw::REDISMODULE_KEYTYPE_ZSET, raw::REDISMODULE_KEYTYPE_EMPTY].contains(&key.kind()) {
            return Err(Error::WrongType);
        }
        // SAFETY: the handle is open or null, and the server takes either.
        Ok(unsafe { api!(RedisModule_ValueLength)(key.0) } as u64)
    }

    /// The members and scores at some 0-based positions of a sorted set.
    pub fn sorted_set_range(
        &mut self,
        name: &Arg,
        positions: Range<u64>,
        ascending: bool,
    ) -> Result<Reply> {
        let texts =
            [positions.start.to_string(), (positions.end - 1).to_string(), "WITHSCORES".into()];
        let [first, last, scores] = texts.map(|text| OwnedArg::new(text.as_bytes()));
        let command = if ascending { c"ZRANGE" } else { c"ZREVRANGE" };
        self.call(command, &[name, &first, &last, &scores])
            .ok_or(Error::TryAgain("the server would not read the sorted set"))
    }
}
