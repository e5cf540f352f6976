//! Keeps each route's verdict in the user's cache folder. Whatever goes wrong with that only means trying it again.

use super::trial::Verdict;
use crate::adapter::Adapter;
use crate::matrix;
use crate::route::Route;
use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The verdicts for one adapter, driver and version of the shaders.
pub struct Memo {
    folder: Option<PathBuf>,
    key: String,
}

/// By file name. It serves where there is no folder to write to.
fn in_this_process() -> MutexGuard<'static, BTreeMap<String, Verdict>> {
    static VERDICTS: Mutex<BTreeMap<String, Verdict>> = Mutex::new(BTreeMap::new());
    VERDICTS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Memo {
    pub fn of(adapter: &Adapter) -> Self {
        let wgpu::AdapterInfo { name, vendor, device, driver, driver_info, backend, .. } = adapter.inner().get_info();
        // Metal names no driver, since that is part of the system.
        let system = sysinfo::System::os_version().filter(|_| backend == wgpu::Backend::Metal);
        let version = env!("CARGO_PKG_VERSION");
        let identity = format!("{version} {name} {vendor} {device} {backend} {driver} {driver_info} {system:?}");
        let mut hasher = Sha256::new_with_prefix(identity);
        for (_, source) in crate::SHADERS {
            hasher.update(source);
        }
        hasher.update(matrix::probe::MODULE);
        for variant in matrix::ANY_LAYOUT.iter().chain(matrix::FRAGMENTS) {
            hasher.update(variant.module());
        }
        let key = format!("{:.16x}", hasher.finalize());
        let cache = choose_native_strategy().ok().map(|user| user.cache_dir());
        Self { folder: cache.map(|cache| cache.join("velatura").join("self-tests")), key }
    }

    fn file_name(&self, route: Route) -> String {
        format!("{}-{route}.json", self.key)
    }

    pub fn recall(&self, route: Route) -> Option<Verdict> {
        let name = self.file_name(route);
        if let Some(verdict) = in_this_process().get(&name) {
            return Some(verdict.clone());
        }
        serde_json::from_slice(&fs::read(self.folder.as_ref()?.join(name)).ok()?).ok()
    }

    pub fn keep(&self, route: Route, verdict: &Verdict) {
        let name = self.file_name(route);
        if let Some(folder) = &self.folder {
            let _ = write(folder, &name, verdict);
        }
        in_this_process().insert(name, verdict.clone());
    }
}

fn write(folder: &Path, name: &str, verdict: &Verdict) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    serde_json::to_writer(&mut file, verdict)?;
    file.persist(folder.join(name))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_outlives_the_process_for_its_own_key_and_route_and_a_damaged_one_is_forgotten() {
        let cache = tempfile::tempdir().unwrap();
        let memo = |key: &str| Memo { folder: Some(cache.path().join("new")), key: key.into() };
        let verdict = Verdict::Right { seconds: vec![None, Some(0.25)] };
        memo("old driver").keep(Route::Halves, &verdict);
        let name = memo("old driver").file_name(Route::Halves);
        in_this_process().remove(&name);
        assert_eq!(memo("old driver").recall(Route::Halves), Some(verdict));
        assert_eq!(memo("old driver").recall(Route::Floats), None);
        assert_eq!(memo("new driver").recall(Route::Halves), None);

        fs::write(cache.path().join("new").join(name), "{").unwrap();
        assert_eq!(memo("old driver").recall(Route::Halves), None);
    }

    #[test]
    fn without_a_folder_to_write_to_a_verdict_lasts_for_the_process() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let memo = Memo { folder: Some(file.path().into()), key: "no folder".into() };
        let verdict = Verdict::Wrong { how: "block-0 is off".into() };
        memo.keep(Route::Exact, &verdict);
        assert_eq!(memo.recall(Route::Exact), Some(verdict));
    }
}
