//! External software: `externals`, the host's modules, and `external find`.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_has};

const SITE_MPI: &str =
    "externals:\n  - {name: site-mpi, version: 4.2.1, provides: mpi, modules: [vendor-mpi]}\n";

/// Creates an MPI whose `mpi.h` has the given macros, and whose library is `libvendor.so`.
fn mock_mpi(sandbox: &Sandbox, dir: &str, macros: &str, libraries: &str) {
    let header = format!("{macros}\nint MPI_Init(void *, void *);\nint MPI_Finalize(void);\n");
    sandbox.write(&format!("{dir}/include/mpi.h"), &header);
    sandbox.sh(&format!(
        "mkdir {dir}/lib
         echo 'int MPI_Init() {{ return 0; }} int MPI_Finalize() {{ return 0; }}' |
           gcc -shared -fPIC -xc - -xnone -Wl,--no-as-needed {libraries} -o {dir}/lib/libvendor.so"
    ));
    let flags = format!("-I@/{dir}/include -L@/{dir}/lib -Wl,-rpath,@/{dir}/lib -lvendor");
    sandbox.script(&format!("{dir}/bin/mpicc"), &format!("exec gcc \"$@\" {flags}"));
}

/// Writes a Tcl modulefile of the host, which both module systems can read.
fn host_module(sandbox: &Sandbox, name: &str, body: &str) {
    sandbox.write(&format!("host/{name}"), &format!("#%Module\n{body}\n"));
}

/// A host with the module `vendor-mpi/4.2.1`, and a recipe `solver` that links its library.
fn with_vendor_mpi() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("MODULEPATH", "@/host");
    mock_mpi(&sandbox, "vendor", "#define MPICH_VERSION \"4.2.1\"", "");
    host_module(&sandbox, "vendor-mpi/4.2.1", "prepend-path PATH @/vendor/bin\nsetenv FABRIC fast");
    sandbox.write("site/stackup/config.yaml", SITE_MPI);
    let script = "echo solver >>@/built
        mkdir $PREFIX/bin
        echo 'int puts(char *), MPI_Finalize(); int main() { puts(FABRIC); return MPI_Finalize(); }' >a.c
        {{ deps.mpi.cc }} -w -DFABRIC=\"\\\"$FABRIC\\\"\" a.c -o $PREFIX/bin/solver";
    sandbox.scripted("solver", script, "depends: [mpi]");
    sandbox
}

fn found(sandbox: &Sandbox, names: &str) -> Vec<Value> {
    let all = sandbox.ok(&format!("external find --json {names}")).json();
    all["externals"].as_array().unwrap().clone()
}

#[test]
fn the_hosts_modules_are_loaded_in_builds_and_by_the_sites_modules() {
    let mut sandbox = with_vendor_mpi();
    sandbox.ok("install solver --tcl-modules");
    assert_eq!(sandbox.prefix_of("site-mpi"), sandbox.expand("@/vendor"));

    // The site remembers where the module is.
    sandbox.set("MODULEPATH", "");
    sandbox.ok("install solver");
    assert_eq!(sandbox.take_built(), "solver");
    let script = "module load solver; solver; echo $LOADEDMODULES $FABRIC
        module unload solver; echo \"[${LOADEDMODULES-}${FABRIC-}]\"";
    let expected = "fast\nvendor-mpi/4.2.1:site-mpi/4.2.1:solver/1.0 fast\n[]\n";
    assert_eq!(sandbox.lmod(script).exits(0).stdout, expected);
    assert_eq!(sandbox.environment_modules(script).exits(0).stdout, expected);
    assert_eq!(sandbox.ok("run solver -- printenv FABRIC").stdout, "fast\n");
    sandbox.ok("test");
}

#[test]
fn both_module_systems_give_the_same_identity() {
    let sandbox = with_vendor_mpi();
    sandbox.environment_modules("stackup install solver").exits(0);
    sandbox.lmod("module load solver; stackup install solver").exits(0);
    assert_eq!(sandbox.take_built(), "solver");
}

