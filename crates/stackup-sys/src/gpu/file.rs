//! Finds the GPU targets in each kind of binary file.

use std::collections::BTreeSet;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use fs_err as fs;
use memchr::memmem;

use super::bundle::{COMPRESSED, PLAIN, bundled_targets, parse_target};
use crate::{Result, elf, files};

const ELF: &[u8] = b"\x7fELF";
const AMDGPU: [u8; 2] = 224u16.to_le_bytes();

/// Maps the low byte of a code object's `e_flags` to a processor, as listed in LLVM's guide to the
/// AMDGPU back end.
#[rustfmt::skip]
const PROCESSORS: [(u8, &str); 40] = [
    (0x2a, "803"), (0x2c, "900"), (0x2d, "902"), (0x2e, "904"), (0x2f, "906"), (0x30, "908"), (0x31, "909"),
    (0x32, "90c"), (0x33, "1010"), (0x34, "1011"), (0x35, "1012"), (0x36, "1030"), (0x37, "1031"), (0x38, "1032"),
    (0x39, "1033"), (0x3d, "1035"), (0x3e, "1034"), (0x3f, "90a"), (0x40, "940"), (0x41, "1100"), (0x42, "1013"),
    (0x43, "1150"), (0x44, "1103"), (0x45, "1036"), (0x46, "1101"), (0x47, "1102"), (0x48, "1200"), (0x4a, "1151"),
    (0x4b, "941"), (0x4c, "942"), (0x4e, "1201"), (0x4f, "950"), (0x51, "9-generic"), (0x52, "10-1-generic"),
    (0x53, "10-3-generic"), (0x54, "11-generic"), (0x55, "1152"), (0x58, "1153"), (0x59, "12-generic"),
    (0x5f, "9-4-generic"),
];

fn is_code_object(header: &[u8]) -> bool {
    header.get(18..20) == Some(&AMDGPU)
}

fn code_object_target(header: &[u8]) -> Option<String> {
    let (abi_version, &[processor, features, ..]) = (*header.get(8)?, header.get(48..52)?) else {
        return None;
    };
    let known = PROCESSORS.iter().find(|(number, _)| *number == processor);
    let mut target =
        known.map_or_else(|| format!("gfx?{processor:#x}"), |(_, name)| format!("gfx{name}"));
    // Before code object version 4, each feature has one bit, so "off" and "any" look the same.
    let states = if abi_version < 2 {
        [features >> 1 & 1, features & 1].map(|on| on * 3)
    } else {
        [features >> 2 & 3, features & 3]
    };
    for (name, state) in ["sramecc", "xnack"].iter().zip(states).filter(|(_, state)| *state >= 2) {
        target += &format!(":{name}{}", if state == 3 { '+' } else { '-' });
    }
    Some(target)
}

/// The targets of the code objects in a part of a file. Searching for them works with every version
/// of the container that Clang puts around an OpenMP offload image.
fn embedded_targets(file: &mut fs::File, range: Range<u64>) -> Result<BTreeSet<String>> {
    const CHUNK_SIZE: u64 = 1 << 20;
    const HEADER_SIZE: u64 = 64;
    let (mut bytes, mut found) = (Vec::new(), BTreeSet::new());
    let end = range.end.min(file.metadata()?.len());
    // The chunks overlap, so that each header is complete in one of them.
    for at in (range.start..end).step_by(CHUNK_SIZE as usize) {
        bytes.clear();
        file.seek(SeekFrom::Start(at))?;
        file.take((end - at).min(CHUNK_SIZE + HEADER_SIZE)).read_to_end(&mut bytes)?;
        let headers = memmem::find_iter(&bytes, ELF).map(|start| &bytes[start..]);
        found
            .extend(headers.filter(|header| is_code_object(header)).filter_map(code_object_target));
    }
    Ok(found)
}

pub(super) fn bundles_anywhere(path: &Path) -> Result<BTreeSet<String>> {
    let mut file = fs::File::open(path)?;
    let size = file.metadata()?.len();
    Ok(bundled_targets(&mut file, 0..size)?)
}

/// The target IDs in a program, a library, an object file, a static library, a bundle or a code object.
pub fn targets_in(path: &Path) -> Result<BTreeSet<String>> {
    let start = files::head(path, 64)?;
    if [PLAIN, COMPRESSED, b"!<arch>\n"].iter().any(|magic| start.starts_with(magic)) {
        return bundles_anywhere(path);
    } else if !start.starts_with(ELF) {
        return Ok(BTreeSet::new());
    } else if is_code_object(&start) {
        return Ok(BTreeSet::from_iter(code_object_target(&start)));
    }
    let (mut file, mut found) = (fs::File::open(path)?, BTreeSet::new());
    for (name, range) in elf::sections(path)? {
        if name == ".hip_fatbin" {
            found.extend(bundled_targets(&mut file, range)?);
        } else if name == ".llvm.offloading" {
            found.extend(embedded_targets(&mut file, range)?);
        } else if name.as_bytes().starts_with(PLAIN) {
            // An object file compiled with -fgpu-rdc has one section for each target.
            found.extend(parse_target(&name));
        }
    }
    Ok(found)
}
