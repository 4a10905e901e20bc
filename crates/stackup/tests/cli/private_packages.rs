//! `--os-packages private`, with real apt, rpm and signatures.

use crate::support::{Run, Sandbox, assert_has, os_repository};

/// `app` uses the library through pkg-config and CMake, and runs the tool while it builds.
fn with_app() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("STACKUP_OS_PACKAGES", "");
    let script = r#"echo app >>@/built
        [ "$(toy-tool) $(toy-script)" = '42 text' ]
        [ "$($TOOL) $({{ private.prefix }}/bin/toy-tool)" = '42 42' ]
        mkdir $PREFIX/bin
        printf '#include <stdio.h>\n#include <toy.h>\nint main(void) { printf("app %%d\\n", toy()); }' >app.c
        cc app.c $(pkg-config --cflags --libs toy) $LDFLAGS -o $PREFIX/bin/app
        for dir in ${CMAKE_PREFIX_PATH//:/ }; do find $dir -name toy-config.cmake -exec cmake -P @/check.cmake {} \; ; done 2>&1 |
          grep 'library exists'"#;
    let check = "include(${CMAKE_ARGV3})\nif(EXISTS ${TOY_LIBRARY})\nmessage(\"library exists\")\nendif()\n";
    sandbox.write("check.cmake", check);
    sandbox.scripted(
        "app",
        script,
        "os_packages: [toy-dev, toy-tool]\nenv: {TOOL: /usr/bin/toy-tool}",
    );
    sandbox
}

/// Runs the program and the tool by their paths, without any module.
#[track_caller]
fn assert_works(sandbox: &Sandbox, site: &str) {
    let script = format!(
        "cd {site}; for name in app toy-tool toy-script; do $(find . -name $name -path '*/bin/*' | head -1); done"
    );
    assert_eq!(sandbox.sh(&script), "app 42\n42\ntext\n");
    assert!(!sandbox.path("script-ran").exists());
    // A link can lead to the host, but nothing is written through it. Broken links are dropped.
    let links = format!(
        "find host-dir -mindepth 1; find {site} -name broken; find {site} -name on-host | xargs readlink | uniq"
    );
    assert_eq!(sandbox.sh(&links), "/etc/passwd\n");
}

fn on_rpm_host(sandbox: &Sandbox, release: &str, line: &str) -> Run {
    let script = format!(
        "mkdir -p etc/zypp; cp -an /etc/. etc 2>/dev/null || true
        ln -sfn @/repos etc/yum.repos.d; ln -sfn @/repos etc/zypp/repos.d; mount --bind etc /etc
        stackup {line} --os-packages private"
    );
    sandbox.on_os(release, &script)
}

const ROCKY: &str = "ID=rocky\nVERSION_ID=9.4";

#[test]
fn yes_unpacks_apt_packages_for_a_user_without_root() {
    let mut sandbox = with_app();
    let _server = os_repository::apt(&mut sandbox);
    sandbox.script("bin/sudo", "exit 1");
    sandbox.as_unprivileged_user("install app").exits(1).says(&["--os-packages private"]);
    sandbox.as_unprivileged_user("install app --yes").exits(0).never_says("warning");
    assert_works(&sandbox, "site");
    sandbox.lmod_prints("module load app; app; toy-tool", "app 42\n42");

    // The site keeps using them, without the flag.
    sandbox.as_unprivileged_user("install app").exits(0).says(&["0 to build"]);
    assert_has(&sandbox.ok("sbom").stdout, &["os-packages", "libtoy_1%3a1.0_all.deb"]);
    sandbox.ok("verify");
    sandbox.as_unprivileged_user("relocate --to @/moved/site --yes").exits(0);
    assert_works(&sandbox, "moved");
    assert_eq!(sandbox.take_built(), "app");
}