#[test]
fn plan_and_doctor_notice_the_vendors_update() {
    let sandbox = with_vendor_mpi();
    sandbox.ok("install solver");
    sandbox.stackup("doctor").says(&["set what they set when the packages were built"]);

    let body = "prepend-path PATH @/vendor/bin\nsetenv FABRIC faster";
    host_module(&sandbox, "vendor-mpi/4.2.1", body);
    sandbox.ok("plan solver").says(&["its host modules changed"]);
    sandbox.stackup("doctor").exits(1).says(&["they change FABRIC", "install site-mpi"]);
    sandbox.ok("install site-mpi");
    sandbox.lmod_prints("module load solver; solver", "faster");

    // Users keep the version that the build used, although the host has a new default.
    host_module(&sandbox, "vendor-mpi/5.0", body);
    sandbox.stackup("doctor").exits(1).says(&["load vendor-mpi/5.0 instead of vendor-mpi/4.2.1"]);
    sandbox.lmod("module load solver; echo $LOADEDMODULES").exits(0).says(&["vendor-mpi/4.2.1"]);

    sandbox.sh("rm -r host/vendor-mpi");
    sandbox.stackup("doctor").exits(1).says(&["cannot load the host's modules vendor-mpi"]);
}

#[test]
fn a_missing_module_is_refused_while_planning_and_only_if_it_is_needed() {
    let sandbox = with_vendor_mpi();
    sandbox.write("site/stackup/config.yaml", &SITE_MPI.replace("vendor-mpi", "vendor-mpi/9"));
    for command in ["plan solver", "install solver"] {
        sandbox.stackup(command).exits(2).says(&["site-mpi", "vendor-mpi/9", "MODULEPATH"]);
    }
    sandbox.environment_modules("stackup plan solver").exits(2).says(&["vendor-mpi/9"]);
    sandbox.tool("other", "other", "");
    sandbox.ok("install other");
    assert_eq!(sandbox.take_built(), "other");
}

#[test]
fn a_wrong_entry_is_refused_with_its_cause() {
    let sandbox = with_vendor_mpi();
    let cases = [
        ("{name: a, version: 1}", "config.yaml:2"),
        ("{name: a, version: 1}", "neither `prefix` nor `modules`"),
        ("{name: a, version: 1, prefix: /a}\n  - {name: a, version: 2, prefix: /b}", "twice"),
        ("{name: a, version: 1, module: b}", "`modules`"),
        ("{name: a, version: 1, modules: [gcc mpich]}", "its own list item"),
        ("{name: a, version: 1, modules: [--force]}", "not the name of a module"),
        ("{name: a, version: 1, prefix: /usr, provides: c}", "exports: {cc: PROGRAM}"),
        ("{name: rocm, version: 6.4, modules: rocm}", "no `prefix`"),
    ];
    for (entry, cause) in cases {
        sandbox.write("site/stackup/config.yaml", &format!("externals:\n  - {entry}\n"));
        sandbox.stackup("plan a").exits(2).says(&[cause]);
    }
}

#[test]
fn a_prefix_needs_no_module_and_a_project_overrides_the_site() {
    let sandbox = with_vendor_mpi();
    let entry =
        "{name: site-mpi, version: 4.2.1, provides: mpi, prefix: vendor, env: {FABRIC: own}}";
    sandbox.write("stackup.yaml", &format!("externals: [{entry}]\nspecs: [solver]\n"));
    sandbox.ok("sync --yes");
    sandbox.ok("sync --check");
    let script = "module load solver; solver; echo $LOADEDMODULES $MPICC";
    sandbox.lmod_prints(script, "own\nsite-mpi/4.2.1:solver/1.0 @/vendor/bin/mpicc");
}

#[test]
fn an_entry_can_have_the_name_and_the_family_of_the_hosts_module() {
    let sandbox = with_vendor_mpi();
    let body = "family MPI\nprepend-path PATH @/vendor/bin\nsetenv FABRIC fast";
    host_module(&sandbox, "vendor-mpi/4.2.1", body);
    sandbox.write("site/stackup/config.yaml", &SITE_MPI.replace("site-mpi", "vendor-mpi"));
    sandbox.ok("install solver");
    let loaded = "vendor-mpi/4.2.1:host-vendor-mpi/4.2.1:solver/1.0";
    sandbox.lmod_prints("module load solver; echo $LOADEDMODULES", loaded);
}

