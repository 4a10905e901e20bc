//! Tests of the built-in recipes that need no network. `STACKUP_BLESS=1` rewrites the generated
//! files that they compare with.

use crate::support::{Sandbox, assert_golden, repository};
use stackup_core::catalog::Catalog;
use stackup_core::plan::Request;
use stackup_core::recipe::{Recipe, TestLevel};
use stackup_core::site::Generation;
use stackup_core::{Spec, join};
use stackup_engine::config::{Config, Settings, load_catalog};
use stackup_engine::planner::{InstallRequest, PlanInputs, gather_inputs};
use stackup_engine::site::Site;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

const ROCMS: [&str; 3] = ["6.2.4", "6.4.1", "7.2"];
const TARGETS: [&str; 3] = ["gfx90a", "gfx942", "gfx1100"];
const SYSTEMS: [&str; 5] = ["ubuntu-22.04", "ubuntu-24.04", "debian-12", "rhel-9", "sles-15"];

fn planned(s: &Sandbox, arguments: &str) -> String {
    let plan = s.ok(&format!("plan --json --gfx gfx90a {arguments}")).json();
    // Ubuntu 22.04 has no GCC 13.
    let mut skipped = plan["skipped"].as_array().unwrap().iter();
    assert!(
        skipped.all(|one| arguments.ends_with("training") && one["name"] == "gcc"),
        "{}",
        plan["skipped"]
    );
    let mut modules: Vec<_> = plan["packages"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|package| package["module"].as_str())
        .collect();
    modules.sort_unstable();
    modules.join(" ")
}

#[test]
fn the_stacks_plan_as_documented() {
    let s = Sandbox::new();
    let distro = |name: &str| {
        planned(
            &s,
            &format!(
                "--rocm distro --distro debian --distro-version 12 --python-version 3.11 --stack {name}"
            ),
        )
    };
    assert_eq!(distro("quickstart"), "fftw/3.3.10 gcc/base rocm/5.2.3 ucx/1.13.1");
    assert_eq!(
        distro("mpi"),
        "fftw/3.3.10 gcc/base mpi4py/4.0.3 openmpi-pmix/5.0.7 openmpi/5.0.7-ucx1.13.1 python/3.11 \
         rocm/5.2.3 ucx/1.13.1"
    );

    let amd = |name: &str| {
        format!(
            " {} ",
            planned(
                &s,
                &format!("--rocm 6.4.1 --distro ubuntu --distro-version 22.04 --stack {name}")
            )
        )
    };
    assert_eq!(amd("minimal"), " rocm/6.4.1 ");
    let default = amd("default");
    let names = "gcc clang miniconda3 miniforge3 rocm amdclang hipfort opencl rocprofiler-compute rocprofiler-systems openmpi \
        mpi4py amdflang-new cupy jax pytorch ftorch fftw hdf5 netcdf-c netcdf-fortran kokkos hipifly hpctoolkit scorep tau";
    for name in names.split(' ') {
        assert!(default.contains(&format!(" {name}/")), "{name} is not in {default}");
    }
    assert!(default.contains(" openmpi/5.0.7-ucc1.3.0-ucx1.18.0 ") && !default.contains("aomp"));
    for (stack, module) in [
        ("full", " aomp/"),
        ("hpc", " petsc/"),
        ("tools", " tau/"),
        ("ai", " llama.cpp/"),
        ("science", " gromacs/"),
        ("acceptance", " hpcc/"),
    ] {
        assert!(amd(stack).contains(module), "{stack}");
    }
    let training = amd("training");
    let used_by_job_scripts = "gcc/base gcc/11 gcc/12 clang/base clang/14 clang/15 miniconda3/24.9.2 miniforge3/24.9.0 rocm/6.4.1 \
        opencl/6.4.1 hipfort/6.4.1 rocprofiler-systems/6.4.1 rocprofiler-compute/6.4.1 openmpi/5.0.7-ucc1.3.0-ucx1.18.0 \
        mpi4py/4.0.1 amdflang-new/rocm-afar-7110-drop-5.3.0 aomp/amdclang-19.0 cupy/14.0.0a1 jax/0.6.0 pytorch/2.7.1 \
        ftorch/dev fftw/3.3.10 hdf5/1.14.5 netcdf-c/4.9.3 netcdf-fortran/4.6.2 kokkos/4.5.01 hpctoolkit/2024.11.27dev \
        scorep/9.0 tau/dev hipifly/dev omnitrace/1.11.3 omniperf/2.0.0 tensorflow/2.18.1 hypre/2.32.0 petsc/3.23.7";
    for module in used_by_job_scripts.split(' ') {
        assert!(training.contains(&format!(" {module} ")), "{module} is not in {training}");
    }
}

