//! Prevents echoed control keys from disturbing a progress display.

use std::io::stderr;

use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};
use nix::unistd::{getpgrp, tcgetpgrp};

#[allow(deprecated)]
#[doc(hidden)]
pub use crate::compat::QuietKeys;

/// While this guard exists, the terminal on stderr does not echo Ctrl-C as `^C`. The echo would
/// move the cursor to a new line, and the progress display would then fail to erase its first line.
#[derive(Debug)]
pub struct EchoGuard {
    was_echoing: bool,
}

/// Returns whether the setting changed. Does nothing in a background job, because the kernel would
/// stop the job.
fn set_echo(is_on: bool) -> bool {
    let Ok(mut modes) = tcgetattr(stderr()) else { return false };
    let differs = modes.local_flags.contains(LocalFlags::ECHOCTL) != is_on;
    modes.local_flags.set(LocalFlags::ECHOCTL, is_on);
    differs
        && tcgetpgrp(stderr()) == Ok(getpgrp())
        && tcsetattr(stderr(), SetArg::TCSANOW, &modes).is_ok()
}

impl EchoGuard {
    pub fn begin() -> Self {
        Self { was_echoing: set_echo(false) }
    }
}

impl Drop for EchoGuard {
    fn drop(&mut self) {
        if self.was_echoing {
            set_echo(true);
        }
    }
}

/// Returns `text` with escapes for control characters and for bytes that are not UTF-8, so that a
/// name which someone else chose cannot control a terminal or forge a line.
pub fn printable(text: impl AsRef<std::ffi::OsStr>) -> String {
    let mut safe = String::new();
    for chunk in text.as_ref().as_encoded_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_control() { safe.extend(c.escape_default()) } else { safe.push(c) }
        }
        safe.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    safe
}
