//! The server's strings.

use std::ffi::c_int;
use std::ptr::null_mut;

use redis_module::raw::RedisModuleString;

/// A string that the server has lent, such as a command's argument. Only references to it exist.
#[repr(transparent)]
pub struct Arg(pub(super) *mut RedisModuleString);

impl Arg {
    /// # Safety
    /// `argv` holds `argc` strings, all of which outlive `'a`.
    pub(super) unsafe fn slice<'a>(argv: *mut *mut RedisModuleString, argc: c_int) -> &'a [Self] {
        if argc > 0 {
            // SAFETY: `Arg` is transparent, and the caller vouches for the rest.
            unsafe { std::slice::from_raw_parts(argv.cast(), argc as usize) }
        } else {
            &[]
        }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        let mut len = std::mem::MaybeUninit::uninit();
        // SAFETY: the string lives as long as `self`, and nothing changes it meanwhile. The server
        // always writes the length.
        unsafe {
            let start = api!(RedisModule_StringPtrLen)(self.0, len.as_mut_ptr());
            std::slice::from_raw_parts(start.cast(), len.assume_init())
        }
    }
}

/// A server string of our own, such as the name of a bucket.
pub struct OwnedArg(pub(super) Arg);

impl OwnedArg {
    pub fn new(bytes: &[u8]) -> Self {
        // SAFETY: the server copies the bytes, and a string needs no context.
        Self(Arg(unsafe {
            api!(RedisModule_CreateString)(null_mut(), bytes.as_ptr().cast(), bytes.len())
        }))
    }

    /// # Safety
    /// `string` is null, or a reference that the server has given us to free.
    pub(super) unsafe fn adopt(string: *mut RedisModuleString) -> Option<Self> {
        (!string.is_null()).then(|| Self(Arg(string)))
    }
}

impl std::ops::Deref for OwnedArg {
    type Target = Arg;

    fn deref(&self) -> &Arg {
        &self.0
    }
}

impl Drop for OwnedArg {
    fn drop(&mut self) {
        // SAFETY: this gives up our one reference, on the main thread since the type is not `Send`.
        unsafe { api!(RedisModule_FreeString)(null_mut(), self.0.0) }
    }
}
