//! Refuses a document that is too large or too deep, in time that does not depend on how much so.
//!
//! The library's own checks come too late: its parser recurses, and its validation expands fragments.

use async_graphql::parser::{
    self,
    types::{ExecutableDocument, Selection, SelectionSet},
};
use query::{Problem, Result};

/// Each field costs one, times the size of each page that it is in.
pub const MAX_COST: usize = 100_000;
/// Of brackets of any kind, and of fragments within fragments.
pub const MAX_NESTING: usize = 48;
const MAX_DEPTH: usize = 15;
/// Once fragments are expanded.
const MAX_SELECTIONS: usize = 3_000;
const MAX_ROOT_FIELDS: usize = 100;
const MAX_DEFINITIONS: usize = 200;
/// Arguments, variables and directives. Validation compares some of them pair by pair.
const MAX_NAMED_VALUES: usize = 10_000;
/// Introspection's lists lead back to types, so each one nested multiplies the answer.
const INTROSPECTION_LISTS: [&str; 4] = ["fields", "inputFields", "interfaces", "possibleTypes"];
const MAX_INTROSPECTION_LISTS: usize = 2;

pub fn parse(query: &str) -> Result<ExecutableDocument> {
    check_punctuation(query)?;
    let document = parser::parse_query(query)
        .map_err(|error| Problem::malformed(shorten(error.to_string())))?;
    at_most(
        document.operations.iter().len() + document.fragments.len(),
        MAX_DEFINITIONS,
        "definitions",
    )?;
    let mut walk = Walk { document: &document, selections: 0, root_fields: 0 };
    for (_, operation) in document.operations.iter() {
        walk.root_fields = 0;
        walk.selection_set(&operation.node.selection_set.node, Place::default())?;
    }
    // Validation reads fragments that no operation uses, too.
    let mut walk = Walk { selections: 0, ..walk };
    for fragment in document.fragments.values() {
        walk.selection_set(
            &fragment.node.selection_set.node,
            Place { is_alone: true, ..Place::default() },
        )?;
    }
    Ok(document)
}

/// A parse error quotes its whole line, which may be the whole request.
fn shorten(message: String) -> String {
    message.lines().filter(|line| line.len() < 200).collect::<Vec<_>>().join("\n")
}

fn at_most(count: usize, most: usize, what: &str) -> Result<()> {
    let refusal = || Problem::malformed(format!("the request has more than {most} {what}"));
    (count <= most).then_some(()).ok_or_else(refusal)
}

/// Reads just enough to tell punctuation from the text of strings and comments.
fn check_punctuation(query: &str) -> Result<()> {
    let (mut rest, mut nesting, mut named_values) = (query.as_bytes(), 0usize, 0);
    while let [first, after @ ..] = rest {
        rest = match first {
            b'"' => match after {
                [b'"', b'"', block @ ..] => past(block, b"\"\"\"", &[b"\\\"\"\""]),
                _ => past(after, b"\"", &[b"\\\"", b"\\\\"]),
            },
            b'#' => {
                &after
                    [after.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(after.len())..]
            }
            _ => after,
        };
        match first {
            b'{' | b'[' | b'(' => nesting += 1,
            b'}' | b']' | b')' => nesting = nesting.saturating_sub(1),
            b':' | b'@' => named_values += 1,
            _ => {}
        }
        at_most(nesting, MAX_NESTING, "levels of brackets")?;
        at_most(named_values, MAX_NAMED_VALUES, "arguments, aliases and directives")?;
    }
    Ok(())
}

fn past<'a>(mut text: &'a [u8], end: &[u8], escapes: &[&[u8]]) -> &'a [u8] {
    while !text.is_empty() {
        if let Some(after) = text.strip_prefix(end) {
            return after;
        }
        text = escapes.iter().find_map(|escape| text.strip_prefix(*escape)).unwrap_or(&text[1..]);
    }
    text
}

struct Walk<'a> {
    document: &'a ExecutableDocument,
    selections: usize,
    root_fields: usize,
}

#[derive(Default, Clone, Copy)]
struct Place {
    depth: usize,
    nesting: usize,
    /// In a fragment read by itself, where only its own size counts.
    is_alone: bool,
    /// Within introspection: how many of its lists lie above.
    introspection_lists: Option<usize>,
}

