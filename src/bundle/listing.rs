//! Lists the files that a bundle argument stands for.

use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::limits::MEMBERS;
use crate::base::stamp::{Micros, SECOND};
use crate::base::text;

/// Changes whenever a file's content might have. The change time catches edits that kept size and modification time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub size: u64,
    pub modified: Micros,
    changed: (i64, i64),
    inode: u64,
}

impl Identity {
    fn of(metadata: &Metadata) -> Self {
        let modified = metadata.mtime().saturating_mul(SECOND).saturating_add(metadata.mtime_nsec() / 1000);
        Self {
            size: metadata.len(),
            modified,
            changed: (metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
        }
    }
}

pub enum Nature {
    File,
    Link(String),
    Special,
    Unreadable(String),
}

pub struct Input {
    pub disk: PathBuf,
    /// The path inside the bundle, which its unit in the index shares.
    pub name: Arc<str>,
    pub identity: Identity,
    pub nature: Nature,
    /// The file is the bundle, so that as an archive it adds no folder to its members' paths.
    pub is_whole_bundle: bool,
}

impl Input {
    pub fn single(disk: &Path, name: String) -> Result<Self> {
        let metadata = fs::File::open(disk).and_then(|file| file.metadata()).map_err(Error::at(disk))?;
        Ok(Self {
            disk: disk.to_owned(),
            name: name.into(),
            identity: Identity::of(&metadata),
            nature: Nature::File,
            is_whole_bundle: true,
        })
    }
}

pub fn display_name(path: &Path) -> String {
    text::decode(path.as_os_str().as_bytes()).into_owned()
}

/// Everything under `folder` except `excluded`, without following links.
pub fn folder(folder: &Path, excluded: Option<&Path>) -> Result<Vec<Input>> {
    fs::read_dir(folder).map_err(Error::at(folder))?;
    let walk =
        walkdir::WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|entry| Some(entry.path()) != excluded);
    let mut inputs = Vec::new();
    for found in walk {
        let (disk, inspected) = match found {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => (entry.path().to_owned(), inspect(entry.path())),
            Err(error) => (
                error.path().unwrap_or(folder).to_owned(),
                Err(error.into_io_error().unwrap_or(std::io::ErrorKind::Other.into())),
            ),
        };
        let (identity, nature) =
            inspected.unwrap_or_else(|error| (Identity::default(), Nature::Unreadable(error.to_string())));
        let full = inputs.len() == MEMBERS;
        let nature = if full { Nature::Unreadable(too_many_members()) } else { nature };
        let name = display_name(disk.strip_prefix(folder).unwrap_or(&disk)).into();
        inputs.push(Input { disk, name, identity, nature, is_whole_bundle: false });
        if full {
            break;
        }
    }
    inputs.sort_unstable_by(|a, b| a.disk.as_os_str().cmp(b.disk.as_os_str()));
    Ok(inputs)
}

fn inspect(path: &Path) -> std::io::Result<(Identity, Nature)> {
    let metadata = fs::symlink_metadata(path)?;
    let nature = match metadata.file_type() {
        kind if kind.is_file() => Nature::File,
        kind if kind.is_symlink() => Nature::Link(display_name(&fs::read_link(path)?)),
        _ => Nature::Special,
    };
    Ok((Identity::of(&metadata), nature))
}

pub(super) fn too_many_members() -> String {
    format!(
        "the limit of {} members is reached; this and later ones were not read",
        crate::base::text::grouped(MEMBERS as u64)
    )
}
