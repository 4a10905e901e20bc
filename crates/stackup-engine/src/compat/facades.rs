//! The modules of release 0.1.0 whose items only have new names or new parameters.

#[deprecated(note = "use `sources::cache`")]
#[doc(hidden)]
pub mod cache {
    pub use crate::sources::cache::{Cache, CacheHit as Hit, Entry, Pushed, Pusher};

    pub mod dock {
        use std::path::{Path, PathBuf};

        use stackup_core::host::Rocm;

        use crate::compat::error::Result;
        use crate::compat::session::Session;
        pub use crate::sources::cache::{CACHE_FILES_DIR as FOLDER, Tarball};

        pub fn export(session: &Session, rocm: &Rocm, top: &Path) -> Result<PathBuf> {
            Ok(crate::ops::export_rocm(&session.host(&session.catalog()?)?, rocm, top)?)
        }
    }
}

#[deprecated(note = "use `ops::container`")]
#[doc(hidden)]
pub mod container {
    use std::process::ExitStatus;

    use crate::compat::error::Result;
    use crate::compat::session::Session;
    pub use crate::ops::container::{
        BuildContext as Context, Engine, Entry, Format, Image, ImageOptions as Wish, Layer,
        MANIFEST, Mount, has_gpu_device,
    };
    use crate::ops::container::{plan_images, test_install};

    pub fn plan(session: &Session, options: &Wish) -> Result<Vec<Image>> {
        Ok(plan_images(&session.config(), &session.store(), options)?)
    }

    pub fn trial(
        session: &Session,
        engine: &Engine,
        image: &Image,
        shell: bool,
    ) -> Result<ExitStatus> {
        Ok(test_install(&session.store(), &session.current_settings(), engine, image, shell)?)
    }
}

#[deprecated(note = "use `ops::doctor`")]
#[doc(hidden)]
pub mod doctor {
    use crate::compat::error::Result;
    use crate::compat::session::Session;
    use crate::ops::doctor::diagnose;
    pub use crate::ops::doctor::{DoctorReport as Report, Finding, GpuCompatibility as Fit, Level};

    pub fn examine(session: &Session, command: &dyn Fn(&str) -> String) -> Result<Report> {
        Ok(diagnose(
            &session.store(),
            &session.current_settings(),
            session.rocm_version()?,
            command,
        )?)
    }
}

#[deprecated(note = "use `modulefiles`")]
#[doc(hidden)]
pub mod environment {
    use stackup_core::Spec;
    use stackup_core::site::Build;

    use crate::compat::error::Result;
    use crate::compat::session::Session;
    use crate::modulefiles::builds_with_dependencies;
    pub use crate::modulefiles::{Environment, matches, names_module, select};

    pub fn selected_builds(session: &Session, specs: &[Spec]) -> Result<Vec<Build>> {
        Ok(builds_with_dependencies(&session.store(), specs, session.rocm_version()?)?)
    }
}

#[deprecated(note = "use `ops::fetch`")]
#[doc(hidden)]
pub mod fetch {
    use stackup_core::resolved::Fetch;

    use crate::compat::convert::Progress;
    use crate::compat::session::Session;
    use crate::sources::fetch::fetcher;
    pub use crate::sources::fetch::fetcher::Fetched;

    pub struct Fetcher(fetcher::Fetcher);

    impl Fetcher {
        pub fn new(session: &Session) -> Self {
            Self(fetcher::Fetcher::new(&session.store(), &session.current_settings()))
        }

        pub fn fetch(
            &self,
            fetch: &Fetch,
            report: &dyn Fn(Progress),
        ) -> stackup_sys::Result<Fetched> {
            self.0
                .fetch(fetch, &|progress| Progress::from_new(progress).into_iter().for_each(report))
        }
    }
}

#[deprecated(note = "use `probe`")]
#[doc(hidden)]
pub mod gpus {
    pub use crate::probe::{
        Gpu, Machine, compatible_target as fitting, in_units, inspect, parse_targets as read,
    };
}

#[deprecated(note = "use `ops::lock`")]
#[doc(hidden)]
pub mod lock {
    pub use crate::site::lock_file::{LOCK_FILE as FILE, Lock};
}

#[deprecated(note = "use `ops::create_mirror`")]
#[doc(hidden)]
pub mod mirror {
    use std::path::{Path, PathBuf};

    use crate::compat::error::Result;
    use crate::compat::session::Session;
    use crate::ops::mirror;

