//! Evaluates a condition against facts.

use super::condition::When;
use super::expr::{Expr, Test};
use super::facts::{Fact, Facts};
use crate::Version;
use crate::host::Os;
use crate::version::Operator;
use crate::yaml::parse_bool;

impl When {
    pub(crate) fn holds(&self, facts: &Facts<'_>) -> bool {
        self.expr.holds(facts, facts.os_for(self))
    }
}

impl<'a> Facts<'a> {
    /// The OS that `when` sees. A derivative distribution counts as its base, unless the condition
    /// names the derivative.
    fn os_for(&self, when: &When) -> &'a Os {
        let own = &self.host.os;
        let base = self.programs.base_os.as_ref();
        base.filter(|base| base.id == own.id || !when.names_os(&own.id)).unwrap_or(own)
    }

    pub fn allow(&self, when: &Option<When>) -> bool {
        when.as_ref().is_none_or(|when| when.holds(self))
    }

    /// Lists the values that `when` tests, for a message: `rocm is 5.2.3`.
    pub fn explain(&self, when: &When) -> String {
        let mut reported: Vec<String> = Vec::new();
        for name in when.names() {
            let value = match self.get(name, self.os_for(when)) {
                Fact::Absent => "not set".to_owned(),
                Fact::Bool(on) => on.to_string(),
                Fact::Text(text) => text.to_owned(),
                Fact::Version(version) => version.to_string(),
                Fact::List(items) => format!("[{}]", items.join(", ")),
            };
            let line = format!("{name} is {value}");
            if !reported.contains(&line) {
                reported.push(line);
            }
        }
        reported.join(", ")
    }
}

impl Expr {
    fn holds<'a>(&self, facts: &Facts<'a>, os: &'a Os) -> bool {
        match self {
            Self::Any(parts) => parts.iter().any(|part| part.holds(facts, os)),
            Self::All(parts) => parts.iter().all(|part| part.holds(facts, os)),
            Self::Not(inner) => !inner.holds(facts, os),
            Self::Fact(name, test) => test.holds(&facts.get(name, os)),
        }
    }
}

impl Fact<'_> {
    fn compare(&self, op: Operator, value: &str) -> bool {
        let as_series =
            |own: &Version| value.parse().is_ok_and(|series| op.holds(own.cmp_series(&series)));
        match (self, op) {
            (Self::Version(own), _) => as_series(own),
            (Self::Text(own), Operator::Equal | Operator::NotEqual) => op.holds((*own).cmp(value)),
            (Self::Text(own), _) => own.parse().is_ok_and(|own| as_series(&own)),
            (Self::Bool(own), _) => {
                parse_bool(value).is_some_and(|value| op.holds(own.cmp(&value)))
            }
            (Self::Absent | Self::List(_), _) => op == Operator::NotEqual,
        }
    }
}

impl Test {
    fn holds(&self, fact: &Fact<'_>) -> bool {
        match (self, fact) {
            (Self::Compare(op, value), _) => fact.compare(*op, value),
            (Self::In(values), _) => {
                values.iter().any(|value| fact.compare(Operator::Equal, value))
            }
            (Self::Has(value), Fact::List(items)) => {
                items.iter().any(|item| crate::matches_pattern(value, item))
            }
            (Self::Has(_), _) | (Self::Holds, Fact::Absent) => false,
            (Self::Holds, Fact::Bool(on)) => *on,
            (Self::Holds, Fact::Text(text)) => !text.is_empty(),
            (Self::Holds, Fact::List(items)) => !items.is_empty(),
            (Self::Holds, Fact::Version(_)) => true,
        }
    }
}
