//! The user's own folders, by the XDG rules.

use crate::Manifest;
use etcetera::base_strategy::{BaseStrategy, Xdg};
use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::PathBuf;

const OWNER_ONLY: u32 = 0o700;

/// Where the layer's files lie.
#[derive(Clone, Debug)]
pub struct Folders {
    config: PathBuf,
    data: PathBuf,
    state: PathBuf,
    pictures: PathBuf,
}

impl Folders {
    /// Those of the user who runs this program.
    pub fn of_user() -> io::Result<Self> {
        let user = Xdg::new().map_err(|_| io::Error::other("this user has no home folder; set HOME"))?;
        Ok(Self {
            config: user.config_dir(),
            data: user.data_dir(),
            state: user.state_dir().unwrap_or_else(|| user.data_dir()).join("velatura/layer"),
            pictures: user.home_dir().join("Pictures"),
        })
    }

    /// The settings file, which `VELATURA_SETTINGS` may name.
    pub fn settings(&self) -> PathBuf {
        std::env::var_os("VELATURA_SETTINGS").map_or_else(|| self.config.join("velatura/layer.toml"), PathBuf::from)
    }

    /// The file in which every program's layer notes what it did, and why not.
    pub fn log(&self) -> PathBuf {
        self.state.join("layer.log")
    }

    /// The folder for pairs of screenshots.
    pub fn screenshots(&self) -> PathBuf {
        self.pictures.join("Velatura")
    }

    /// The manifest that Vulkan finds in every program of this user.
    pub fn installed(&self) -> Manifest {
        Manifest::under(self.data.clone())
    }

    /// A manifest that Vulkan finds only where its folder is added to `XDG_DATA_DIRS`.
    pub fn uninstalled(&self) -> io::Result<Manifest> {
        Ok(Manifest::under(self.private("share")?))
    }

    /// The folder that holds a mailbox for each running program.
    pub(crate) fn mailboxes(&self) -> io::Result<PathBuf> {
        self.private("running")
    }

    /// Makes a folder that other users cannot reach. This fails if its parent is another user's.
    fn private(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.state.join(name);
        DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(&folder)?;
        std::fs::set_permissions(&self.state, Permissions::from_mode(OWNER_ONLY))?;
        Ok(folder)
    }
}