#[test]
fn a_recipe_loads_modules_and_their_search_paths_are_merged() {
    let sandbox = with_vendor_mpi();
    host_module(&sandbox, "one/1", "prepend-path PRODUCTS one\nsetenv CACHE $env(HOME)/cache");
    host_module(&sandbox, "two/1", "append-path PRODUCTS two");
    sandbox.recipe("first", "external: modules\nloads: one\nmodules: []");
    let script = "echo \"$PRODUCTS ${CACHE-none}\" >$PREFIX/seen";
    sandbox.scripted("toy", script, "depends: first\nloads: two");
    sandbox.ok("install toy");
    assert_eq!(sandbox.toy_file("seen"), "one:two none\n");
    sandbox.lmod_prints("module load toy; echo $PRODUCTS $CACHE", "one:two @/home/cache");
}

#[test]
fn find_reports_true_versions_and_whether_an_mpi_is_gpu_aware() {
    let mut sandbox = with_vendor_mpi();
    sandbox.fake_rocm("rocm", "6.4.1");
    let open_mpi = "#define OPEN_MPI 1\n#define OMPI_MAJOR_VERSION 5\n#define OMPI_MINOR_VERSION 0\n\
                    #define OMPI_RELEASE_VERSION 10";
    mock_mpi(&sandbox, "ompi", open_mpi, "-Lrocm/lib -Wl,-rpath,@/rocm/lib -lamdhip64");
    host_module(&sandbox, "mpi-tools/1", "module load vendor-mpi");
    host_module(&sandbox, "broken-mpi/1", "error broken");
    // This MPI is available only after the compiler is loaded.
    sandbox.script("gnu/bin/gcc", "[[ $1 == -dump* ]] && echo 14.10 || exec /usr/bin/gcc \"$@\"");
    host_module(&sandbox, "gcc/new", "prepend-path PATH @/gnu/bin\nmodule use @/below");
    sandbox.write("below/openmpi/latest", "#%Module\nprepend-path PATH @/ompi/bin\n");
    sandbox.set("PATH", "@/bin:@/vendor/bin:@/rocm/bin:/usr/bin:/bin");

    let own = |name: &str| {
        let mut all = found(&sandbox, name);
        all.retain(|entry| entry["prefix"] != "/usr");
        let fields = ["software", "version", "modules", "gpu_aware"];
        json!(Vec::from_iter(all.iter().map(|entry| fields.map(|field| entry[field].clone()))))
    };
    let expected = json!([
        ["mpich", "4.2.1", ["vendor-mpi/4.2.1"], false],
        ["openmpi", "5.0.10", ["gcc/new", "openmpi/latest"], true],
    ]);
    assert_eq!(own("mpi"), expected);
    assert_eq!(own("gcc"), json!([["gcc", "14.10", ["gcc/new"], null]]));
    assert_eq!(found(&sandbox, "rocm")[0]["prefix"], sandbox.expand("@/rocm"));
    let python = sandbox.sh("python3 --version").replace("Python", "");
    assert_eq!(found(&sandbox, "python")[0]["version"], python.trim());
    let listed = sandbox.environment_modules("stackup external find openmpi").exits(0);
    listed.says(&["# GPU-aware", "openmpi/latest"]);
    sandbox.stackup("external find intel-mpi").exits(2).says(&["not found", "mpich"]);
}

#[test]
fn find_adds_to_the_configuration_and_keeps_its_text() {
    let sandbox = with_vendor_mpi();
    let file = "site/stackup/config.yaml";
    let other = "- {name: other, version: 1, prefix: /usr}";
    let texts = [
        String::new(),
        "# ours\njobs: 1".to_owned(),
        format!("\u{feff}externals: # ours\r\n{other}\r\n\r\n# more\r\njobs: 1\r\n"),
        format!("jobs: 1\nexternals:\n    {other}\n"),
    ];
    for text in texts {
        sandbox.write(file, &text);
        sandbox.ok("external find host-mpich --add").says(&["Added host-mpich"]);
        let added = sandbox.read(file);
        assert_has(&added, &Vec::from_iter(text.lines()));
        sandbox.ok("plan solver").says(&["host-mpich"]);
        sandbox.ok("external find host-mpich --add").says(&["Nothing was added"]);
        assert_eq!(sandbox.read(file), added);
    }
    sandbox.write(file, "externals: []\n");
    sandbox.stackup("external find host-mpich --add").exits(2).says(&["by hand"]);
    assert_eq!(sandbox.read(file), "externals: []\n");
}

