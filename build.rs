//! Builds the browser's half, and compresses it for the server to include.
//!
//! A build script cannot tell `cargo check` from `cargo build`. So it does this only for a release,
//! or with the `debug-embed` feature, and an editor's checks stay quick.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(embedded_assets)");
    #[cfg(feature = "embed")]
    if cfg!(feature = "debug-embed") || embed::is_release() {
        println!("cargo::rustc-cfg=embedded_assets");
        if let Err(error) = embed::build() {
            println!("cargo::error={error}");
        }
    }
}

#[cfg(feature = "embed")]
mod embed {
    use std::{
        env, fs,
        hash::{DefaultHasher, Hasher},
        io::Write,
        path::{Path, PathBuf},
        process::Command,
    };

    type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

    const TARGET: &str = "wasm32-unknown-unknown";

    pub fn is_release() -> bool {
        env::var("PROFILE").is_ok_and(|profile| profile == "release")
    }

    pub fn build() -> Result<()> {
        for source in [
            "Cargo.toml",
            "Cargo.lock",
            "src/lib.rs",
            "src/model",
            "src/rpc",
            "src/timer.rs",
            "src/ui",
            "style",
            "public",
        ] {
            println!("cargo::rerun-if-changed={source}");
        }
        let out = PathBuf::from(env::var("OUT_DIR")?);
        let is_release = is_release();
        let mut module = walrus::ModuleConfig::new()
            .generate_name_section(!is_release)
            .generate_producers_section(false)
            .parse_file(compile(&out, is_release)?)?;
        if is_release {
            drop_lazy_hydration(&mut module)?;
        }
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        bindgen
            .input_module("quick-actions", module)
            .out_name("quick-actions")
            .web(true)?;
        let mut bound = bindgen.generate_output()?;

        let mut build = DefaultHasher::new();
        for (name, bytes) in [
            ("quick-actions.js", bound.js().as_bytes().to_vec()),
            ("quick-actions.wasm", bound.wasm_mut().emit_wasm()),
            ("quick-actions.css", stylesheet()?.into_bytes()),
            ("favicon.svg", fs::read("public/favicon.svg")?),
        ] {
            build.write(&bytes);
            write_compressed(&out, name, &bytes, is_release)?;
        }
        println!(
            "cargo::rustc-env=QUICK_ACTIONS_BUILD={:016x}",
            build.finish()
        );
        Ok(())
    }

    fn compile(out: &Path, is_release: bool) -> Result<PathBuf> {
        let library = Command::new(env::var("RUSTC")?)
            .args(["--print", "target-libdir", "--target", TARGET])
            .output()?;
        if !Path::new(String::from_utf8(library.stdout)?.trim()).exists() {
            return Err(format!(
                "Rust's WebAssembly target is missing. Run: rustup target add {TARGET}"
            )
            .into());
        }
        // The outer cargo holds the lock on its own folder. This one lies beside it, in target/.
        let target_dir = out
            .ancestors()
            .nth(5)
            .ok_or("OUT_DIR is not in a target folder")?
            .join("browser");
        let (profile, folder) = if is_release {
            ("wasm-release", "wasm-release")
        } else {
            ("dev", "debug")
        };
        let mut cargo = Command::new(env::var("CARGO")?);
        cargo.args([
            "build",
            "--lib",
            "--locked",
            "--no-default-features",
            "--features",
            "hydrate",
        ]);
        cargo
            .args(["--target", TARGET, "--profile", profile, "--target-dir"])
            .arg(&target_dir);
        // These are meant for the server's build.
        for name in [
            "CARGO_ENCODED_RUSTFLAGS",
            "RUSTFLAGS",
            "RUSTC_WORKSPACE_WRAPPER",
            "CARGO_BUILD_BUILD_DIR",
        ] {
            cargo.env_remove(name);
        }
        if !cargo.status()?.success() {
            return Err("The browser's half did not compile.".into());
        }
        Ok(target_dir
            .join(TARGET)
            .join(folder)
            .join("quick_actions.wasm"))
    }

    /// Leptos compiles every view a second time for `hydrate_lazy`, which this app does not call.
    /// That is a sixth of the WASM, and the linker cannot drop it: `AnyView` holds a pointer to
    /// each copy. With their entry points emptied, wasm-bindgen removes what only they call.
    fn drop_lazy_hydration(module: &mut walrus::Module) -> Result<()> {
        // Only the async block, which `_RNC` marks as a closure in Rust's v0 mangling: a smaller
        // function may have been merged with an equal one that is used.
        let is_entry_point =
            |name: &str| name.starts_with("_RNC") && name.contains("8into_any13hydrate_async");
        let mut emptied = 0;
        for function in module.funcs.iter_mut() {
            if function.name.as_deref().is_some_and(is_entry_point) {
                let mut body = function.kind.unwrap_local_mut().builder_mut().func_body();
                body.instrs_mut().clear();
                body.unreachable();
                emptied += 1;
            }
        }
        if emptied == 0 {
            return Err(
                "Leptos has changed: `drop_lazy_hydration` in build.rs finds nothing.".into(),
            );
        }
        Ok(())
    }

    /// `main.css` with its imports in place, so that it is one request.
    fn stylesheet() -> Result<String> {
        let main = fs::read_to_string("style/main.css")?;
        let imports = main
            .lines()
            .filter_map(|line| line.strip_prefix("@import \"")?.strip_suffix("\";"));
        Ok(imports
            .map(|name| fs::read_to_string(Path::new("style").join(name)))
            .collect::<std::io::Result<_>>()?)
    }

    fn write_compressed(out: &Path, name: &str, bytes: &[u8], is_release: bool) -> Result<()> {
        let (brotli_level, gzip_level) = if is_release { (11, 9) } else { (1, 1) };
        let mut brotli = brotli::CompressorWriter::new(Vec::new(), 4096, brotli_level, 22);
        brotli.write_all(bytes)?;
        let mut gzip =
            flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(gzip_level));
        gzip.write_all(bytes)?;
        fs::write(out.join(name), bytes)?;
        fs::write(out.join(format!("{name}.br")), brotli.into_inner())?;
        Ok(fs::write(out.join(format!("{name}.gz")), gzip.finish()?)?)
    }
}
