//! What was added up over all blocks, kept beside an index so that the next question need not do it again.

use std::io::Write;
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The totals of some bundles as they are now, read with some flags. Any change to an index removes them.
pub struct Totals {
    pub folder: PathBuf,
    /// Stands for the bundles, their indexes and the flags.
    pub key: u64,
}

impl Totals {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{:016x}.{name}", self.key))
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// `None` if it is missing or damaged.
    pub fn load(&self, name: &str) -> Option<Vec<u8>> {
        let bytes = std::fs::read(self.path(name)).ok()?;
        let (body, check) = bytes.split_last_chunk::<8>()?;
        (u64::from_le_bytes(*check) == xxh3_64_with_seed(body, self.key)).then_some(())?;
        zstd::decode_all(body).ok()
    }

    /// What cannot be stored is only added up again next time.
    pub fn store(&self, name: &str, bytes: &[u8]) {
        let _ = tempfile::NamedTempFile::new_in(&self.folder).and_then(|mut file| {
            let body = zstd::bulk::compress(bytes, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            file.write_all(&body)?;
            file.write_all(&xxh3_64_with_seed(&body, self.key).to_le_bytes())?;
            Ok(file.persist(self.path(name))?)
        });
    }
}
