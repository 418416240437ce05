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
    assert_eq!(refusal(&format!(r#"{{ a(note: "\\", more: "{}") }}"#, ":( ".repeat(600))), None);
}

#[test]
fn fragments_that_multiply_or_go_round_are_refused() {
    let doubling: String =
        (0..30).map(|n| format!("fragment f{n} on Query {{ ...f{0} ...f{0} }}", n + 1)).collect();
    let bomb = refusal(&format!("{{ ...f0 }} {doubling}"));
    assert_eq!(bomb.unwrap(), "the request has more than 3000 selections");
    let circle = refusal("{ ...f } fragment f on Query { ...f }");
    assert_eq!(circle.unwrap(), "the request has more than 48 levels of fields and fragments");
}

#[test]
fn a_value_counts_once_for_each_of_its_uses() {
    let check = |query: String, text: &str| {
        let variables = Variables::from_json(serde_json::json!({ "a": text }));
        parse(&query).and_then(|document| document.check_arguments(&variables)).is_ok()
    };
    let (big, uses) = ("x".repeat(500_000), |count| "$a ".repeat(count));
    assert!(check(format!("query($a: ID) {{ b(c: [{}]) }}", uses(4)), &big));
    assert!(!check(format!("query($a: ID) {{ b(c: [{}]) }}", uses(5)), &big));
    assert!(!check(format!("query($a: ID) {{ b @skip(if: [{}]) }}", uses(5)), &big));
    assert!(!check(format!("query($a: ID = {big:?}) {{ b(c: [{}]) }}", uses(5)), ""));
    assert!(!check(
        format!("{{ {} }} fragment f on Query {{ b(c: {big:?}) }}", "...f ".repeat(5)),
        ""
    ));
}

#[test]
fn a_subscription_is_to_one_field() {
    assert_eq!(refusal("subscription { a { ...f } } fragment f on A { b }"), None);
    assert!(refusal("subscription { a b: a }").is_some());
    assert!(refusal("subscription { ...f } fragment f on Subscription { a }").is_some());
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
