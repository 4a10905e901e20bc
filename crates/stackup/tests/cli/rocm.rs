//! Choosing a ROCm and its targets.

use serde_json::json;

use crate::support::Sandbox;

fn with_gpu_package() -> Sandbox {
    let s = Sandbox::new();
    s.fake_rocm("old", "6.3.3");
    s.fake_rocm("new", "6.4.1");
    s.tool("plain", "plain", "");
    s.tool("gpu", "gpu for {{ deps.rocm.version }}", "category: ROCmPlus\ndepends: [rocm, plain]");
    s
}

#[test]
fn an_adopted_rocm_is_never_written_to_and_is_remembered() {
    let s = with_gpu_package();
    s.sh("ln -s new rocm");
    let before = s.sh("find new -printf '%p %T@\\n'");
    s.ok("install rocm --rocm-path @/rocm/ --gfx gfx90a;gfx942");
    s.ok("install gpu");
    assert_eq!(s.sh("find new -printf '%p %T@\\n'"), before);
    s.lmod_prints(
        "module load rocm gpu; hipcc; gpu; echo $ROCM_PATH $HCC_AMDGPU_TARGET",
        "hipcc 6.4.1\ngpu for 6.4.1\n@/new gfx90a,gfx942",
    );
    assert_eq!(s.sh("site/rocmplus-6.4.1/gpu/bin/gpu"), "gpu for 6.4.1\n");

    s.take_built();
    s.ok("install gpu --gfx gfx1100");
    assert_eq!(s.take_built(), "", "new targets rebuild only GPU code");
    s.lmod_prints("module load rocm; echo $HCC_AMDGPU_TARGET", "gfx1100");

    s.sh("mv new moved");
    s.ok("install plain");
    s.stackup("install gpu").exits(2).says(&["ROCm 6.4.1 is no longer at", "--rocm-path"]);
    s.ok("install gpu --rocm-path @/moved");
    assert_eq!(s.take_built(), "gpu");
}

#[test]
fn a_distributions_layout_is_recognised_and_anything_else_is_rejected() {
    let s = with_gpu_package();
    s.write(
        "usr/share/hip/version",
        "HIP_VERSION_MAJOR=5\nHIP_VERSION_MINOR=7\nHIP_VERSION_PATCH=31921\n",
    );
    assert_eq!(
        s.ok("plan rocm --rocm-path @/usr --gfx gfx90a --json").json()["packages"][0]["version"],
        "5.7"
    );
    s.stackup("plan rocm --rocm-path @/home --gfx gfx90a").exits(2).says(&["is not a ROCm"]);
    s.stackup("plan rocm --rocm-path @/nowhere --gfx gfx90a")
        .exits(2)
        .says(&["nowhere", "not found"]);
    s.stackup("plan rocm --rocm-path @/new --rocm 6.4.1").exits(2).says(&["only one"]);
}

#[test]
fn a_missing_component_is_found_while_planning() {
    let s = with_gpu_package();
    s.recipe("blas", "depends: {name: rocm, components: [rocblas]}");
    s.stackup("plan blas --rocm-path @/new --gfx gfx90a")
        .exits(2)
        .says(&["ROCm 6.4.1 lacks rocblas"]);
    s.write("new/lib/librocblas.so.4", "");
    s.ok("plan blas --rocm-path @/new --gfx gfx90a");
}

#[test]
fn rocms_never_mix_and_share_packages_that_do_not_need_rocm() {
    let s = with_gpu_package();
    s.ok("install gpu --rocm-path @/new --gfx gfx90a");
    s.ok("install gpu --rocm-path @/old");
    assert_eq!(s.take_built(), "gpu gpu plain");
    assert_ne!(s.lmod("module load gpu").status, Some(0));
    s.lmod_prints(
        "module load rocm gpu; gpu; module load rocm/6.3.3 2>/dev/null; gpu",
        "gpu for 6.4.1\ngpu for 6.3.3",
    );
    assert_eq!(
        s.ok("run gpu -- gpu").stdout + &s.ok("run gpu --rocm 6.3 -- gpu").stdout,
        "gpu for 6.4.1\ngpu for 6.3.3\n"
    );
    assert_eq!(s.ok("run rocm@6.3.3 gpu -- hipcc").stdout, "hipcc 6.3.3\n");
    s.lmod_prints(
        "module load rocm/6.3.3; stackup run gpu -- gpu; stackup run gpu --rocm 6.4 -- gpu
         stackup run rocm@6.4.1 gpu -- gpu",
        "gpu for 6.3.3\ngpu for 6.4.1\ngpu for 6.4.1",
    );

    s.tool("plain", "edited", "");
    s.ok("install plain");
    assert_eq!(s.take_built(), "gpu gpu plain", "its dependents under both ROCms are rebuilt");
    s.ok("install gpu rocm@6.4.1");
    assert_eq!(s.take_built(), "");
}

