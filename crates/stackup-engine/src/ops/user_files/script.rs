//! Finds the interpreter that a script names.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Returns the interpreter of the script that starts with `head`, if that is an absolute path.
pub(super) fn interpreter(head: &[u8]) -> Option<&Path> {
    let mut lines = head.strip_prefix(b"#!")?.split(|&byte| byte == b'\n');
    let mut words = lines.next()?.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let mut program = words.next()?;
    if program.ends_with(b"/env") {
        program = words.find(|word| !word.starts_with(b"-") && !word.contains(&b'='))?;
    } else if let Some(command) = lines.next().and_then(|line| line.strip_prefix(b"'''exec' ")) {
        // Pip starts Python through the shell if its path is too long for the kernel, or has spaces.
        program = match command.split_first()? {
            (quote @ (b'"' | b'\''), rest) => rest.split(|byte| byte == quote).next()?,
            _ => command.split(u8::is_ascii_whitespace).next()?,
        };
    }
    Some(Path::new(OsStr::from_bytes(program))).filter(|path| path.is_absolute())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interpreter_is_found_behind_env_and_behind_pips_wrapper() {
        let cases = [
            ("#!/a/python -I\nrest", Some("/a/python")),
            ("#! /a/python", Some("/a/python")),
            ("#!/usr/bin/env -S A=/b /a/python -I\n", Some("/a/python")),
            ("#!/bin/sh\n'''exec' /a/python \"$0\" \"$@\"\n", Some("/a/python")),
            ("#!/bin/sh\n'''exec' \"/a b/python\" \"$0\" \"$@\"\n", Some("/a b/python")),
            ("#!/usr/bin/env python3\n", None),
            ("#![no_std]\n", None),
            ("#!\n/a/python", None),
            ("/a/python", None),
        ];
        for (head, expected) in cases {
            assert_eq!(interpreter(head.as_bytes()), expected.map(Path::new), "{head}");
        }
    }
}
