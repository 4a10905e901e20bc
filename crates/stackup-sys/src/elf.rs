//! Reads and edits the needed libraries and the library search path of an ELF file.
//!
//! Edits overwrite bytes in place and move nothing, so they are safe for files that contain GPU
//! code.

use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use fs_err as fs;
use fs_err::os::unix::fs::FileExt;
use object::elf::{
    DT_NEEDED, DT_RPATH, DT_RUNPATH, DT_STRTAB, Dyn64, EM_AARCH64, EM_AMDGPU, EM_PPC64, EM_X86_64,
    FileHeader64, PN_XNUM, PT_LOAD,
};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian, ReadCache, ReadRef};

use crate::{Result, files};

#[allow(deprecated)]
#[doc(hidden)]
pub use crate::compat::{Linking, linking};

/// The largest dynamic section that is read. A damaged header could otherwise claim a whole file.
const MAX_TABLE_SIZE: u64 = 1 << 18;

pub struct DynamicSection {
    pub needed: Vec<String>,
    /// The RPATH or RUNPATH, empty if there is none.
    pub search_path: String,
    /// The same, even if it is not UTF-8.
    search_path_bytes: Vec<u8>,
    is_native: bool,
    search_path_offset: u64,
    /// The file offset of the search path's tag, if it is a RUNPATH.
    runpath_tag_offset: Option<u64>,
}

/// Returns `None` unless the file is a dynamically linked, little-endian, 64-bit ELF file for a CPU.
pub fn dynamic_section(path: &Path) -> Result<Option<DynamicSection>> {
    Ok(read(&ReadCache::new(fs::File::open(path)?)))
}

/// Like [`dynamic_section`], for a file that is open.
pub fn dynamic_section_of(file: &std::fs::File) -> Option<DynamicSection> {
    read(&ReadCache::new(file))
}

fn read<'data>(data: impl ReadRef<'data>) -> Option<DynamicSection> {
    let header = FileHeader64::<LittleEndian>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    if header.e_machine(endian) == EM_AMDGPU || header.e_phnum(endian) == PN_XNUM {
        return None;
    }
    let segments = header.program_headers(endian, data).ok()?;
    let mut small = segments.iter().filter(|segment| segment.p_filesz(endian) <= MAX_TABLE_SIZE);
    let (table_offset, entries) = small.find_map(|segment| {
        Some((segment.p_offset(endian), segment.dynamic(endian, data).ok()??))
    })?;
    let find = |tag| entries.iter().position(|entry| entry.d_tag(endian) == tag);
    let strings = entries[find(DT_STRTAB)?].d_val(endian);
    let string = |entry: &Dyn64<LittleEndian>| {
        let address = strings.checked_add(entry.d_val(endian))?;
        let start = segments.iter().filter(|segment| segment.p_type(endian) == PT_LOAD).find_map(
            |segment| {
                let offset = address
                    .checked_sub(segment.p_vaddr(endian))
                    .filter(|&at| at < segment.p_filesz(endian))?;
                segment.p_offset(endian).checked_add(offset)
            },
        )?;
        let max_length = if entry.d_tag(endian) == DT_NEEDED { 1 << 12 } else { 1 << 16 };
        let text =
            data.read_bytes_at(start, data.len().ok()?.checked_sub(start)?.min(max_length)).ok()?;
        Some((start, text.split(|&byte| byte == 0).next()?.to_vec()))
    };

    let native = [("x86_64", EM_X86_64), ("aarch64", EM_AARCH64), ("powerpc64", EM_PPC64)];
    let runpath = find(DT_RUNPATH);
    let (search_path_offset, search_path_bytes) = runpath
        .or_else(|| find(DT_RPATH))
        .and_then(|index| string(&entries[index]))
        .unwrap_or_default();
    Some(DynamicSection {
        needed: entries
            .iter()
            .filter(|entry| entry.d_tag(endian) == DT_NEEDED)
            .filter_map(string)
            .filter_map(|(_, name)| String::from_utf8(name).ok())
            .collect(),
        search_path: String::from_utf8(search_path_bytes.clone()).unwrap_or_default(),
        search_path_bytes,
        is_native: native.contains(&(std::env::consts::ARCH, header.e_machine(endian))),
        search_path_offset,
        runpath_tag_offset: runpath
            .map(|index| table_offset + (index * size_of::<Dyn64<LittleEndian>>()) as u64),
    })
}