/// Writes a site recipe that overrides the built-in recipe for ROCm.
fn site_rocm(s: &Sandbox, steps: &str) {
    s.write("pack/file", "");
    let source =
        format!("{{url: 'file://@/pack/file', sha256: {}}}", stackup_sys::files::sha256(""));
    s.write(
        "recipes/rocm.yaml",
        &format!("name: rocm\nversions: {{5.0: {{distro: {source}}}}}\n{steps}"),
    );
}

#[test]
fn a_rocm_from_a_site_recipe_is_replaced_atomically_and_rebuilds_nothing() {
    let s = with_gpu_package();
    site_rocm(&s, &Sandbox::tool_steps("first"));
    s.write("site/rocm-5.0/theirs", "");
    s.stackup("install gpu --rocm distro --gfx gfx90a")
        .exits(2)
        .says(&["stackup did not make it", "--rocm-path"]);
    s.sh("rm -r site/rocm-5.0");
    s.ok("install gpu --rocm distro --gfx gfx90a");
    s.take_built();

    site_rocm(&s, &(Sandbox::tool_steps("broken") + "\nchecks: ['false']"));
    s.stackup("install gpu").exits(1);
    s.lmod_prints("module load rocm gpu; rocm", "first");
    site_rocm(&s, &Sandbox::tool_steps("second"));
    s.ok("install gpu");
    assert_eq!(s.take_built(), "rocm rocm");
    s.lmod_prints(
        "module load rocm gpu; command -v rocm; rocm; ls -A site",
        "@/site/rocm-5.0/bin/rocm\nsecond\n.rocm-5.0.stackup\nrocm-5.0\nrocmplus-5.0\nstackup",
    );
}

#[test]
fn targets_are_detected_or_given_and_never_guessed() {
    let s = with_gpu_package();
    s.stackup("install gpu --rocm-path @/new").exits(2).says(&["no AMD GPU was found", "--gfx"]);
    s.stackup("install gpu --rocm-path @/new --gfx gfx90z")
        .exits(2)
        .says(&["unknown GPU target `gfx90z`", "did you mean"]);
    s.write(
        "recipes/kokkos.yaml",
        "name: kokkos\ndepends: rocm\nversions: {3.4: {targets: [gfx906, gfx908]}}",
    );
    s.stackup("install kokkos --rocm-path @/new --gfx gfx908,gfx942")
        .exits(2)
        .says(&["cannot build for gfx942, only for gfx906, gfx908"]);
    s.stackup("plan rocm --rocm distro --distro debian --distro-version 12 --gfx gfx942")
        .exits(2)
        .says(&["cannot build for gfx942"]);
    assert!(!s.path("site").exists());

    for (node, version) in [(0, 0), (1, 90010), (2, 90010), (10, 110_001)] {
        s.write(
            &format!("sys/class/kfd/kfd/topology/nodes/{node}/properties"),
            &format!("simd_count 4\ngfx_target_version {version}\n"),
        );
    }
    assert_eq!(
        s.ok("plan gpu --rocm-path @/new --json").json()["rocm"]["gfx"],
        json!(["gfx1101", "gfx90a"])
    );
}

#[test]
fn a_build_must_contain_gpu_code_for_each_target() {
    let s = with_gpu_package();
    let bundling = |targets: &str| {
        // The zeros place an entry across the boundary between two of the chunks in which the file
        // is read.
        let write = format!(
            "(head -c 65520 /dev/zero; printf 'hipv4-amdgcn-amd-amdhsa--%s\\0' {targets}) >$PREFIX/lib.so"
        );
        s.recipe(
            "kernels",
            &format!("gpu_code: true\ndepends: rocm\nbuild:\n  - run: |\n      {write}"),
        );
    };
    let install = "install kernels --rocm-path @/new --gfx gfx90a:xnack+,gfx942";
    bundling("{{ gfx.first }}");
    s.stackup(install).exits(1).says(&["no GPU code for gfx942: it has only gfx90a:xnack+"]);
    bundling("gfx90a:xnack- gfx942");
    s.stackup(install).exits(1).says(&["no GPU code for gfx90a:xnack+"]);
    bundling("{{ gfx.space }}");
    s.ok(install);
}

