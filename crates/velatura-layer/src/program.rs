//! Which program the layer is in.

/// These show a game's frames a second time, or are not games.
const HELPERS: [&str; 7] =
    ["gamescope", "gamescope-wl", "mangoapp", "steam", "steam.exe", "steamwebhelper", "explorer.exe"];

/// The names that the program goes by, the most telling first.
#[derive(Debug)]
pub struct Program(Vec<String>);

impl Program {
    pub fn this() -> Self {
        // Wine puts the Windows path of the program at the start of the command line. The executable is Wine's own.
        let read = |path| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
        let executable = std::env::current_exe().unwrap_or_default();
        Self::new([&read("/proc/self/cmdline"), &executable.to_string_lossy(), read("/proc/self/comm").trim_end()])
    }

    /// From command lines and paths of either system.
    pub fn new<const N: usize>(paths: [&str; N]) -> Self {
        let file_name = |line: &str| Some(line.split('\0').next()?.rsplit(['/', '\\']).next()?.to_owned());
        Self(paths.into_iter().filter_map(file_name).filter(|name| !name.is_empty()).collect())
    }

    pub fn name(&self) -> &str {
        self.0.first().map_or("program", String::as_str)
    }

    /// Case does not count, as on Windows.
    pub fn is_called(&self, name: &str) -> bool {
        self.0.iter().any(|own| own.to_lowercase() == name.to_lowercase())
    }

    pub fn is_helper(&self) -> bool {
        HELPERS.iter().any(|name| self.is_called(name))
    }
}