/// The variables and module names are those of HPE Cray's programming environment.
#[test]
fn a_cray_environment_gives_wrappers_gpu_aware_mpi_and_srun() {
    let mut sandbox = with_vendor_mpi();
    sandbox.sh("rm -r host/vendor-mpi site/stackup/config.yaml; mkdir libsci");
    sandbox.fake_rocm("rocm", "6.4.1");
    let wrapper = "[[ $1 == -dump* ]] && echo 13.2 && exit
        echo $CRAY_ACCEL_TARGET $CRAY_ROCM_DIR $CRAY_CPU_TARGET >@/wrapper-saw
        exec @/vendor/bin/mpicc \"$@\"";
    sandbox.script("craype/bin/cc", wrapper);
    let mpich = "setenv CRAY_MPICH_VERSION 8.1.31\nsetenv CRAY_MPICH_DIR @/vendor
        setenv PE_MPICH_GTL_LIBS_amd_gfx90a -lmpi_gtl_hsa";
    let modules = [
        ("PrgEnv-gnu/8.6.0", "setenv PE_ENV GNU\nmodule load craype cray-mpich cray-libsci"),
        ("craype/2.7.33", "prepend-path PATH @/craype/bin"),
        ("craype-x86-trento", "setenv CRAY_CPU_TARGET x86-trento"),
        ("craype-accel-amd-gfx90a", "setenv CRAY_ACCEL_TARGET amd_gfx90a"),
        ("cray-mpich/8.1.31", mpich),
        (
            "cray-libsci/24.11.0",
            "setenv CRAY_LIBSCI_VERSION 24.11.0\nsetenv CRAY_LIBSCI_PREFIX_DIR @/libsci",
        ),
        ("rocm/6.4.1", "prepend-path PATH @/rocm/bin\nsetenv CRAY_ROCM_DIR @/rocm"),
    ];
    modules.iter().for_each(|(name, body)| host_module(&sandbox, name, body));
    let find = "module load craype-x86-trento
        stackup external find cray-gnu cray-mpich-gnu cray-libsci-gnu rocm --add";
    sandbox.lmod(find).exits(0).says(&["# GPU-aware", "version: '13.2'", "version: 24.11.0"]);

    let script = "echo 'int main() {}' | {{ deps.mpi.cc }} -xc - -o $PREFIX/a
        echo {{ deps.mpi.launcher }} $MPICH_GPU_SUPPORT_ENABLED >$PREFIX/seen";
    sandbox.scripted("toy", script, "depends: mpi");
    sandbox.ok("install toy --gfx gfx90a --skip-checks");
    assert_eq!(sandbox.prefix_of("rocm"), sandbox.expand("@/rocm"));
    assert_eq!(sandbox.read("wrapper-saw"), sandbox.expand("amd_gfx90a @/rocm x86-trento\n"));
    assert_eq!(sandbox.toy_file("seen"), "srun 1\n");

    sandbox.ok("export spack").says(&["spec: cray-mpich@=8.1.31", "- craype-accel-amd-gfx90a"]);

    sandbox.set("MODULEPATH", "");
    let script =
        "module load rocm toy; echo $MPICH_GPU_SUPPORT_ENABLED $CRAY_ACCEL_TARGET $CRAY_ROCM_DIR";
    sandbox.lmod_prints(script, "1 amd_gfx90a @/rocm");
    sandbox.lmod("module load rocm toy; stackup plan toy").exits(0).says(&["0 to build"]);
}

#[test]
fn a_recipe_may_mention_the_options_of_a_package_that_is_external_here() {
    let s = Sandbox::new();
    s.write("stackup.yaml", "externals: [{name: lib, version: 1.0, prefix: @/home}]");
    let recipe = "options: {fast: false}
depends: [{name: lib, when: not options.fast}, {name: lib, options: {fast: true}, when: options.fast}]
env: {FAST: {value: 1, when: deps.lib.options.fast}}";
    s.tool("app", "x", recipe);
    s.ok("install app");
    s.stackup("plan app,fast=true").exits(2).says(&["lib", "fast"]);
}