#[test]
fn with_one_rocm_a_variant_that_uses_it_replaces_one_that_does_not() {
    let s = with_gpu_package();
    s.tool(
        "toy",
        "{{ options.hip }}",
        "options: {hip: false}\ndepends: {name: rocm, when: options.hip}",
    );
    s.tool("app", "app", "depends: toy");
    s.ok("install toy app");
    s.ok("install toy,hip=true --rocm-path @/new --gfx gfx90a")
        .says(&["Replaces toy/1.0", "Replaces app/1.0"]);
    assert_eq!(s.installed(), "app/1.0 rocm/6.4.1 toy/1.0");
    s.lmod_prints("module load rocm app; toy", "true");
    s.ok("install toy,hip=false");
    s.lmod_prints("module load rocm app; toy", "false");

    s.ok("install toy,hip=true --rocm-path @/old")
        .says(&["a build for ROCm 6.3.3 and one free of ROCm"]);
    s.lmod_prints("module load rocm/6.4.1 toy; toy", "false");
}

#[test]
fn a_change_of_targets_is_reported_and_a_failed_run_keeps_the_old_targets() {
    let s = with_gpu_package();
    s.recipe("bad", "depends: rocm\nbuild: {run: 'false'}");
    s.recipe("kernels", "depends: rocm\ngpu_code: true\nbuild: {run: 'echo amdgcn-amd-amdhsa--{{ gfx.first }} >$PREFIX/k'}");
    s.ok("install kernels --rocm-path @/new --gfx gfx90a");
    s.stackup("install bad --gfx gfx1100")
        .exits(1)
        .says(&["change from gfx90a to gfx1100", "installed again: kernels"]);
    s.lmod_prints("module load rocm; echo $HCC_AMDGPU_TARGET", "gfx90a");
    s.ok("install kernels").says(&["0 to build"]);
}

#[test]
fn an_adopted_rocm_that_is_gone_or_upgraded_is_noticed_and_blocks_no_other() {
    let s = with_gpu_package();
    s.ok("install gpu --rocm-path @/old --gfx gfx90a");
    s.ok("install gpu --rocm-path @/new");
    s.sh("rm -r old");
    s.tool("plain", "edited", "");
    s.ok("install gpu").says(&["gpu is not rebuilt for ROCm 6.3.3"]);
    s.write("new/.info/version", "6.4.2");
    s.stackup("install gpu").exits(2).says(&["was ROCm 6.4.1", "is now 6.4.2"]);
}

#[test]
fn an_option_of_a_shared_package_applies_to_each_per_target_build() {
    let s = Sandbox::new();
    s.tool("lib", "{{ options.x }}", "options: {x: false}");
    s.recipe("each", "per_target: true\ndepends: [rocm, lib]");
    let plan = "plan rocm,prune=false lib,x=true each --rocm 6.4.1 --gfx gfx90a,gfx942 --json";
    let plan = s.ok(plan).json();
    let options = |name: &str| {
        let named = plan["packages"].as_array().unwrap().iter().filter(|one| one["name"] == name);
        json!(Vec::from_iter(named.map(|one| &one["options"])))
    };
    assert_eq!(options("rocm"), json!([{"profile": "auto", "prune": false}]));
    assert_eq!(options("lib"), json!([{"x": true}]));
    assert_eq!(options("each"), json!([{"for_gpu": "gfx90a"}, {"for_gpu": "gfx942"}]));
}

#[test]
fn a_compatible_target_is_suggested_for_an_unsupported_gpu() {
    let s = Sandbox::new();
    let advice = ["--gfx gfx1030", "HSA_OVERRIDE_GFX_VERSION=10.3.0"];
    let plan = s.ok("plan rocm --rocm 6.4.1 --gfx gfx1032").says(&advice);
    assert!(plan.stdout.contains("for gfx1032"));
    s.stackup("plan pytorch --rocm 6.4.1 --gfx gfx1031").exits(2).says(&advice);
}
