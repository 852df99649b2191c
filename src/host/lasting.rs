//! State of the server's main thread that lasts as long as the process.

use std::cell::RefCell;
use std::thread::LocalKey;

/// A thread's value that is never dropped, since the server may be gone by the time that it would be.
pub struct Lasting<T: 'static>(pub LocalKey<&'static RefCell<T>>);

impl<T> Lasting<T> {
    /// `use_it` must not open keys if a callback of the type or of another module could need the value.
    #[inline]
    pub fn with<R>(&'static self, use_it: impl FnOnce(&mut T) -> R) -> R {
        use_it(&mut self.0.with(|value| *value).borrow_mut())
    }
}

/// Declares a [`Lasting`] that starts as its type's default.
macro_rules! lasting {
    ($(#[$doc:meta])* $visibility:vis static $name:ident: $type:ty) => {
        $(#[$doc])*
        $visibility const $name: $crate::host::Lasting<$type> = {
            thread_local!(static VALUE: &'static std::cell::RefCell<$type> = Box::leak(Box::default()));
            $crate::host::Lasting(VALUE)
        };
    };
}
pub(crate) use lasting;