#[test]
fn ask_offers_private_packages_to_a_user_who_cannot_install() {
    let mut sandbox = with_app();
    let _server = os_repository::apt(&mut sandbox);
    sandbox.script("bin/sudo", "exit 1");
    sandbox.as_unprivileged_user("plan app").exits(0);
    let user = if nix::unistd::geteuid().is_root() {
        "setpriv --reuid 65534 --regid 65534 --clear-groups @/own-stackup"
    } else {
        "stackup"
    };
    let answer = |word| {
        sandbox.shell("bash", &format!("echo {word} | script -qec '{user} install app' /dev/null"))
    };
    answer("n").exits(1).says(&["Unpack them in the site?", "ask an administrator"]);
    answer("y").exits(0);
    assert_works(&sandbox, "site");
}

#[test]
fn they_have_a_place_in_locks_mirrors_caches_and_repairs() {
    let mut sandbox = with_app();
    sandbox.set("STACKUP_OS_PACKAGES", "private");
    let server = os_repository::apt(&mut sandbox);
    sandbox.ok("lock app");
    assert_has(&sandbox.read("stackup.lock"), &["toy-tool_1%3a1.0_all.deb"]);
    sandbox.ok("mirror create mirror app").never_says("does not contain OS packages");
    let requests = server.requests().len();

    sandbox
        .ok("install --locked --offline --mirror mirror --prefix @/first --cache @/cache --push");
    assert_works(&sandbox, "first");
    sandbox.ok("install app --offline --prefix @/other --cache @/cache");
    sandbox.sh("rm -r first");
    assert_works(&sandbox, "other");
    assert_eq!((sandbox.take_built().as_str(), server.requests().len()), ("app", requests));

    sandbox.sh("find other -name toy-script -delete");
    sandbox.ok("verify --repair --prefix @/other");
    sandbox.ok("gc --keep 1 --prefix @/other");
    assert_works(&sandbox, "other");
}

#[test]
fn a_site_can_download_them_again_or_change_to_the_systems() {
    let mut sandbox = with_app();
    let server = os_repository::apt(&mut sandbox);
    sandbox.ok("install app --os-packages private");
    sandbox.ok("gc --downloads");
    sandbox.ok("install os-packages,packages=toy-dev,toy-tool --force");
    let downloads = server.requests().iter().filter(|request| request.contains("libtoy_")).count();
    assert_eq!((downloads, sandbox.take_built().as_str()), (2, "app app"));
    sandbox
        .ok("plan app --os-packages install")
        .says(&["1 to build", "Missing OS packages: toy-dev toy-tool"]);
}

