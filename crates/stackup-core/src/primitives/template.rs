//! The Tera template engine, with one configuration for recipes and modulefiles.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::Serialize;
use tera::{Context, Delimiters, ErrorKind, Kwargs, State, Tera};

use crate::{Problem, quote};

#[derive(Debug)]
pub struct Templates {
    tera: Tera,
    unparsed: BTreeMap<String, Unparsed>,
}

#[derive(Debug)]
struct Unparsed {
    text: &'static str,
    parsed: OnceLock<Result<Templates, Problem>>,
}

/// The variables that a template can use.
pub struct Values(Context);

impl Values {
    pub fn new(values: &impl Serialize) -> Result<Self, Problem> {
        Context::from_serialize(values).map(Self).map_err(problem)
    }

    pub(crate) fn set(&mut self, name: &'static str, value: &impl Serialize) {
        self.0.insert(name, value);
    }
}

impl Templates {
    pub fn new() -> Result<Self, Problem> {
        let mut tera = Tera::default();
        // Tera's default comment delimiter `{#` would match the shell's `${#array[@]}`.
        let comments = Delimiters {
            comment_start: "«".into(),
            comment_end: "»".into(),
            ..Delimiters::default()
        };
        tera.set_delimiters(comments).map_err(problem)?;
        let quoters: [(&str, quote::Quoter); 8] = [
            ("markdown", quote::markdown),
            ("xml", quote::xml),
            ("tcl", quote::tcl),
            ("lua", quote::lua),
            ("yaml", quote::yaml),
            ("shell", quote::shell),
            ("csh", quote::csh),
            ("fish", quote::fish),
        ];
        for (name, quoter) in quoters {
            tera.register_filter(name, move |text: &str, _: Kwargs, _: &State| quoter(text));
        }
        Ok(Self { tera, unparsed: BTreeMap::new() })
    }

    pub fn add(&mut self, name: &str, text: &str) -> Result<(), Problem> {
        // This template can include any other, so they must all be in the same engine.
        for (name, other) in std::mem::take(&mut self.unparsed) {
            self.tera.add_raw_template(&name, other.text).map_err(problem)?;
        }
        self.tera.add_raw_template(name, text).map_err(problem)
    }

    /// Adds a template that is known to be valid and includes no other. It is parsed on first use,
    /// because a command needs only a few.
    pub fn add_unparsed(&mut self, name: &str, text: &'static str) {
        self.unparsed.insert(name.to_owned(), Unparsed { text, parsed: OnceLock::new() });
    }

    pub fn render(&self, name: &str, values: &Values) -> Result<String, Problem> {
        let engine = match self.unparsed.get(name) {
            None => self,
            Some(Unparsed { text, parsed }) => {
                let parse = || Self::new().and_then(|mut own| own.add(name, text).map(|()| own));
                parsed.get_or_init(parse).as_ref().map_err(Problem::clone)?
            }
        };
        engine.tera.render(name, &values.0).map_err(|error| problem(error).context(name))
    }

    /// Renders one string of a recipe.
    pub fn render_text(&self, text: &str, values: &Values) -> Result<String, Problem> {
        if !text.contains("{{") && !text.contains("{%") {
            return Ok(text.to_owned());
        }
        self.tera.render_str(text, &values.0, false).map_err(problem)
    }
}

fn problem(error: tera::Error) -> Problem {
    let cause = match error.kind() {
        ErrorKind::SyntaxError(report) | ErrorKind::RenderingError(report) => {
            report.message().to_owned()
        }
        _ => error.to_string(),
    };
    Problem::new(
        format!("cannot render this template: {cause}"),
        "check the spelling; a dependency exists only when its condition is true; write a literal {{ as {{ \"{{\" }}",
    )
}