/// The name and byte range of each section. The list is empty if the file is not ELF.
pub fn sections(path: &Path) -> Result<Vec<(String, Range<u64>)>> {
    let data = &ReadCache::new(fs::File::open(path)?);
    let read = || {
        let header = FileHeader64::<LittleEndian>::parse(data).ok()?;
        let endian = header.endian().ok()?;
        let table = header.sections(endian, data).ok()?;
        let ranges = table.iter().filter_map(|section| {
            let (start, size) = section.file_range(endian)?;
            let name = String::from_utf8_lossy(table.section_name(endian, section).ok()?);
            Some((name.into_owned(), start..start.checked_add(size)?))
        });
        Some(ranges.collect())
    };
    Ok(read().unwrap_or_default())
}

/// Replaces `$ORIGIN` in a directory of a search path, or in the name of a needed library.
pub fn expand_origin(mut text: &[u8], origin: &Path) -> PathBuf {
    let mut expanded = Vec::new();
    while let Some((&first, rest)) = text.split_first() {
        let after = text.strip_prefix(b"$ORIGIN").or_else(|| text.strip_prefix(b"${ORIGIN}"));
        match after {
            Some(_) => expanded.extend(origin.as_os_str().as_bytes()),
            None => expanded.push(first),
        }
        text = after.unwrap_or(rest);
    }
    OsString::from_vec(expanded).into()
}

fn overwrite(path: &Path, at: u64, bytes: &[u8]) -> Result<()> {
    files::while_writable(path, || {
        fs::OpenOptions::new().write(true).open(path)?.write_all_at(bytes, at)
    })
}

impl DynamicSection {
    /// Whether the file is for this machine's kind of CPU.
    pub fn is_native(&self) -> bool {
        self.is_native
    }

    /// The directories of the search path, for a file in the directory `origin`.
    pub fn search_dirs(&self, origin: &Path) -> Vec<PathBuf> {
        let dirs = self.search_path_bytes.split(|&byte| byte == b':');
        dirs.map(|dir| expand_origin(dir, origin)).collect()
    }

    /// Whether the search path is a RUNPATH, which does not apply to the needs of its libraries.
    pub fn has_runpath(&self) -> bool {
        self.runpath_tag_offset.is_some()
    }

    pub(crate) fn search_path_range(&self) -> Range<u64> {
        self.search_path_offset..self.search_path_offset + self.search_path.len() as u64
    }

    /// Turns a RUNPATH into an RPATH, which `LD_LIBRARY_PATH` cannot override.
    pub fn runpath_to_rpath(&self, path: &Path) -> Result<()> {
        self.runpath_tag_offset.map_or(Ok(()), |at| overwrite(path, at, &DT_RPATH.0.to_le_bytes()))
    }

    /// Overwrites the start of each selected entry of the search path with `/dev/null/`. The end stays,
    /// because the linker may share it with another string.
    pub fn disable_search_dirs(&self, path: &Path, select: impl Fn(&Path) -> bool) -> Result<()> {
        const NOWHERE: &[u8] = b"/dev/null/";
        let mut at = self.search_path_offset;
        for entry in self.search_path.split(':') {
            if entry.len() >= NOWHERE.len() && select(entry.as_ref()) {
                overwrite(path, at, NOWHERE)?;
            }
            at += entry.len() as u64 + 1;
        }
        Ok(())
    }

    /// Replaces the search path. Returns `false`, and changes nothing, if `new` has a different
    /// length.
    pub fn set_search_path(&self, path: &Path, new: &str) -> Result<bool> {
        if new.len() != self.search_path.len() {
            return Ok(false);
        }
        overwrite(path, self.search_path_offset, new.as_bytes()).map(|()| true)
    }
}
