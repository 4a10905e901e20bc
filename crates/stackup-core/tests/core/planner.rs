use stackup_core::host::Sources;
use stackup_core::plan::Request;

use crate::{assert_has, host, plan, request, rocm, with_plan};

const ZLIB: &str = "{name: zlib, versions: {2.0: {}, 1.0: {}}}";
const ROCM: &str = "{name: rocm, versions: {6.4.1: {}}}";

#[test]
fn the_first_matching_version_is_the_default() {
    let toy = ["{name: toy, versions: {1.9: {}, 1.10: {}, 1.10.1: {}}}"];
    assert_eq!(plan(&toy, &request("toy")).unwrap(), "toy 1.9");
    assert_eq!(plan(&toy, &request("toy@1.10")).unwrap(), "toy 1.10");
    assert_eq!(plan(&toy, &request("toy@>1.9,!=1.10.0")).unwrap(), "toy 1.10.1");
    assert_has(
        &plan(&toy, &request("toy@3")).unwrap_err(),
        &["toy has no version 3", "1.9, 1.10, 1.10.1"],
    );
}

#[test]
fn the_solver_backtracks_to_a_version_without_conflicts() {
    let recipes = [
        ZLIB,
        "{name: app, versions: {1: {}}, depends: [new, old]}",
        "{name: new, versions: {2: {}, 1: {}}, depends: [{name: zlib, version: '>=2', when: version >= 2}]}",
        "{name: old, versions: {1: {}}, depends: [{name: zlib, version: '<2'}]}",
    ];
    assert_has(&plan(&recipes, &request("app")).unwrap(), &["new 1", "zlib 1.0"]);
    assert_has(
        &plan(&recipes, &request("new@2 old")).unwrap(),
        &["zlib 2.0", "zlib 1.0"], // Two closures, so the site holds both.
    );
}

#[test]
fn a_conflict_lists_the_dependency_chains_that_cause_it() {
    let recipes = [
        ZLIB,
        "{name: app, versions: {1: {}}, depends: [mid, {name: zlib, version: '<2'}]}",
        "{name: mid, versions: {3: {}}, depends: leaf}",
        "{name: leaf, versions: {4: {}}, depends: [{name: zlib, version: '>=2'}]}",
    ];
    let error = plan(&recipes, &request("app")).unwrap_err();
    assert_has(
        &error,
        &["app 1 needs zlib <2", "app 1 -> mid 3 -> leaf 4 needs zlib >=2", "zlib has 2.0, 1.0"],
    );
}

#[test]
fn a_cycle_is_avoided_if_possible_and_reported_otherwise() {
    let (a, b) =
        ("{name: a, versions: {1: {}}, depends: b}", "{name: b, versions: {1: {}}, depends: c}");
    let error =
        plan(&[a, b, "{name: c, versions: {1: {}}, depends: a}"], &request("a")).unwrap_err();
    assert_has(&error, &["cycle: a 1 -> b 1 -> c 1 -> a 1"]);
    let escapable = "{name: c, versions: {2: {}, 1: {}}, depends: {name: a, when: version == 2}}";
    assert_eq!(plan(&[a, b, escapable], &request("a")).unwrap(), "c 1, b 1, a 1");
    assert_has(
        &plan(&["{name: s, versions: {1: {}}, depends: s}"], &request("s")).unwrap_err(),
        &["s 1 -> s 1"],
    );
}

#[test]
fn a_long_unsatisfiable_chain_is_not_searched_exhaustively() {
    let link = |n| {
        format!("{{name: p{n}, versions: {{3: {{}}, 2: {{}}, 1: {{}}}}, depends: [p{}]}}", n + 1)
    };
    let mut recipes: Vec<String> = (0..40).map(link).collect();
    recipes.push("{name: p40, versions: {1: {when: os == rhel}}}".into());
    recipes.push(
        "{name: top, versions: {2: {}, 1: {}}, depends: {name: p0, when: version == 2}}".into(),
    );
    // Trying 3^40 combinations would hit the limit on dead ends, and fail.
    assert_eq!(plan(&recipes, &request("top")).unwrap(), "top 1");
}

#[test]
fn dependents_set_options_and_list_values_are_merged() {
    let recipes = [
        ZLIB,
        "{name: lib, versions: {1: {}}, options: {z: false, bits: {default: [b], choices: [a, b, c]}},
          depends: {name: zlib, when: options.z}}",
        "{name: one, versions: {1: {}}, depends: {name: lib, options: {z: true, bits: c}}}",
        "{name: app, versions: {1: {}}, depends: [{name: lib, options: {bits: a}}, one]}",
    ];
    assert_eq!(
        plan(&recipes, &request("app")).unwrap(),
        "zlib 2.0, lib 1 bits=a,b,c z=true, one 1, app 1"
    );
    let error = plan(&recipes, &request("one lib,z=false")).unwrap_err();
    assert_has(
        &error,
        &[
            "module lib/1",
            "the request needs lib with z=false",
            "one 1 needs lib with bits=c, z=true",
        ],
    );
}

