//! The cache folder: one private subfolder for each bundle, dropped when it was used longest ago.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_64_with_seed};

use super::manifest::Manifest;
use super::pack::{Pack, PackInfo};
use crate::bundle::plain::PlainFile;

const MANIFEST: &str = "manifest";
/// Names the bundle, for `cache list`.
const LABEL: &str = "bundle";
const SUFFIX: &str = ".index";

#[derive(Clone)]
pub struct Cache {
    pub root: PathBuf,
    pub size_cap: u64,
}

/// One bundle's folder, locked against other processes for as long as this lives.
pub struct LockedIndex {
    pub folder: PathBuf,
    handle: File,
}

pub struct Listed {
    pub folder: PathBuf,
    pub bundle: String,
    pub bytes: u64,
    pub used: SystemTime,
}

/// Stands for the layout of the index and for everything that the parsers put into it. Any other build of the
/// program has another, and so rebuilds the index.
fn fingerprint() -> u64 {
    let program =
        std::env::current_exe().and_then(fs::metadata).map(|file| (file.len(), file.mtime(), file.mtime_nsec()));
    xxh3_64(format!("{} {:?}", env!("CARGO_PKG_VERSION"), program.ok()).as_bytes())
}

pub fn size_of_index(folder: &Path) -> u64 {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|file| file.metadata().ok())
        .map(|file| file.len())
        .sum()
}

fn create_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).create(true).truncate(true).mode(0o600).open(path)
}

impl Cache {
    /// `None` if no folder is given and the user has no cache folder.
    pub fn new(root: Option<PathBuf>, size_cap: Option<u64>) -> Option<Self> {
        let root = root.or_else(|| Some(dirs::cache_dir()?.join("logbraid")))?;
        Some(Self { root, size_cap: size_cap.unwrap_or(crate::base::limits::CACHE_BYTES) })
    }

    /// `variant` holds the options that change what an index contains.
    pub fn folder_for(&self, bundle: &Path, variant: &str) -> PathBuf {
        let key = xxh3_64_with_seed(bundle.as_os_str().as_bytes(), xxh3_64(variant.as_bytes()));
        self.root.join(format!("{key:016x}{SUFFIX}"))
    }

    /// The indexes, the most recently used first.
    pub fn list(&self) -> io::Result<Vec<Listed>> {
        let entries = match fs::read_dir(&self.root) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        // The folder may be shared with other things, which are not ours to count or remove.
        let is_ours = |name: &str| {
            name.strip_suffix(SUFFIX).is_some_and(|key| key.len() == 16 && u64::from_str_radix(key, 16).is_ok())
        };
        let ours = entries.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_ours));
        let describe = |entry: fs::DirEntry| {
            let folder = entry.path();
            let bytes = size_of_index(&folder);
            let bundle = crate::base::text::decode(&fs::read(folder.join(LABEL)).unwrap_or_default()).into_owned();
            Some(Listed { bytes, bundle, used: entry.metadata().ok()?.modified().ok()?, folder })
        };
        let mut listed: Vec<Listed> = ours.filter_map(describe).collect();
        listed.sort_by_key(|index| std::cmp::Reverse(index.used));
        Ok(listed)
    }

    /// Removes what killed runs left behind, and the oldest indexes beyond the size cap. Indexes in use are spared.
    pub fn trim(&self) {
        let mut kept = 0;
        for index in self.list().unwrap_or_default() {
            kept += index.bytes;
            let Some(slot) = LockedIndex::if_free(&index.folder) else { continue };
            if kept > self.size_cap || !index.folder.join(MANIFEST).exists() {
                kept -= index.bytes;
                let _ = slot.remove();
            }
        }
    }
}

/// Hashes what it passes on.
struct Checked<W>(W, Xxh3);

impl<W: Write> Write for Checked<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&length| self.1.update(&bytes[..length]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl LockedIndex {
    /// Waits for any other process that is building this index.
    pub fn lock(folder: &Path) -> io::Result<Self> {
        loop {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let handle = match File::open(folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened?,
            };
            handle.lock()?;
            // The folder may have been removed while we waited.
            if fs::metadata(folder).is_ok_and(|now| handle.metadata().is_ok_and(|held| held.ino() == now.ino())) {
                return Ok(Self { folder: folder.to_owned(), handle });
            }
        }
    }

    fn if_free(folder: &Path) -> Option<Self> {
        let handle = File::open(folder).ok()?;
        handle.try_lock().ok().map(|()| Self { folder: folder.to_owned(), handle })
    }

    pub fn has_index(folder: &Path) -> bool {
        folder.join(MANIFEST).exists()
    }

    pub fn remove(self) -> io::Result<()> {
        fs::remove_dir_all(&self.folder)
    }

    fn pack_path(&self, name: u64) -> PathBuf {
        self.folder.join(format!("{name:016x}.pack"))
    }

    /// The manifest with its packs open; `None` if it is missing, damaged or of another build.
    pub fn load(&self) -> Option<(Manifest, Vec<Pack>)> {
        let file = File::open(self.folder.join(MANIFEST)).and_then(PlainFile::new).ok()?;
        let bytes = file.window(0..file.size).ok()?;
        let (check, body) = bytes.split_first_chunk::<8>()?;
        (u64::from_le_bytes(*check) == xxh3_64_with_seed(body, fingerprint())).then_some(())?;
        let manifest: Manifest = postcard::from_bytes(body).ok()?;
        let open = |info: &PackInfo| {
            let file = File::open(self.pack_path(info.name)).ok()?;
            (file.metadata().ok()?.len() == info.size).then(|| Pack { info: info.clone(), file })
        };
        let packs = manifest.packs.iter().map(open).collect::<Option<_>>()?;
        let _ = self.handle.set_modified(SystemTime::now());
        Some((manifest, packs))
    }

    pub fn create_pack(&self, name: u64) -> io::Result<File> {
        create_private(&self.pack_path(name))
    }

    pub fn publish(&self, manifest: &Manifest, bundle: &Path) -> io::Result<()> {
        create_private(&self.folder.join(LABEL))?.write_all(bundle.as_os_str().as_bytes())?;
        let unpublished = self.folder.join("manifest.new");
        let mut file = create_private(&unpublished)?;
        // The checksum stands first, and is known last. Holding the body until then would be the peak of memory.
        file.write_all(&0_u64.to_le_bytes())?;
        let mut checked = Checked(&mut file, Xxh3::with_seed(fingerprint()));
        postcard::to_io(manifest, io::BufWriter::new(&mut checked)).map_err(io::Error::other)?.flush()?;
        let check = checked.1.digest();
        std::os::unix::fs::FileExt::write_all_at(&file, &check.to_le_bytes(), 0)?;
        fs::rename(unpublished, self.folder.join(MANIFEST))
    }

    /// Removes every file that belongs to none of `packs`. A process that still reads one keeps it open.
    pub fn sweep(&self, packs: &[PackInfo]) {
        for path in fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let is_fixed = !packs.is_empty() && (path.ends_with(MANIFEST) || path.ends_with(LABEL));
            if !is_fixed && !packs.iter().any(|pack| self.pack_path(pack.name) == path) {
                let _ = fs::remove_file(path);
            }
        }
    }
}
