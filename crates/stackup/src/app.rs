//! The configuration and the site that a command works on.

use stackup_core::Version;
use stackup_core::catalog::{Catalog, Data};
use stackup_engine::config::{Config, Settings, load_catalog, load_data, untrusted_project_file};
use stackup_engine::error::Result;
use stackup_engine::site::Store;

use crate::invocation::Invocation;
use crate::output;

pub struct App {
    pub config: Config,
    pub store: Store,
}

impl App {
    pub fn open(flags: Settings) -> Result<Self> {
        let (config, store) = Config::load(flags)?;
        Ok(Self { config, store })
    }

    /// Opens the site that `file` declares.
    pub fn open_file(flags: Settings, file: &std::path::Path) -> Result<Self> {
        let (config, store) = Config::load_file(flags, file)?;
        Ok(Self { config, store })
    }

    /// Leaves only what the users of one toolchain see, for a command that does not change packages.
    pub fn narrow_to_toolchain(&mut self) -> Result<()> {
        let name = self.settings().toolchain.as_ref();
        if name.is_some() || !self.store.generation.toolchains().is_empty() {
            self.store = self.store.seen_by(name)?;
        }
        Ok(())
    }

    /// Like [`rocm`](Self::rocm), but ignores a ROCm that only `stackup.yaml` names.
    pub fn rocm_flag(&self) -> Result<Option<&Version>> {
        if self.config.has_rocm_flag() { self.rocm() } else { Ok(None) }
    }

    /// Like [`rocm`](Self::rocm), for a command that can cover all ROCms. It does so if
    /// `stackup.yaml` lists several, unless a flag names one.
    pub fn rocm_filter(&self) -> Result<Option<&Version>> {
        if self.config.lists_several_rocms() { self.rocm_flag() } else { self.rocm() }
    }

    /// Opens a site whose current generation may be corrupt.
    pub fn open_damaged(flags: Settings) -> Result<Self> {
        let (config, store) = Config::load_damaged(flags)?;
        Ok(Self { config, store })
    }

    /// Opens the site for a command whose output a shell evaluates.
    pub fn open_for_shell(flags: Settings) -> Result<Self> {
        let Some(file) = untrusted_project_file() else { return Self::open(flags) };
        output::warning(format!(
            "ignored {}, because another user owns it; --prefix DIR names a site",
            file.display()
        ));
        let (config, store) = Config::load_without_project(flags)?;
        Ok(Self { config, store })
    }

    pub fn warn_about_missing_recipes(&self) {
        for dir in self.settings().recipes.iter().flatten().filter(|dir| !dir.is_dir()) {
            output::warning(format!(
                "the recipe directory {} is missing, so its data files are not used",
                dir.display()
            ));
        }
    }

    pub fn settings(&self) -> &Settings {
        self.config.settings()
    }

    pub fn catalog(&self) -> Result<Catalog> {
        load_catalog(&self.store.site, self.settings())
    }

    pub fn data(&self) -> Result<Data> {
        load_data(&self.store.site, self.settings())
    }

    /// Returns the version of the installed ROCm that the command names, if it names one.
    pub fn rocm(&self) -> Result<Option<&Version>> {
        self.config.named_rocm_version(&self.store.generation)
    }

    pub fn invocation(&self) -> Invocation {
        Invocation::new(&self.config, &self.store.site)
    }

    /// Returns a command line that runs this binary on this site with `arguments`.
    pub fn command(&self, arguments: &str) -> String {
        self.invocation().command(arguments)
    }

    /// Returns the message for an empty site: where stackup looked, and what to run next.
    pub fn nothing_installed(&self) -> String {
        let roots = if self.config.searched_roots().is_empty() {
            std::slice::from_ref(&self.store.site.root)
        } else {
            self.config.searched_roots()
        };
        format!(
            "Nothing is installed. stackup looked in {}; --prefix DIR names another site.\n\
             List the packages:  {}\n\
             Install a stack:    {}",
            stackup_core::join(roots.iter().map(|root| root.display()), " and "),
            self.command("module ls --available"),
            self.command("install --rocm distro --gfx gfx90a --stack quickstart"),
        )
    }
}
