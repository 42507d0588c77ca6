//! Each exported function gives null on success, and otherwise a message that the caller hands back
//! to `weir_bridge_free`. No panic leaves one.

mod avro;
mod xls;

use std::error::Error;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Turns a panic, as a damaged file may cause, into an error.
fn guarded<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| panic::set_hook(Box::new(|_| {})));
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("it is damaged".into()))
}

fn message_of(work: impl FnOnce() -> Outcome<()>) -> *mut c_char {
    match guarded(work) {
        Ok(()) => std::ptr::null_mut(),
        Err(fault) => CString::new(fault.to_string().replace('\0', " "))
            .unwrap_or_default()
            .into_raw(),
    }
}

/// # Safety
/// `text` must end in a NUL, and outlast the result.
unsafe fn path_of<'a>(text: *const c_char) -> &'a Path {
    Path::new(OsStr::from_bytes(
        unsafe { CStr::from_ptr(text) }.to_bytes(),
    ))
}

/// # Safety
/// `message` must have come from another function here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weir_bridge_free(message: *mut c_char) {
    drop(unsafe { CString::from_raw(message) });
}
