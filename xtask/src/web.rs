//! Builds the pages for a browser, as static files.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "wasm32-unknown-unknown";

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write to [default: target/site]
    #[arg(long, short)]
    out: Option<PathBuf>,
    /// Build quickly, and hardly optimise
    #[arg(long)]
    dev: bool,
    /// Use the Rust in this folder's bin, such as a conda environment
    #[arg(long, value_name = "FOLDER")]
    toolchain: Option<PathBuf>,
    /// Also run clippy on our own crates, and fail at a warning
    #[arg(long)]
    lint: bool,
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}

impl Args {
    fn program(&self, name: &str) -> Result<PathBuf> {
        let Some(folder) = &self.toolchain else { return Ok(name.into()) };
        Ok(std::path::absolute(folder)?.join("bin").join(name))
    }

    fn check_target(&self) -> Result<()> {
        let rustc = self.program("rustc")?;
        let asked = Command::new(&rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
        let folder = asked.with_context(|| format!("{} cannot be run", rustc.display()))?.stdout;
        ensure!(
            Path::new(String::from_utf8_lossy(&folder).trim()).is_dir(),
            "this Rust has no target {TARGET}: run `rustup target add {TARGET}`, or name another with --toolchain"
        );
        Ok(())
    }

    /// Compiles velatura-web, and gives the module's path.
    fn compile(&self, target: &Path) -> Result<PathBuf> {
        let (profile, mut cargo) = (if self.dev { "web-dev" } else { "web" }, Command::new(self.program("cargo")?));
        cargo.args(["build", "--locked", "--package", "velatura-web", "--target", TARGET, "--profile", profile]);
        cargo.arg("--target-dir").arg(target).env("RUSTC", self.program("rustc")?).current_dir(root());
        if self.lint {
            cargo.env("RUSTC_WORKSPACE_WRAPPER", self.program("clippy-driver")?).env("RUSTFLAGS", "-D warnings");
        }
        succeed(&mut cargo)?;
        Ok(target.join(TARGET).join(profile).join("velatura_web.wasm"))
    }
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("{:?} cannot be run", command.get_program()))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

pub fn run(args: &Args) -> Result<()> {
    args.check_target()?;
    let target = std::path::absolute(env::var_os("CARGO_TARGET_DIR").map_or(root().join("target"), PathBuf::from))?;
    let out = args.out.clone().unwrap_or(target.join("site"));
    fs::create_dir_all(&out).with_context(|| out.display().to_string())?;
    let (module, staging) = (args.compile(&target.join("web"))?, tempfile::tempdir_in(&out)?);

    let mut bindgen = Command::new(env!("CARGO"));
    bindgen.args(["run", "--locked", "--manifest-path"]).arg(root().join("xtask/bindgen/Cargo.toml"));
    succeed(bindgen.arg("--target-dir").arg(target.join("bindgen")).arg("--").arg(module).arg(staging.path()))?;
    let pages = fs::read_dir(root().join("crates/velatura-web/site"))?.map(|entry| entry.map(|entry| entry.path()));
    for file in pages.chain(["LICENSE-MIT", "LICENSE-APACHE"].map(|name| Ok(root().join(name)))) {
        let file = file?;
        fs::copy(&file, staging.path().join(file.file_name().unwrap_or_default()))?;
    }
    for entry in fs::read_dir(staging.path())?.collect::<Result<Vec<_>, _>>()? {
        let to = out.join(entry.file_name());
        fs::rename(entry.path(), &to).with_context(|| to.display().to_string())?;
    }
    println!("The site is in {0}. To see it: python3 -m http.server --bind localhost --directory {0}", out.display());
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_halves_of_wasm_bindgen_have_one_version() {
        let version =
            |lock: &'static str| lock.lines().skip_while(|line| *line != r#"name = "wasm-bindgen-shared""#).nth(1);
        let ours = version(include_str!("../../Cargo.lock")).unwrap();
        let cure = "in xtask/bindgen, run `cargo update wasm-bindgen-cli-support --precise VERSION`";
        assert_eq!(version(include_str!("../bindgen/Cargo.lock")), Some(ours), "{cure}");
    }
}
