//! The grammar of `when:`.
//!
//! ```text
//! any  = all { "or" all }
//! all  = term { "and" term }
//! term = "not" term | "(" any ")" | name [ operator value | "has" value ["*"] | "in" "[" value,… "]" ]
//! ```

use super::expr::{Expr, Test};
use crate::version::Operator;

const MAX_DEPTH: usize = 32;

pub(super) fn parse(text: &str) -> Result<Expr, String> {
    let mut parser = Parser { rest: text, depth: 0 };
    let expr = parser.any()?;
    if parser.rest.trim().is_empty() {
        Ok(expr)
    } else {
        Err(parser.expected("`and`, `or` or the end"))
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._+-:/".contains(c)
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} before `{rest}`"),
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(token) else { return false };
        let whole = !(token.starts_with(is_word_char) && rest.starts_with(is_word_char));
        if whole {
            self.rest = rest;
        }
        whole
    }

    fn expect_token(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn token(&mut self, what: &str) -> Result<&'a str, String> {
        let text = self.rest.trim_start();
        let (token, rest) = text.split_at(text.find(|c| !is_word_char(c)).unwrap_or(text.len()));
        if token.is_empty() {
            return Err(self.expected(what));
        }
        self.rest = rest;
        Ok(token)
    }

    fn value(&mut self) -> Result<String, String> {
        for quote in ["'", "\""] {
            if self.eat(quote) {
                let (value, rest) = self.rest.split_once(quote).ok_or("a quote is not closed")?;
                self.rest = rest;
                return Ok(value.to_owned());
            }
        }
        self.token("a value").map(str::to_owned)
    }

    fn separated<T>(
        &mut self,
        by: &str,
        item: fn(&mut Self) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let mut items = vec![item(self)?];
        while self.eat(by) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn any(&mut self) -> Result<Expr, String> {
        self.separated("or", Self::all).map(Expr::Any)
    }

    fn all(&mut self) -> Result<Expr, String> {
        self.separated("and", Self::term).map(Expr::All)
    }

    fn term(&mut self) -> Result<Expr, String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep"));
        }
        let expr = if self.eat("not") {
            Expr::Not(Box::new(self.term()?))
        } else if self.eat("(") {
            let inner = self.any()?;
            self.expect_token(")")?;
            inner
        } else {
            Expr::Fact(self.token("a name")?.to_owned(), self.test()?)
        };
        self.depth -= 1;
        Ok(expr)
    }

    fn test(&mut self) -> Result<Test, String> {
        if let Some((op, rest)) = Operator::strip(self.rest.trim_start()) {
            self.rest = rest;
            Ok(Test::Compare(op, self.value()?))
        } else if self.eat("has") {
            let mut value = self.value()?;
            if let Some(rest) = self.rest.strip_prefix('*') {
                self.rest = rest;
                value.push('*');
            }
            Ok(Test::Has(value))
        } else if self.eat("in") {
            self.expect_token("[")?;
            let values = self.separated(",", Self::value)?;
            self.expect_token("]")?;
            Ok(Test::In(values))
        } else {
            Ok(Test::Holds)
        }
    }
}