#[test]
fn hip_is_rejected_with_a_cuda_that_its_headers_do_not_support() {
    let s = Sandbox::new();
    s.stackup("plan hip-nvidia@6.4 cuda@13")
        .exits(2)
        .says(&["cannot work with cuda@13: it needs cuda <13"]);
    s.ok("plan hip-nvidia@6.4 cuda@12.4").says(&["2 to build"]);
    s.ok("plan hip-nvidia@7.2 cuda@13").says(&["2 to build"]);
}

#[test]
fn code_for_wavefronts_of_64_is_refused_for_every_radeon() {
    let s = Sandbox::new();
    let plan = |spec: &str, gfx: &str| {
        s.stackup(&format!("plan {spec},hip=true --rocm 6.4.1 --gfx {gfx} --allow-unsupported"))
    };
    for gfx in ["gfx1031", "gfx1100", "gfx1152", "gfx11-generic"] {
        plan("sundials", gfx).exits(2).says(&["a Radeon's is 32"]);
        plan("hypre", &format!("gfx90a,{gfx}")).exits(2).says(&["one wavefront size"]);
    }
    plan("sundials", "gfx90a").exits(0);
}

/// Returns the inputs of a plan for `specs` in an empty site.
pub fn plan_inputs(s: &Sandbox, settings: &[(&str, &str)], specs: &[&str]) -> PlanInputs {
    let prefix = s.expand("@/site");
    let given = settings.iter().copied().chain([("prefix", &*prefix)]);
    let given: Vec<_> =
        given.map(|(key, value)| (key.to_owned(), vec![value.to_owned()])).collect();
    let (mut config, mut store) =
        Config::load(Settings::from_text(&given, str::to_owned).unwrap()).unwrap();
    let request =
        InstallRequest::new(specs.iter().map(|spec| spec.parse().unwrap()).collect(), false);
    gather_inputs(&mut config, &mut store, &request).unwrap()
}

/// Returns each recipe that is skipped for this ROCm, GPU and system, with the reason. Any other
/// planning error fails the test.
fn skipped(s: &Sandbox, [rocm, gfx, system]: [&str; 3]) -> Vec<(String, String)> {
    let (distro, version) = system.split_once('-').unwrap();
    // Use a point release so that the system never equals the host, whose programs would affect the
    // plan.
    let version = if version == "12" { "12.0" } else { version };
    let settings = [("rocm", rocm), ("gfx", gfx), ("distro", distro), ("distro_version", version)];
    let (inputs, generation) = (plan_inputs(s, &settings, &[]), Generation::default());
    let mut found = Vec::new();
    for recipe in inputs.catalog.recipes() {
        let stack = vec![Spec::any(&recipe.name), "rocm".parse().unwrap()];
        let request = Request { stack, ..inputs.request.clone() };
        let plan = inputs.resolve(&request, &generation).unwrap_or_else(|problems| {
            panic!("{} on {rocm} {gfx} {system}: {}", recipe.name, join(problems, "\n"))
        });
        assert!(
            plan.packages().any(|(_, package)| package.recipe.name == recipe.name)
                == plan.skipped.is_empty()
        );
        found.extend(plan.skipped.into_iter().map(|skipped| (skipped.name, skipped.reason)));
    }
    found
}

#[test]
fn every_recipe_plans_or_is_skipped_for_a_known_reason() {
    let s = Sandbox::new();
    let mut skips: BTreeMap<(String, String), Vec<[&str; 3]>> = BTreeMap::new();
    for cell in ROCMS.into_iter().flat_map(|rocm| {
        TARGETS.into_iter().flat_map(move |gfx| SYSTEMS.map(|system| [rocm, gfx, system]))
    }) {
        skipped(&s, cell).into_iter().for_each(|skip| skips.entry(skip).or_default().push(cell));
    }
    let mut text = String::new();
    for ((name, reason), cells) in skips {
        let parts = [0, 1, 2].map(|at| BTreeSet::from_iter(cells.iter().map(|cell| cell[at])));
        let is_product = parts.iter().map(BTreeSet::len).product::<usize>() == cells.len();
        let combinations = if is_product {
            join(parts.map(|part| join(part, ",")), " x ")
        } else {
            join(cells.iter().map(|cell| cell.join(" ")), "; ")
        };
        text += &format!("{name} on {combinations}\n    {reason}\n");
    }
    assert_golden("crates/stackup/tests/skips.txt", &text);
}

