//! Errors in a request or a file, each with a hint on how to fix it.

use std::fmt;

#[allow(deprecated)]
#[doc(hidden)]
pub use crate::compat::Place;

/// An error message, a hint, and the position in a file if there is one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    pub hint: String,
    pub place: Option<Box<SourceLocation>>,
}

/// All the errors that one pass found.
pub type Problems = Vec<Problem>;

/// A position in a file. Lines and columns count from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceLocation {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// The text of that line.
    pub text: String,
}

const HINT: &str = "\nhint: ";

impl Problem {
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into(), place: None }
    }

    /// The error for a name that is not in `known`. The hint suggests the closest match, or lists
    /// all.
    pub fn unknown<T: AsRef<str>>(
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = T>,
    ) -> Self {
        let known = known.into_iter().map(|item| item.as_ref().to_owned());
        let known = Vec::from_iter(indexmap::IndexSet::<String>::from_iter(known));
        let hint = match nearest(name, &known) {
            Some(near) => format!("did you mean `{near}`?"),
            None if known.is_empty() => "there are none to choose from here; remove it".to_owned(),
            None => format!("choose from: {}", known.join(", ")),
        };
        Self::new(format!("unknown {what} `{name}`"), hint)
    }

    /// Parses the output of `Display`. Serde passes errors as text, and this recovers their hints.
    pub(crate) fn from_text(text: &str, fallback_hint: &str) -> Self {
        let (message, hint) = text.split_once(HINT).unwrap_or((text, fallback_hint));
        Self::new(message, hint)
    }

    /// The message on one line, for a list or a warning.
    pub fn brief(&self) -> String {
        self.message.replacen("\n  ", ": ", 1).replace("\n  ", "; ")
    }

    /// The file position, if there is one, and the message. `Display` adds the hint to this.
    pub fn without_hint(&self) -> String {
        match self.place.as_deref() {
            Some(at) => format!("{}:{}:{}: {}", at.file, at.line, at.column, self.message),
            None => self.message.clone(),
        }
    }

    /// Prefixes the message with `context`.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{HINT}{}", self.without_hint(), self.hint)
    }
}

impl std::error::Error for Problem {}

/// The item of `known` that `typed` is most likely a typo of.
pub fn nearest<T: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let typed = typed.to_lowercase();
    let limit = (typed.len() / 3).clamp(1, 3);
    known
        .into_iter()
        .map(|item| (strsim::osa_distance(&typed, &item.as_ref().to_lowercase()), item))
        .filter(|(distance, _)| *distance <= limit)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, item)| item)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_position_and_message_print_with_or_without_the_hint() {
        let place =
            SourceLocation { file: "a.yaml".into(), line: 3, column: 7, text: String::new() };
        let problem = Problem { place: Some(Box::new(place)), ..Problem::new("bad", "fix it") };
        assert_eq!(problem.without_hint(), "a.yaml:3:7: bad");
        assert_eq!(problem.to_string(), "a.yaml:3:7: bad\nhint: fix it");
    }

    #[test]
    fn an_unknown_name_suggests_only_a_close_match() {
        let hint = |name| Problem::unknown("key", name, ["depends", "build"]).hint;
        assert_eq!(hint("dependz"), "did you mean `depends`?");
        assert_eq!(hint("other"), "choose from: depends, build");
    }
}
