//! What a site with `--upstream` shows and uses of the upstream site.

use crate::support::Sandbox;

#[test]
fn the_upstream_sites_modules_load_after_the_sites_own() {
    let s = Sandbox::new();
    s.fake_rocm("rocm", "6.4.1");
    s.tool("shared", "shared", "");
    s.tool("solver", "theirs", "depends: rocm");
    s.ok("install shared solver --prefix @/admin --rocm-path @/rocm --gfx gfx90a");
    s.tool("solver", "mine", "depends: rocm");
    s.ok("install solver --upstream @/admin");
    s.tool("later", "later", "depends: rocm\ncategory: new");
    s.ok("install later --prefix @/admin");

    s.lmod_prints(
        "module load shared rocm solver later; shared; solver; later",
        "shared\nmine\nlater",
    );
    for (shell, init) in [
        ("tcsh", "eval \"`stackup module init tcsh`\""),
        ("fish", "stackup module init fish | source"),
    ] {
        let script =
            format!("{init}\nmodule load rocm shared\nmodule load solver\nshared\nsolver\n");
        s.write("script", &script);
        assert_eq!(s.sh(&format!("{shell} script")), "shared\nmine\n");
    }
    let restores =
        "before=$MODULEPATH; module load rocm; module unload rocm; [[ $MODULEPATH == $before ]]";
    s.lmod(restores).exits(0).never_says("shadow");
    s.lmod("module --redirect spider later/1.0").says(&["rocm/6.4.1"]);
    s.ok("module ls").says(&["misc, upstream", "shared/1.0", "later/1.0"]);
    assert_eq!(s.ok("module ls solver --json").json()["modules"].as_array().unwrap().len(), 1);
    s.ok("module refresh --spider-cache @/spider");
    s.lmod_prints("export LMOD_CACHED_LOADS=yes; module load rocm later; later", "later");
}

#[test]
fn only_published_builds_of_the_upstream_site_are_used() {
    let s = Sandbox::new();
    ["kept", "withdrawn"].into_iter().for_each(|name| s.tool(name, "", ""));
    s.ok("install kept withdrawn --prefix @/admin");
    s.ok("uninstall withdrawn --prefix @/admin");
    s.take_built();
    s.ok("install kept withdrawn --upstream @/admin");
    assert_eq!(s.take_built(), "withdrawn");
}

#[test]
fn listing_modules_uses_the_upstream_sites_spider_cache() {
    for own_cache in ["", "--spider-cache @/own-spider"] {
        let s = Sandbox::new();
        s.fake_rocm("rocm", "6.4.1");
        s.tool("shared", "shared", "");
        ["solver", "mine", "later"]
            .into_iter()
            .for_each(|name| s.tool(name, name, "depends: rocm"));
        let admin = "--prefix @/admin --rocm-path @/rocm --gfx gfx90a --spider-cache @/spider";
        s.ok(&format!("install shared solver {admin}"));
        s.ok(&format!("install mine --upstream @/admin {own_cache}"));
        s.ok("install later --prefix @/admin");
        // Lmod can find these files only by reading the directories.
        for dir in ["stackup", "rocmplus-6.4.1"] {
            s.write(&format!("admin/{dir}/modulefiles/misc/uncached/1.lua"), "");
        }
        let listed = s.lmod("module load rocm; module --redirect avail").exits(0);
        listed.says(&["shared/1.0", "solver/1.0", "mine/1.0", "later/1.0"]).never_says("uncached");
        s.lmod("module --redirect spider later/1.0").says(&["rocm/6.4.1"]);
        let load = "module load shared rocm; module load solver mine later; solver; mine; later";
        s.lmod_prints(&format!("export LMOD_CACHED_LOADS=yes; {load}"), "solver\nmine\nlater");
    }
}