pub fn built_in() -> Catalog {
    load_catalog(&Site::new(&Sandbox::new().path("site")), &Settings::default()).unwrap()
}

/// Returns each version of the recipe that has this test level, with `upstream` or `distro`.
fn claims(recipe: &Recipe, level: TestLevel) -> Vec<(String, &'static str)> {
    let all = recipe.versions.iter().flat_map(|(version, release)| {
        let has_upstream = release.distro.is_empty() || !release.sources.is_empty();
        let kinds = [
            ("upstream", release.proof.upstream, has_upstream),
            ("distro", release.proof.distro, !release.distro.is_empty()),
        ];
        kinds
            .into_iter()
            .filter(|(_, proof, exists)| *proof == level && *exists)
            .map(|(from, ..)| (version.to_string(), from))
    });
    all.collect()
}

#[test]
fn each_declared_test_level_has_a_matching_script_or_mock() {
    let (mut built, mut rehearsed) = (BTreeSet::new(), BTreeSet::new());
    let mut built_on = BTreeSet::new();
    let dirs = ["ci/built", "ci/modern"].map(|dir| walkdir::WalkDir::new(repository().join(dir)));
    for file in dirs.into_iter().flatten().flatten().filter(|file| file.path().is_file()) {
        let script = fs::read_to_string(file.path()).unwrap();
        for claim in script.lines().filter_map(|line| line.trim().strip_prefix("proves ")) {
            let words = Vec::from_iter(claim.split(' '));
            built.insert(words[..3].join(" "));
            let rocm = words.get(3).filter(|_| words[0] != "rocm");
            built_on.extend(rocm.map(|rocm| format!("{} {} {rocm}", words[0], words[1])));
        }
    }
    let catalog = built_in();
    for recipe in catalog.recipes() {
        let Ok(text) =
            fs::read_to_string(repository().join(format!("ci/mocks/{}.yaml", recipe.name)))
        else {
            continue;
        };
        let mock: serde_json::Value = serde_yaml::from_str(&text).unwrap();
        // The version is read from the text, because YAML would parse 1.10 as a number.
        let versions = text
            .split("tests_version: ")
            .skip(1)
            .filter_map(|rest| rest.split([',', '}', '\n', ' ']).next());
        rehearsed.extend(versions.map(|version| {
            format!("{} {} upstream", recipe.name, version.trim_matches(['"', '\'']))
        }));
        let has_cases = !mock["cases"].is_null();
        let drops_an_option = mock["cases"].to_string().contains("\"without\":");
        let is_for_gpus = recipe.dependencies().any(|(dependency, _)| dependency.name.is_rocm());
        assert!(
            !has_cases || mock["options_source"].is_string(),
            "{} does not say where its options were read",
            recipe.name
        );
        assert!(
            !has_cases || !is_for_gpus || drops_an_option || mock["no_gpu_option"].is_string(),
            "{} never drops its GPU option",
            recipe.name
        );
    }
    let claimed = |level| -> BTreeSet<String> {
        let recipe_claims = |recipe: &Recipe| {
            Vec::from_iter(
                claims(recipe, level)
                    .iter()
                    .map(|(version, from)| format!("{} {version} {from}", recipe.name)),
            )
        };
        catalog.recipes().flat_map(recipe_claims).collect()
    };
    assert_eq!(&claimed(TestLevel::Built) ^ &built, BTreeSet::new(), "claims and ci/built differ");
    for recipe in catalog.recipes() {
        for (version, rocms) in &recipe.built_on {
            for rocm in rocms.iter().filter_map(|text| text.split(' ').next()) {
                let claim = format!("{} {version} {rocm}", recipe.name);
                assert!(built_on.remove(&claim), "no script builds {claim}");
            }
        }
    }
    assert_eq!(built_on, BTreeSet::new(), "these are not under built_on");
    assert_eq!(
        &claimed(TestLevel::Rehearsed) ^ &(&rehearsed - &built),
        BTreeSet::new(),
        "claims and ci/mocks differ"
    );
    let untested = catalog.recipes().filter(|recipe| {
        [TestLevel::Built, TestLevel::Rehearsed]
            .iter()
            .all(|&level| claims(recipe, level).is_empty())
    });
    assert_eq!(join(untested.map(|recipe| &recipe.name), " "), "");
}

