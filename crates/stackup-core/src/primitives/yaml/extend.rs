//! Merges a recipe's tree onto its base, for `extends:`. Each node remembers the file that it came
//! from.

use super::tree::{Kind, Node};
use crate::Problem;

/// The keys whose items are appended to the base recipe's.
const LISTS: [&str; 14] = [
    "provides",
    "requires",
    "depends",
    "build_depends",
    "os_packages",
    "loads",
    "patches",
    "files",
    "build",
    "post_install",
    "tuning",
    "configure_cache",
    "checks",
    "unchecked_libraries",
];
/// The steps that take `args`.
const CONFIGURED: [&str; 5] = ["autotools", "cmake", "meson", "make", "pip"];

/// An error, and the id of the node that caused it.
type MergeError = (Problem, usize);

impl Node {
    fn into_items(self) -> Vec<Node> {
        match self.kind {
            Kind::Null => Vec::new(),
            Kind::List(items) => items,
            _ => vec![self],
        }
    }

    /// Converts a short form to a list, and returns its items.
    fn items_mut(&mut self) -> &mut Vec<Node> {
        loop {
            match self.kind {
                Kind::List(ref mut items) => return items,
                _ => {
                    self.kind = Kind::List(
                        Node { id: self.id, kind: std::mem::replace(&mut self.kind, Kind::Null) }
                            .into_items(),
                    )
                }
            }
        }
    }

    /// Converts a short form to a mapping with the key `first_key`, and returns its entries.
    fn entries_mut(&mut self, first_key: &str) -> &mut Vec<(Node, Node)> {
        loop {
            match self.kind {
                Kind::Map(ref mut entries) => return entries,
                Kind::Null => self.kind = Kind::Map(Vec::new()),
                _ => {
                    let short =
                        Node { id: self.id, kind: std::mem::replace(&mut self.kind, Kind::Null) };
                    self.kind = Kind::Map(vec![(self.key(first_key), short)]);
                }
            }
        }
    }

    fn key(&self, text: &str) -> Node {
        Node { id: self.id, kind: Kind::Text(text.to_owned()) }
    }

    fn take(&mut self, key: &str) -> Option<Node> {
        let Kind::Map(entries) = &mut self.kind else { return None };
        entries.iter().position(|(name, _)| name.text() == Some(key)).map(|at| entries.remove(at).1)
    }

    /// The value under `key`. An empty value is inserted if the key is missing.
    fn slot(&mut self, key: &Node, first_key: &str) -> &mut Node {
        let entries = self.entries_mut(first_key);
        let at =
            entries.iter().position(|(name, _)| name.text() == key.text()).unwrap_or_else(|| {
                entries.push((key.clone(), Node { id: key.id, kind: Kind::Null }));
                entries.len() - 1
            });
        &mut entries[at].1
    }

    /// Calls `set` for each key of `overlay`. If `overlay` is not a mapping, it replaces this node, and
    /// deserialization reports the error later.
    fn merge(
        &mut self,
        overlay: Node,
        first_key: &str,
        mut set: impl FnMut(&str, &mut Node, Node),
    ) {
        match overlay.kind {
            Kind::Null => {}
            Kind::Map(entries) => {
                for (key, value) in entries {
                    set(key.text().unwrap_or_default(), self.slot(&key, first_key), value);
                }
                // The base was valid, so an error in the result belongs to the overlay.
                self.id = overlay.id;
            }
            _ => *self = overlay,
        }
    }
}

fn replace(_: &str, old: &mut Node, new: Node) {
    *old = new;
}

fn append(_: &str, old: &mut Node, new: Node) {
    old.items_mut().extend(new.into_items());
}

fn merge_versions(base: &mut Node, overlay: Node) {
    let known = base.entries().len();
    base.merge(overlay, "", |_, release, new| {
        if new.get("source").or(new.get("sources")).is_some() {
            _ = (release.take("source"), release.take("sources"));
        }
        release.merge(new, "", |key, old, new| {
            if key == "vars" { old.merge(new, "", replace) } else { *old = new }
        });
    });
    // Move new versions to the front, which makes the first of them the default.
    if let Kind::Map(entries) = &mut base.kind {
        let known = known.min(entries.len());
        entries.rotate_left(known);
    }
}