    pub struct Mirror {
        pub dir: PathBuf,
        current: mirror::Mirror,
    }

    impl Mirror {
        pub fn open(session: &Session, dir: &Path) -> Result<(Self, Session)> {
            let (current, config, store) =
                mirror::Mirror::open(&session.config(), &session.store(), dir)?;
            Ok((Self { dir: current.dir.clone(), current }, Session::new(config, store)))
        }

        pub fn finish(mut self) -> Result<()> {
            self.current.dir = self.dir;
            Ok(self.current.finish()?)
        }
    }
}

#[deprecated(note = "use `modulefiles` and `ops::module`")]
#[doc(hidden)]
pub mod modules {
    use std::path::PathBuf;

    use stackup_core::site::DeprecatedModule;

    use crate::compat::error::Result;
    use crate::compat::session::Session;
    use crate::modulefiles;
    pub use crate::modulefiles::{Entry, NodeGpus as Node, Shell, Syntax, Tree, Update};
    use crate::ops::module;
    pub use crate::probe::{find_lmod, lmod_for};

    pub fn init(session: &Session, shell: Shell) -> Result<String> {
        Ok(modulefiles::init_script(&session.store(), shell)?)
    }

    pub fn shadowed(session: &Session) -> Vec<(String, PathBuf)> {
        modulefiles::shadowed(&session.store())
    }

    pub fn refresh(
        session: &Session,
        command: &str,
        waiting: &mut dyn FnMut(String),
    ) -> Result<Update> {
        Ok(module::refresh(&session.store(), &session.current_settings(), command, waiting)?)
    }

    pub fn set_default(
        session: &Session,
        entry: &Entry<'_>,
        command: &str,
        waiting: &mut dyn FnMut(String),
    ) -> Result<Update> {
        Ok(module::set_default(
            &session.store(),
            &session.current_settings(),
            entry,
            command,
            waiting,
        )?)
    }

    pub fn retire(
        session: &Session,
        entry: &Entry<'_>,
        change: &dyn Fn(&mut DeprecatedModule),
        command: &str,
        waiting: &mut dyn FnMut(String),
    ) -> Result<Update> {
        Ok(module::deprecate(
            &session.store(),
            &session.current_settings(),
            entry,
            change,
            command,
            waiting,
        )?)
    }
}

#[deprecated(note = "use `planner::MissingOsPackages`")]
#[doc(hidden)]
pub mod os_packages {
    pub use crate::planner::os_packages::{Installer, MissingOsPackages as Missing};
}

#[deprecated(note = "use `planner` and `sources::rocm`")]
#[doc(hidden)]
pub mod rocm {
    use stackup_core::Version;
    use stackup_core::host::Rocm;

    use crate::compat::session::Session;
    pub use crate::planner::local_rocm_arguments as fallback;
    use crate::planner::{PlanInputs, check_reachable, nearest_working_rocm};
    pub use crate::sources::rocm::root_packages as seeds;

    pub fn check_route(
        session: &Session,
        inputs: &PlanInputs,
        rocm: &Rocm,
    ) -> stackup_sys::Result<()> {
        check_reachable(&session.store(), &session.current_settings(), inputs, rocm)
    }

    pub fn nearest_that_works(session: &Session, inputs: &PlanInputs) -> Option<Version> {
        nearest_working_rocm(&session.generation, inputs)
    }
}

#[deprecated(note = "use `ops::sbom`")]
#[doc(hidden)]
pub mod sbom {
    use stackup_core::Spec;

    use crate::compat::error::Result;
    use crate::compat::session::Session;

    pub fn sbom(session: &Session, specs: &[Spec]) -> Result<serde_json::Value> {
        Ok(crate::ops::sbom(&session.store(), specs, session.rocm_version()?)?)
    }
}

#[deprecated(note = "use `ops::new_recipe`")]
#[doc(hidden)]
pub mod scaffold {
    use std::path::PathBuf;

    use stackup_core::Version;
    use stackup_core::names::Name;

    use crate::compat::error::Result;
    use crate::compat::session::Session;
    pub use crate::ops::RecipeSource as Origin;

    pub fn new_recipe(
        session: &Session,
        name: &Name,
        origin: Origin,
        version: Option<Version>,
    ) -> Result<PathBuf> {
        Ok(crate::ops::new_recipe(
            &session.store(),
            &session.current_settings(),
            name,
            origin,
            version,
        )?)
    }
}

