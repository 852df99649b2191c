//! Having the kernel keep back a client's replies for a moment.
//!
//! Blocking a client would do the same, but takes 36 KB of the server's memory.

use std::ffi::c_int;

use super::{Ctx, OwnedArg};
use crate::engine::value::digits;

/// The connection of a client, which the server may close at any time.
#[derive(Clone, Copy)]
pub struct Socket(c_int);

impl Ctx<'_> {
    /// The API does not give the caller's socket, but `CLIENT LIST` does.
    pub fn client_socket(self) -> Option<Socket> {
        let id = self.client_id().to_string();
        let [list, by, id] = ["LIST", "ID", &id].map(|word| OwnedArg::new(word.as_bytes()));
        let reply = self.call(c"CLIENT", &[&list, &by, &id])?;
        let mut fields = reply.text()?.split(|&byte| byte == b' ');
        let descriptor: usize = digits(fields.find_map(|field| field.strip_prefix(b"fd="))?)?;
        descriptor.try_into().ok().map(Socket)
    }
}

impl Socket {
    /// While a socket is corked, Linux sends what does not fill a packet only after 200 ms. This
    /// does nothing on other systems, or if the socket is not TCP.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub fn set_corked(self, is_corked: bool) {
        // SAFETY: the value is an int, as the option takes. A socket is corked only during its own
        // client's command. If it has been closed or reused when it is uncorked, the call fails or
        // changes nothing.
        #[cfg(target_os = "linux")]
        unsafe {
            let (value, len) = (c_int::from(is_corked), size_of::<c_int>() as libc::socklen_t);
            let value = (&raw const value).cast();
            libc::setsockopt(self.0, libc::IPPROTO_TCP, libc::TCP_CORK, value, len);
        }
    }
}