fn merge_module(base: &mut Node, overlay: Node) {
    base.merge(overlay, "", |key, old, new| match key {
        "env" => old.merge(new, "", replace),
        "prepend" | "append" => old.merge(new, "", append),
        "suffix" | "conflicts" => append(key, old, new),
        _ => *old = new,
    });
}

/// The `args` of each step that has them.
fn all_args(recipe: &mut Node) -> Vec<&mut Vec<Node>> {
    let build = recipe.entries_mut("").iter_mut().filter(|(key, _)| key.text() == Some("build"));
    let actions =
        build.flat_map(|(_, steps)| steps.items_mut()).flat_map(|step| step.entries_mut(""));
    let configured =
        actions.filter(|(kind, _)| CONFIGURED.contains(&kind.text().unwrap_or_default()));
    configured
        .map(|(kind, action)| {
            action
                .slot(
                    &kind.key("args"),
                    if kind.text() == Some("pip") { "install" } else { "args" },
                )
                .items_mut()
        })
        .collect()
}

fn change_args(recipe: &mut Node, remove: Vec<Node>, add: Vec<Node>) -> Result<(), MergeError> {
    let mut lists = all_args(recipe);
    for unwanted in remove {
        let matches = |arg: &Node| {
            unwanted.text().is_some() && arg.get("value").unwrap_or(arg).text() == unwanted.text()
        };
        if !lists.iter().any(|args| args.iter().any(matches)) {
            let known = lists
                .iter()
                .flat_map(|args| args.iter())
                .filter_map(|arg| arg.get("value").unwrap_or(arg).text());
            return Err((
                Problem::unknown("argument", unwanted.text().unwrap_or_default(), known),
                unwanted.id,
            ));
        }
        lists.iter_mut().for_each(|args| args.retain(|arg| !matches(arg)));
    }
    if let (Some(first), []) = (add.first(), &lists[..]) {
        return Err((
            Problem::new(
                "the base recipe has no step that accepts arguments",
                "replace the steps with `replace: [build]`",
            ),
            first.id,
        ));
    }
    lists.into_iter().for_each(|args| args.extend(add.iter().cloned()));
    Ok(())
}

pub(super) fn extend(mut base: Node, mut overlay: Node) -> Result<Node, MergeError> {
    let mut items = |key: &str| overlay.take(key).map(Node::into_items).unwrap_or_default();
    let (_, replaced, remove, add) =
        (items("extends"), items("replace"), items("remove_args"), items("add_args"));
    for key in replaced {
        let name = key.text().unwrap_or_default();
        if base.take(name).is_none() {
            return Err((
                Problem::unknown(
                    "key of the base recipe",
                    name,
                    base.entries().iter().filter_map(|(key, _)| key.text()),
                ),
                key.id,
            ));
        }
    }
    if !remove.is_empty() || !add.is_empty() {
        change_args(&mut base, remove, add)?;
    }
    if overlay.get("modules").is_some() {
        base.take("module");
    } else if let Some(key) = base.get("modules").map(|modules| modules.key("modules"))
        && let Some(change) = overlay.take("module")
    {
        base.slot(&key, "")
            .items_mut()
            .iter_mut()
            .for_each(|module| merge_module(module, change.clone()));
    }
    base.merge(overlay, "", |key, old, new| match key {
        "versions" => merge_versions(old, new),
        "module" => merge_module(old, new),
        "env" | "exports" | "probes" => old.merge(new, "", replace),
        "options" => old.merge(new, "", |_, option, mut new| {
            new.entries_mut("default");
            option.merge(new, "default", replace);
        }),
        _ if LISTS.contains(&key) => append(key, old, new),
        _ => *old = new,
    });
    Ok(base)
}