#[test]
fn the_catalogue_page_is_up_to_date() {
    let (catalog, file) = (built_in(), "docs/catalogue.md");
    let mut groups: BTreeMap<&str, String> = BTreeMap::new();
    for recipe in catalog.recipes() {
        let cell = |level| {
            let all: Vec<String> = claims(recipe, level)
                .iter()
                .map(
                    |(version, from)| {
                        if *from == "distro" { format!("{version}*") } else { version.clone() }
                    },
                )
                .collect();
            match &all[..] {
                [first, _, _, _, _, _, .., last] => format!("{first} … {last}"),
                _ => all.join(", "),
            }
            .replace('*', "\\*")
        };
        let is_one_build = claims(recipe, TestLevel::Built).len() == 1;
        let built_on = recipe.built_on.iter().map(|(version, rocms)| {
            format!(
                "{}{}",
                join((!is_one_build).then(|| format!("{version}: ")), ""),
                rocms.join(", ")
            )
        });
        let built_on = match join(built_on, "; ") {
            none if none.is_empty() && recipe.name.is_rocm() => "itself".to_owned(),
            none if none.is_empty() && !cell(TestLevel::Built).is_empty() => "none".to_owned(),
            rocms => rocms,
        };
        let levels = [
            cell(TestLevel::Built),
            built_on,
            cell(TestLevel::Rehearsed),
            cell(TestLevel::Planned),
        ];
        let levels = levels.join(" | ");
        let options = join(recipe.options.keys().map(|name| format!("`{name}`")), " ");
        let group = recipe.document.file.rsplit('/').nth(1).unwrap();
        *groups.entry(group).or_default() += &format!(
            "| `{}` | {} | {levels} | {options} |\n",
            recipe.name,
            recipe.description.trim()
        );
    }
    let marker = "<!-- The rest is generated: STACKUP_BLESS=1 ci/test.sh catalogue -->\n";
    let mut page = fs::read_to_string(repository().join(file))
        .unwrap()
        .split(marker)
        .next()
        .unwrap()
        .to_owned()
        + marker;
    page += "\n## Stacks\n\n| Stack | Holds |\n|---|---|\n";
    for name in catalog.stack_names() {
        page += &format!(
            "| `{name}` | {} |\n",
            stackup_engine::config::Stack::load(&catalog, name).unwrap().description
        );
    }
    for (group, rows) in groups {
        page += &format!(
            "\n## recipes/{group}\n\n| Package | Is | Built | On ROCm | Rehearsed | Planned | Options |\n|---|---|---|---|---|---|---|\n{rows}"
        );
    }
    assert_golden(file, &page);
}

#[test]
fn every_recipe_has_a_license_a_homepage_and_a_gpu_check_if_it_uses_rocm() {
    let mut faults = Vec::new();
    for recipe in built_in().recipes() {
        let license = recipe.license.as_deref().unwrap_or_default();
        // An SPDX expression alternates between identifiers and operators.
        let words = Vec::from_iter(license.split([' ', '(', ')']).filter(|word| !word.is_empty()));
        let fits = |(position, word): (usize, &&str)| {
            (position % 2 == 1) == ["AND", "OR", "WITH"].contains(word)
                && word.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c))
        };
        let uses_rocm = recipe.dependencies().any(|(dependency, _)| dependency.name.is_rocm());
        let facts = [
            ("license", words.len() % 2 == 1 && words.iter().enumerate().all(fits)),
            ("homepage", recipe.homepage.as_ref().is_some_and(|url| url.starts_with("http"))),
            ("GPU check", !uses_rocm || recipe.checks.iter().any(|check| check.gpu)),
        ];
        let missing = facts.into_iter().filter(|(_, is_present)| !is_present);
        faults.extend(missing.map(|(what, _)| format!("{}: {what}", recipe.name)));
    }
    assert_eq!(faults, [""; 0]);
}
