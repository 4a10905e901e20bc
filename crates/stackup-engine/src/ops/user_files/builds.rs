//! The builds of a site, indexed by their paths and by the names of their libraries.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use fs_err as fs;
use stackup_core::site::Build;
use stackup_sys::{Result, files};

use crate::modulefiles::dirs::{is_system_dir, library_dirs};
use crate::modulefiles::environment::Environment;
use crate::modulefiles::publish::{resolve_parent, stable_links};
use crate::modulefiles::tree::Tree;
use crate::site::store::Store;

/// The position of a build in [`Builds::all`].
pub(super) type BuildIndex = usize;

/// A directory in which a build has a library.
pub(super) struct Provider {
    pub build: BuildIndex,
    pub dir: PathBuf,
    /// Whether the build's module puts the directory on `LD_LIBRARY_PATH`.
    pub is_in_module: bool,
}

pub(super) struct Builds {
    /// In the order in which users are likely to get them: defaults, other active builds, the rest.
    pub all: Vec<Build>,
    by_id: HashMap<String, BuildIndex>,
    /// By real path. Of the builds of a ROCm, which share a path, it has the first.
    by_prefix: HashMap<PathBuf, BuildIndex>,
    by_library: HashMap<String, Vec<Provider>>,
    /// The real paths of the site's own directories and links.
    own: HashSet<PathBuf>,
}

fn in_order_of_preference(store: &Store) -> Result<Vec<Build>> {
    let tree = Tree::new(&store.generation);
    let defaults = tree.entries.iter().filter(|entry| entry.is_default);
    let defaults: HashSet<&String> = defaults.map(|entry| &entry.active.build.id).collect();
    let rocm = tree.default_rocm();
    let mut all = Vec::from_iter(store.generation.packages.iter().map(|it| it.build.clone()));
    all.sort_by_key(|build| Reverse((build.rocm.as_ref() == rocm, defaults.contains(&build.id))));

    let active: HashSet<&String> = all.iter().map(|build| &build.id).collect();
    let mut inactive = Vec::new();
    for id in store.site.build_ids()?.iter().filter(|id| !active.contains(id)) {
        inactive.extend(store.site.receipt(id)?);
    }
    inactive.sort_by_key(|build| Reverse(build.built_at));
    all.extend(inactive);
    Ok(all)
}

fn module_library_path(build: &Build) -> Vec<String> {
    let mut env = Environment::default();
    build.host_modules().iter().for_each(|modules| env.load_host_modules(modules));
    build.interface.modules.iter().for_each(|module| env.load(module));
    env.take("LD_LIBRARY_PATH")
}

impl Builds {
    pub fn read(store: &Store) -> Result<Self> {
        let all = in_order_of_preference(store)?;
        let (mut by_prefix, mut by_library) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        let links = stable_links(&store.site, &store.generation);
        let mut own: HashSet<PathBuf> = links.keys().map(|link| resolve_parent(link)).collect();
        own.extend(fs::canonicalize(store.site.state("")));
        let root = fs::canonicalize(&store.site.root).unwrap_or_default();
        for (index, build) in all.iter().enumerate() {
            // An external package can have a prefix such as /usr, which says nothing about a file.
            let real = fs::canonicalize(&build.prefix).ok();
            if let Some(real) = real.filter(|real| !is_system_dir(real) && !root.starts_with(real))
            {
                own.extend((!build.external || build.is_scope_root()).then(|| real.clone()));
                by_prefix.entry(real).or_insert(index);
            }
            let in_module = module_library_path(build);
            let standard = library_dirs(&build.prefix, "");
            for dir in in_module.iter().chain(standard.iter().filter(|it| !in_module.contains(it)))
            {
                // A module can name a directory that does not exist on this node.
                let names = files::list(dir.as_ref()).unwrap_or_default();
                for name in names.into_iter().filter(|name| name.contains(".so")) {
                    let is_in_module = in_module.contains(dir);
                    let provider = Provider { build: index, dir: dir.into(), is_in_module };
                    by_library.entry(name).or_default().push(provider);
                }
            }
        }
        let by_id = all.iter().enumerate().map(|(at, build)| (build.id.clone(), at)).collect();
        Ok(Self { all, by_id, by_prefix, by_library, own })
    }

    pub fn with_prefix(&self, real_path: &Path) -> Option<BuildIndex> {
        self.by_prefix.get(real_path).copied()
    }

    pub fn providers(&self, library: &str) -> &[Provider] {
        self.by_library.get(library).map_or(&[], Vec::as_slice)
    }

    /// Whether `real_path` is one of the site's own directories or links.
    pub fn is_own(&self, real_path: &Path) -> bool {
        self.own.contains(real_path)
    }

    /// Returns `builds` and their run-time dependencies.
    pub fn closure(&self, mut builds: Vec<BuildIndex>) -> BTreeSet<BuildIndex> {
        let mut found = BTreeSet::new();
        while let Some(index) = builds.pop() {
            if found.insert(index) {
                builds.extend(self.all[index].runtime_deps().filter_map(|id| self.by_id.get(id)));
            }
        }
        found
    }
}