#[test]
fn all_invalid_specs_are_reported_together() {
    let recipes = [
        ZLIB,
        "{name: lib, versions: {1: {}}, options: {fortran: true, kind: {default: a, choices: [a, b]}}}",
    ];
    let error =
        plan(&recipes, &request("zlbi lib,fortan=false lib,fortran=maybe lib,kind=q zlib@9"))
            .unwrap_err();
    assert_has(
        &error,
        &[
            "did you mean `zlib`",
            "did you mean `fortran`",
            "true or false",
            "unknown value `q`",
            "no version 9",
        ],
    );
}

#[test]
fn a_virtual_package_uses_a_provider_that_is_already_needed() {
    let recipes = [
        "{name: ampi, provides: mpi, versions: {1: {}}}",
        "{name: bmpi, provides: mpi, versions: {1: {}}}",
        "{name: lib, versions: {1: {}}, depends: mpi}",
        "{name: side, versions: {1: {}}, depends: bmpi}",
        "{name: app, versions: {1: {}}, depends: [lib, side]}",
    ];
    assert_eq!(plan(&recipes, &request("lib")).unwrap(), "ampi 1, lib 1");
    assert_eq!(plan(&recipes, &request("lib bmpi")).unwrap(), "bmpi 1, lib 1");
    assert!(!plan(&recipes, &request("app")).unwrap().contains("ampi"));
}

#[test]
fn an_unavailable_package_is_skipped_in_a_stack_and_an_error_by_name() {
    let recipes =
        [ROCM, ZLIB, "{name: new, versions: {1: {}}, depends: {name: rocm, version: '>=7'}}"];
    let named = Request { rocm: rocm("6.4.1", "gfx90a"), ..request("zlib new") };
    assert_has(
        &plan(&recipes, &named).unwrap_err(),
        &["ROCm 6.4.1 does not fit", "new 1 needs rocm >=7"],
    );

    let stacked = Request { stack: named.specs.clone(), specs: Vec::new(), ..named };
    let skipped = with_plan(&recipes, &stacked, &host(), |plan| plan.skipped.clone()).unwrap();
    assert_eq!(skipped.len(), 1);
    assert_has(&skipped[0].reason, &["new 1 needs rocm >=7"]);
}

#[test]
fn rocm_and_targets_are_needed_only_when_the_plan_has_rocm() {
    let recipes = [
        ROCM,
        ZLIB,
        "{name: gpu, versions: {2: {}, 1: {}}, depends: {name: rocm, when: version == 2}}",
    ];
    assert_eq!(plan(&recipes, &request("zlib")).unwrap(), "zlib 2.0");
    assert_has(
        &plan(&recipes, &request("gpu")).unwrap_err(),
        &["no ROCm was chosen (needed by gpu 2)", "--rocm"],
    );
    assert_has(
        &plan(&recipes, &Request { rocm: rocm("6.4.1", ""), ..request("gpu") }).unwrap_err(),
        &["--gfx"],
    );
}

#[test]
fn distro_sources_narrow_the_candidates() {
    let sum = "a".repeat(64);
    let recipes = [format!(
        "{{name: toy, versions: {{2: {{source: {{url: 'https://example.org/t', sha256: {sum}}}}},
          1: {{distro: {{apt: toy, suite: trixie, sha256: {sum}}}}}}}}}"
    )];
    let distro = |specs| Request { sources: Some(Sources::Distro), ..request(specs) };
    assert_eq!(plan(&recipes, &request("toy")).unwrap(), "toy 2");
    assert_eq!(plan(&recipes, &distro("toy")).unwrap(), "toy 1");
    assert_has(
        &plan(&recipes, &distro("toy@2")).unwrap_err(),
        &["no distro source on debian 12", "--sources upstream"],
    );
}

#[test]
fn conditions_compare_versions_as_numbers() {
    let cases = [
        ("rocm >= 6.9", true),
        ("rocm == 6.10", true),
        ("rocm < 6.4 or os == rhel", false),
        ("not (rocm > 6.10) and os.family == debian", true),
        ("gfx has gfx9* and not (gfx has gfx1*) and not gfx has gfx9", true),
        ("gfx has gfx90a and not gfx has gfx942", true),
        ("os in [ubuntu, 'debian'] and python != 3.1", true),
        ("options.on and options.word == 'a b'", true),
        ("options.on == false", false),
    ];
    for (when, expected) in cases {
        let toy = format!(
            "{{name: toy, versions: {{1: {{}}}}, options: {{on: yes, word: a b}}, depends: {{name: zlib, when: \"{when}\"}}}}"
        );
        let planned = plan(
            &[ZLIB, &toy],
            &Request { rocm: rocm("6.10.1", "gfx90a:xnack+"), ..request("toy") },
        )
        .unwrap();
        assert_eq!(planned.contains("zlib"), expected, "{when}");
    }
}
