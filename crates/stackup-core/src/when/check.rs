//! Checks that a condition names known facts and compares them with valid values.

use super::condition::When;
use super::expr::Test;
use crate::primitives::option::{OptionDef, Value};
use crate::yaml::parse_bool;
use crate::{Problem, Version};

/// The type of a name. An empty list of choices allows any value.
#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Bool,
    Version,
    Text(Vec<String>),
    List(Vec<String>),
    /// The name is only a prefix. Any name that starts with it is valid, with any value.
    Prefix,
}

impl From<&OptionDef> for Kind {
    fn from(option: &OptionDef) -> Self {
        match option.default {
            Value::Bool(_) => Self::Bool,
            Value::Text(_) => Self::Text(option.choices.clone()),
            Value::List(_) => Self::List(option.choices.clone()),
        }
    }
}

/// The names that are also valid outside a recipe.
pub(crate) fn common_vocabulary() -> Vec<(String, Kind)> {
    let one_of =
        |choices: &[&str]| Kind::Text(choices.iter().map(|&choice| choice.to_owned()).collect());
    let fixed = [
        ("true", Kind::Bool),
        ("false", Kind::Bool),
        ("version", Kind::Version),
        ("rocm", Kind::Version),
        ("rocm.origin", one_of(&["amd", "distro", "external"])),
        ("rocm.path", one_of(&[])),
        ("gfx", Kind::List(Vec::new())),
        ("gfx.apu", Kind::Bool),
        ("os", one_of(&[])),
        ("os.version", Kind::Version),
        ("os.family", one_of(&["debian", "rhel", "suse", "other"])),
        ("arch", one_of(&[])),
        ("gcc", Kind::Version),
        ("python", Kind::Version),
        ("sources", one_of(&["upstream", "distro"])),
    ];
    fixed.into_iter().map(|(name, kind)| (name.to_owned(), kind)).collect()
}

impl When {
    /// Checks that each name is in `known`, and that its test suits its type.
    pub(crate) fn check(&self, known: &[(String, Kind)]) -> Result<(), Problem> {
        self.expr.tests().into_iter().try_for_each(|(name, test)| {
            let is_match = |(other, kind): &&(String, Kind)| match kind {
                Kind::Prefix => name.starts_with(other),
                _ => other == name,
            };
            match known.iter().find(is_match) {
                Some((_, Kind::Prefix)) => Ok(()),
                Some((_, kind)) => test.check(name, kind),
                None => Err(Problem::unknown("name", name, known.iter().map(|(name, _)| name))),
            }
        })
    }
}

impl Test {
    fn check(&self, name: &str, kind: &Kind) -> Result<(), Problem> {
        let values = match self {
            Self::Holds => return Ok(()),
            Self::Compare(_, value) | Self::Has(value) => std::slice::from_ref(value),
            Self::In(values) => values,
        };
        match (matches!(self, Self::Has(_)), matches!(kind, Kind::List(_))) {
            (true, false) => {
                return Err(Problem::new(format!("`{name}` is not a list"), "compare it with =="));
            }
            (false, true) => {
                return Err(Problem::new(
                    format!("`{name}` is a list"),
                    format!("write `{name} has VALUE`"),
                ));
            }
            _ => {}
        }
        values.iter().try_for_each(|value| match kind {
            Kind::Version => value.parse::<Version>().map(drop),
            Kind::Bool if parse_bool(value).is_none() => Err(Problem::new(
                format!("`{name}` is true or false, never `{value}`"),
                format!("write `{name}` or `not {name}`"),
            )),
            Kind::Text(choices) | Kind::List(choices)
                if !choices.is_empty() && !choices.contains(value) =>
            {
                Err(Problem::unknown("value", value, choices).context(name))
            }
            _ => Ok(()),
        })
    }
}