#[test]
fn a_source_is_fetched_with_a_private_git() {
    let mut sandbox = with_app();
    let _server = os_repository::apt(&mut sandbox);
    let commit = sandbox.sh("git init -q upstream; cd upstream; echo hello >hello; git add .
        git -c user.name=a -c user.email=a@example.org commit -qm a; git rev-parse HEAD");
    sandbox.toy_from(&format!("{{git: 'file://@/upstream', commit: {}}}", commit.trim()));
    sandbox.write(
        "recipes/data/git.yaml",
        "tools: {git: {os_packages: {name: toy-tool, command: git}}}",
    );
    let copy = "{run: 'cp @/real-git $PREFIX/bin/git; ln -s git $PREFIX/bin/git-upload-pack'}";
    sandbox.write("recipes/os-packages.yaml", &format!("extends: os-packages\nbuild: {copy}"));
    let script = "git=$(realpath /usr/bin/git); cp $git real-git; mount --bind /dev/null $git
        stackup install toy --os-packages private";
    sandbox.on_os("ID=debian\nVERSION_ID=12", script).exits(0);
    assert_eq!(sandbox.toy_file("hello"), "hello\n");
}

#[test]
fn sync_uses_them_and_sees_no_drift() {
    let mut sandbox = with_app();
    let _server = os_repository::apt(&mut sandbox);
    sandbox.script("bin/sudo", "exit 1");
    sandbox.write("stackup.yaml", "specs: [app]\n");
    sandbox.as_unprivileged_user("sync --yes").exits(0);
    sandbox.as_unprivileged_user("sync --check").exits(0);
    assert_works(&sandbox, "site");
}

#[test]
fn a_private_compiler_replaces_the_hosts_path_and_rebuilds_nothing_else() {
    let mut sandbox = with_app();
    sandbox.set("STACKUP_OS_PACKAGES", "private");
    let _server = os_repository::apt(&mut sandbox);
    let compiler =
        "external: /usr\nprovides: [c, fortran]\nos_packages: {name: toy-tool, serves: fortran}
exports: {cc: /usr/bin/gcc, fc: /usr/bin/toy-tool}\nmodule: {env: {FC: '{{ exports.fc }}'}}";
    sandbox.recipe("vendor", compiler);
    sandbox.tool("plain", "plain", "build_depends: c");
    sandbox.scripted(
        "toy",
        "echo $($FC) $({{ deps.fortran.fc }}) >$PREFIX/seen",
        "build_depends: fortran",
    );
    sandbox.ok("install plain --compiler vendor");
    sandbox.ok("install toy");
    sandbox.ok("install plain toy").says(&["0 to build"]);
    assert_eq!(
        (sandbox.toy_file("seen").as_str(), sandbox.take_built().as_str()),
        ("42 42\n", "plain")
    );
}

#[test]
fn what_apt_cannot_provide_is_named_before_any_build() {
    let mut sandbox = with_app();
    sandbox.set("STACKUP_OS_PACKAGES", "private");
    let server = os_repository::apt(&mut sandbox);
    sandbox.tool("plain", "plain", "");
    sandbox.tool("odd", "odd", "os_packages: [toy-tool, no-such-package]");
    sandbox
        .stackup("install plain odd")
        .exits(1)
        .says(&["no signed repository of this host has no-such-package"]);
    sandbox.tool("service", "service", "os_packages: toy-dkms");
    sandbox.stackup("plan service").exits(2).says(&[
        "toy-dkms",
        "kernel module",
        "sudo apt-get install",
    ]);

    sandbox.sh("rm served/InRelease; rm -r site/stackup/apt");
    for options in ["signed-by=@/key.asc", "trusted=yes"] {
        sandbox.write("sources.list", &format!("deb [{options}] {} ./\n", server.url));
        sandbox.stackup("install plain app").exits(1).says(&["toy-dev", "is not signed"]);
    }
    assert_eq!(sandbox.take_built(), "");
}

#[test]
fn rpm_packages_come_from_dnfs_or_zyppers_repositories() {
    for release in [ROCKY, "ID=opensuse-leap\nVERSION_ID=15.6"] {
        let sandbox = with_app();
        let _server = os_repository::rpm(&sandbox);
        on_rpm_host(&sandbox, release, "install app").exits(0);
        assert_works(&sandbox, "site");
        on_rpm_host(&sandbox, release, "relocate --to @/moved/site --yes").exits(0);
        assert_works(&sandbox, "moved");
    }
}

#[test]
fn an_rpm_needs_a_signature_by_one_of_the_hosts_keys() {
    let sandbox = with_app();
    let _server = os_repository::rpm(&sandbox);
    let (entry, install) = (sandbox.read("repos/toy.repo"), |name: &str| {
        on_rpm_host(&sandbox, ROCKY, &format!("install {name}"))
    });
    sandbox.tool("odd", "odd", "os_packages: no-such-package");
    install("odd").exits(1).says(&["no signed repository of this host has no-such-package"]);
    sandbox.tool("service", "service", "os_packages: munge");
    install("service").exits(2).says(&["munge", "a system service", "sudo dnf install"]);

    sandbox.write("repos/toy.repo", &entry.replace("gpgcheck=1", "gpgcheck=0"));
    install("app").exits(1).says(&["toy: it is not signed"]);
    sandbox.write("repos/toy.repo", &entry.replace("key.asc", "none.asc"));
    install("app").exits(1).says(&["from the repository toy", "gpgkey"]);
    assert_eq!(sandbox.take_built(), "");

    sandbox.sh("rpm --import key.asc");
    install("app").exits(0);
}