impl Walk<'_> {
    fn selection_set(&mut self, set: &SelectionSet, place: Place) -> Result<()> {
        let place = Place { nesting: place.nesting + 1, ..place };
        at_most(place.nesting, MAX_NESTING, "levels of fields and fragments")?;
        for selection in &set.items {
            self.selections += 1;
            at_most(self.selections, MAX_SELECTIONS, "selections")?;
            match &selection.node {
                Selection::Field(field) => {
                    let inner = self.enter(field.node.name.node.as_str(), place)?;
                    self.selection_set(&field.node.selection_set.node, inner)?;
                }
                Selection::InlineFragment(fragment) => {
                    self.selection_set(&fragment.node.selection_set.node, place)?
                }
                Selection::FragmentSpread(_) if place.is_alone => {}
                Selection::FragmentSpread(spread) => {
                    if let Some(fragment) =
                        self.document.fragments.get(&spread.node.fragment_name.node)
                    {
                        self.selection_set(&fragment.node.selection_set.node, place)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, field: &str, place: Place) -> Result<Place> {
        if place.is_alone {
            return Ok(place);
        }
        self.root_fields += usize::from(place.depth == 0);
        at_most(self.root_fields, MAX_ROOT_FIELDS, "root fields")?;
        let introspection_lists = match place.introspection_lists {
            Some(lists) => Some(lists + usize::from(INTROSPECTION_LISTS.contains(&field))),
            None => matches!(field, "__schema" | "__type").then_some(0),
        };
        match introspection_lists {
            Some(lists) => {
                at_most(lists, MAX_INTROSPECTION_LISTS, "nested lists of introspection")?
            }
            None => at_most(place.depth + 1, MAX_DEPTH, "levels of fields")?,
        }
        Ok(Place { depth: place.depth + 1, introspection_lists, ..place })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(query: &str) -> Option<String> {
        parse(query).err().map(|problem| problem.message)
    }

    fn nested(depth: usize) -> String {
        "{ a ".repeat(depth) + &"}".repeat(depth)
    }

    #[test]
    fn depth_is_limited_to_fifteen() {
        assert_eq!(refusal(&nested(15)), None);
        assert_eq!(refusal(&nested(16)).unwrap(), "the request has more than 15 levels of fields");
    }

    #[test]
    fn brackets_that_would_overflow_the_parser_are_refused_even_behind_strings() {
        let too_deep = Some("the request has more than 48 levels of brackets".to_owned());
        assert_eq!(refusal(&format!("{{ a(b: {}) }}", "[".repeat(500_000))), too_deep);
        assert_eq!(
            refusal(
                &r#"{ a(b: "}}}\"}}}", c: """ " }}} """) # }}}
        "#
                .repeat(5_000)
            ),
            too_deep
        );
    }

    #[test]
    fn brackets_in_text_are_only_text() {
        assert_eq!(
            refusal(&format!(r#"{{ a(note: "\\", more: "{}") }}"#, ":( ".repeat(600))),
            None
        );
    }

    #[test]
    fn fragments_that_multiply_or_go_round_are_refused() {
        let doubling: String = (0..30)
            .map(|n| format!("fragment f{n} on Query {{ ...f{0} ...f{0} }}", n + 1))
            .collect();
        let bomb = refusal(&format!("{{ ...f0 }} {doubling}"));
        assert_eq!(bomb.unwrap(), "the request has more than 3000 selections");
        let circle = refusal("{ ...f } fragment f on Query { ...f }");
        assert_eq!(circle.unwrap(), "the request has more than 48 levels of fields and fragments");
    }

    #[test]
    fn introspection_may_go_deep_but_not_in_circles() {
        let wrapped = format!("{{ __schema {{ types {{ fields {{ type {} }} }} }} }}", nested(14));
        assert_eq!(refusal(&wrapped), None);
        let circle =
            "{ __schema { types { fields { type { fields { type { fields { name } } } } } } } }";
        assert_eq!(
            refusal(circle).unwrap(),
            "the request has more than 2 nested lists of introspection"
        );
    }
}