#[deprecated(note = "use `config`")]
#[doc(hidden)]
pub mod settings {
    pub use crate::compat::old_settings::OsPackages;
    pub use crate::compat::old_settings::{Settings, Stack};
    pub use crate::config::{Jobs, Mode, Padding as Pad, Targets};
}

#[deprecated(note = "use `ops::slurm`")]
#[doc(hidden)]
pub mod slurm {
    use std::process::Command;

    use crate::compat::session::Session;
    pub use crate::ops::slurm::job::{ACTIVATE, PROBE};
    pub use crate::ops::slurm::{Job, State, Submission as Run};

    pub fn srun(session: &Session) -> stackup_sys::Result<Command> {
        crate::ops::slurm::srun(&session.current_settings())
    }
}

#[deprecated(note = "use `site`")]
#[doc(hidden)]
pub mod store {
    pub use crate::site::{FileRecord, Manifest, Site};
}

#[deprecated(note = "use `ops`")]
#[doc(hidden)]
pub mod upkeep {
    use std::collections::HashSet;
    use std::path::PathBuf;

    use stackup_core::Spec;
    use stackup_core::site::Build;

    use crate::compat::error::Result;
    use crate::compat::session::Session;
    use crate::modulefiles::Update;
    use crate::ops;
    pub use crate::ops::{
        Garbage, GcOptions as Keep, TestResult as Tested, TestStatus as Verdict,
        VerifyReport as Damage, diff_generations as differences, junit,
    };

    pub struct Rebuild {
        pub session: Session,
        pub specs: Vec<Spec>,
    }

    impl Rebuild {
        pub fn of(session: &Session, stale: HashSet<String>) -> Vec<Self> {
            let rebuilds =
                ops::Rebuild::for_stale_builds(&session.config(), &session.store(), stale);
            rebuilds.into_iter().map(Self::from_new).collect()
        }

        pub(in crate::compat) fn from_new(rebuild: ops::Rebuild) -> Self {
            let mut session = Session::new(rebuild.config, rebuild.store);
            session.stale = rebuild.request.stale;
            Self { session, specs: rebuild.request.specs }
        }
    }

    pub fn gc(
        session: &Session,
        keep: Keep,
        dry_run: bool,
        waiting: &mut dyn FnMut(String),
    ) -> Result<Vec<Garbage>> {
        Ok(ops::gc(&session.store(), &session.current_settings(), keep, dry_run, waiting)?.garbage)
    }

    pub fn rollback(
        session: &Session,
        number: Option<u64>,
        command: &str,
        waiting: &mut dyn FnMut(String),
    ) -> Result<Update> {
        Ok(ops::rollback(&session.store(), &session.current_settings(), number, command, waiting)?)
    }

    pub fn uninstall(
        session: &Session,
        specs: &[Spec],
        with_dependents: bool,
        command: &str,
        waiting: &mut dyn FnMut(String),
    ) -> Result<Update> {
        Ok(ops::uninstall(
            &session.config(),
            &session.store(),
            specs,
            with_dependents,
            command,
            waiting,
        )?)
    }

    pub fn test(
        session: &Session,
        specs: &[Spec],
        on_result: &mut dyn FnMut(&Tested),
    ) -> Result<Vec<Tested>> {
        Ok(ops::test_packages(
            &session.store(),
            &session.current_settings(),
            specs,
            session.rocm_version()?,
            on_result,
        )?)
    }

    pub fn put_aside(
        session: &Session,
        build: &Build,
        damage: &Damage,
    ) -> stackup_sys::Result<PathBuf> {
        ops::quarantine(&session.site, &session.current_settings(), build, damage)
    }

    pub fn verify(session: &Session, build: &Build) -> stackup_sys::Result<Damage> {
        ops::verify(&session.site, build)
    }
}

#[deprecated(note = "use `ops::create_venv`")]
#[doc(hidden)]
pub mod venv {
    use std::path::Path;

    use stackup_core::Spec;

    use crate::compat::error::Result;
    use crate::compat::session::Session;
    pub use crate::ops::Venv;

    pub fn create(session: &Session, dir: &Path, specs: &[Spec]) -> Result<Venv> {
        Ok(crate::ops::create_venv(
            &session.store(),
            dir,
            specs,
            session.rocm_version()?,
            &mut |_| {},
        )?)
    }
}
