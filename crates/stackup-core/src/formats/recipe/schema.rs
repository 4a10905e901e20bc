//! The recipe format as a JSON Schema, for editors. A test checks that its keys match the parser's.

use serde_json::{Value, json};

/// Other YAML tools read numbers and booleans where stackup reads text, so all three are allowed.
fn text() -> Value {
    json!({"type": ["string", "number", "boolean"]})
}

fn flag() -> Value {
    json!({"enum": [true, false, "yes", "no", "on", "off", 0, 1]})
}

fn named(name: &str) -> Value {
    json!({"$ref": format!("#/definitions/{name}")})
}

/// A list, or a single item.
fn many(item: Value) -> Value {
    json!({"anyOf": [{"type": ["array", "null"], "items": item}, item]})
}

fn map_of(value: Value) -> Value {
    json!({"type": ["object", "null"], "additionalProperties": value})
}

fn object(properties: Value) -> Value {
    json!({"type": ["object", "null"], "properties": properties, "additionalProperties": false})
}

/// An object that can also be written as just the value of its key `first`.
fn short(first: &str, properties: Value) -> Value {
    let alone = json!({"allOf": [{"not": {"type": "object"}}, properties[first]]});
    json!({"anyOf": [object(properties), alone]})
}

fn definitions() -> Value {
    let (items, texts, variables) =
        (many(named("item")), many(text()), map_of(many(named("item"))));
    let proof = json!({"enum": ["planned", "rehearsed", "built"]});
    json!({
        "item": short("value", json!({"value": text(), "when": text()})),
        "source": object(json!({
            "url": texts, "git": text(), "apt": text(), "debs": texts, "pip": text(), "sha256": text(),
            "commit": text(), "submodules": flag(), "suite": text(), "into": text(), "unpack": flag(), "when": text(),
            "wheels": items, "page": items, "with": items, "without": items, "area": text(),
        })),
        "version": object(json!({
            "when": text(), "source": many(named("source")), "sources": many(named("source")),
            "distro": many(named("source")), "vars": map_of(text()), "targets": texts, "components": texts,
            "preferred": texts, "proof": object(json!({"upstream": proof, "distro": proof})),
        })),
        "option": short("default", json!({"default": texts, "choices": texts, "help": text()})),
        "requirement": short("that", json!({"that": text(), "message": text()})),
        "dependency": short("name", json!({
            "name": text(), "version": text(), "options": map_of(many(text())), "components": texts, "when": text(),
            "as_asked": flag(),
        })),
        "os_package": short("name", json!({
            "name": texts, "apt": texts, "dnf": texts, "zypper": texts, "command": text(), "serves": text(),
            "when": text(),
        })),
        "file": short("file", json!({"file": text(), "when": text()})),
        "check": short("run", json!({
            "run": text(), "expect": texts, "gpu": flag(), "name": text(), "when": text(),
            "compile": text(), "files": texts,
        })),
        "autotools": short("args", json!({"args": items, "script": text(), "make_args": items, "out_of_tree": flag()})),
        "make": short("args", json!({"args": items, "install": items})),
        "cmake": short("args", json!({"args": items})),
        "pip": short("install", json!({"install": items, "args": items, "wheels": text()})),
        "copy": short("from", json!({"from": items, "to": text()})),
        "step": object(json!({
            "autotools": named("autotools"), "make": named("make"), "cmake": named("cmake"), "meson": named("cmake"),
            "pip": named("pip"), "copy": named("copy"), "run": text(),
            "name": text(), "dir": text(), "env": variables, "when": text(),
        })),
        "tuning": short("value", json!({
            "value": {"enum": ["dash", "compile_ahead", "parallel_install"]}, "when": text(),
        })),
        "function": short("sh", json!({"sh": text(), "csh": text(), "when": text()})),
        "module": object(json!({
            "name": text(), "version": text(), "suffix": items, "category": text(), "help": text(), "family": text(),
            "conflicts": texts, "default": flag(), "find_paths": flag(),
            "functions": map_of(named("function")), "on_unload": named("function"),
            "env": variables, "moved_env": variables, "prepend": variables, "append": variables, "when": text(),
        })),
    })
}

pub fn schema() -> Value {
    let variables = map_of(many(named("item")));
    let mut schema = object(json!({
        "format": {"const": 1}, "name": text(), "description": text(), "homepage": text(), "category": text(),
        "provides": many(text()), "gpu_code": text(), "memory_per_job": text(), "cpu_seconds": {"type": "integer"},
        "external": text(), "per_target": flag(), "requires": many(named("requirement")),
        "versions": map_of(named("version")), "built_on": map_of(many(text())),
        "options": map_of(named("option")),
        "depends": many(named("dependency")), "build_depends": many(named("dependency")),
        "os_packages": many(named("os_package")), "exports": variables, "env": variables, "probes": variables,
        "patches": many(named("file")), "files": many(named("file")),
        "build": many(named("step")), "checks": many(named("check")), "network": many(named("item")),
        "license": text(), "post_install": many(named("step")), "unchecked_libraries": many(text()),
        "loads": many(named("item")), "terms": text(), "user_dirs": variables,
        "tuning": many(named("tuning")), "configure_cache": many(named("item")),
        "module": named("module"), "modules": many(named("module")),
        "extends": text(), "replace": many(text()), "add_args": many(named("item")), "remove_args": many(text()),
    }));
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("A stackup recipe");
    schema["anyOf"] = json!([{"required": ["name", "versions"]}, {"required": ["extends"]}]);
    schema["definitions"] = definitions();
    schema
}
