//! Scores against an arbitrary-precision library.

use bigdecimal::{BigDecimal, RoundingMode};
use proptest::prelude::*;
use rankboard::engine::value::{Decimal, Order, Score, Time};

fn shown(text: &str) -> Option<String> {
    Decimal::parse(text.as_bytes())
        .ok()
        .map(|decimal| String::from_utf8_lossy(&decimal.text()).into())
}

fn exact(text: &str) -> BigDecimal {
    text.parse::<BigDecimal>().unwrap().with_scale_round(9, RoundingMode::HalfEven)
}

fn in_range(number: BigDecimal) -> Option<String> {
    let range = BigDecimal::from(i64::MIN)..=BigDecimal::from(i64::MAX);
    range.contains(&number).then(|| number.normalized().to_plain_string())
}

/// Rich in the digits that decide a rounding, and in values at the ends of the range.
fn number() -> impl Strategy<Value = String> {
    prop_oneof![
        "[-+]?[0-9]{1,20}(\\.[0-9]{1,14})?([eE][-+]?[0-2]?[0-9])?",
        "-?[019]{1,3}\\.[0159]{9}[456]0{0,30}1?",
        "-?922337203685477580[6-9](\\.[09]{1,9}[456]?)?",
    ]
}

proptest! {
    #![proptest_config(crate::seeded(5000))]

    #[test]
    fn numbers_parse_and_print_exactly(text in number()) {
        prop_assert_eq!(shown(&text), in_range(exact(&text)));
    }

    #[test]
    fn a_term_of_a_sum_is_replaced_exactly_or_refused(
        terms in [number(), number(), number()],
        order in "asc#desc|desc#asc",
        has_old: bool,
    ) {
        let order = Order::parse(order.as_bytes()).unwrap();
        let encode = |text: &String| {
            Some(order.encode(&Score::parse(format!("{text}#{text}").as_bytes()).ok()?, Time(7)))
        };
        if let [Some(held), Some(old), Some(new)] = terms.each_ref().map(encode) {
            let terms = [(1, &held[..]), (1, &new[..]), (-i64::from(has_old), &old[..])];
            let (expected, mut sum) = (order.sum(terms.into_iter(), Time(7)), held.clone());
            if order.replace_term(&mut sum, has_old.then_some(&old), &new) {
                prop_assert_eq!(sum, expected);
            } else {
                let is_near_an_end = |words: &[u64]| words[0] <= 1 || words[0] >= u64::MAX - 1;
                prop_assert!(is_near_an_end(&held) || is_near_an_end(&expected));
            }
        }
    }

    #[test]
    fn sums_are_exact_or_refused(a in number(), b in number(), order in "asc|desc") {
        if let (Ok(x), Ok(y)) = (Score::parse(a.as_bytes()), Score::parse(b.as_bytes())) {
            let order = Order::parse(order.as_bytes()).unwrap();
            let mut words = order.encode(&x, Time(7));
            let sum = order.add(&mut words, &y).ok();
            let sum = sum.map(|_| String::from_utf8_lossy(&order.text(&words)).into_owned());
            prop_assert_eq!(sum, in_range(exact(&a) + exact(&b)));
        }
    }

    #[test]
    fn keys_sort_as_scores_do_and_give_them_back(a in number(), b in number(), ascending: bool) {
        let order = Order::parse(if ascending { b"desc#asc" } else { b"asc#desc" }).unwrap();
        let parse = |text| Score::parse(format!("1#{text}").as_bytes());
        if let (Ok(x), Ok(y)) = (parse(&a), parse(&b)) {
            let [first, second] = [&x, &y].map(|score| order.encode(score, Time(5)));
            let by_value = exact(&a).cmp(&exact(&b));
            prop_assert_eq!(first.cmp(&second), if ascending { by_value } else { by_value.reverse() });
            prop_assert!(order.admits(&first));
            prop_assert_eq!(Score::parse(&order.text(&first)).unwrap(), x);
        }
    }
}

#[test]
fn numbers_as_clients_print_them() {
    let cases = [
        ("+7", "7"),
        ("-2.50", "-2.5"),
        (".5", "0.5"),
        ("5.", "5"),
        ("1.0E7", "10000000"),
        ("-0", "0"),
        ("-0.0", "0"),
        ("0.30000000000000004", "0.3"),
        ("1e-999999999999999999999", "0"),
        ("0e999999999999999999999", "0"),
        ("0.0000000005", "0"),
        ("0.0000000015", "0.000000002"),
    ];
    for (typed, meant) in cases {
        assert_eq!(shown(typed).as_deref(), Some(meant), "{typed}");
    }
    for typed in
        ["", "-", ".", "e5", "1e", "1e+", "1.2.3", "1e2e3", "--1", " 1", "1_000", "0x10", "1e99"]
    {
        assert_eq!(shown(typed), None, "{typed}");
    }
}
