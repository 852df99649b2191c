//! The reply to `LB.INFO`.

use std::collections::HashMap;

use redis::{FromRedisValue, ParsingError, Value};

/// The kinds of period, longest first: the name of each in `PERIOD`, and that of its setting.
pub const KINDS: [(&str, &str); 6] = [
    ("season", "seasons"),
    ("yearly", "yearly"),
    ("monthly", "monthly"),
    ("weekly", "weekly"),
    ("daily", "daily"),
    ("hourly", "hourly"),
];

/// What `LB.INFO` gives for a setting that `LB.CREATE` was not given, if that is not nil or 0.
const DEFAULTS: [(&str, &str); 5] = [
    ("order", "desc"),
    ("tz", "UTC"),
    ("daystart", "00:00"),
    ("weekstart", "monday"),
    ("idwindow", "3600000"),
];

/// One key's settings and size. For a bucket, the counts are its own.
#[derive(Clone)]
pub struct Info(HashMap<String, Value>);

impl FromRedisValue for Info {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        HashMap::from_redis_value(value).map(Self)
    }
}

impl Info {
    /// `None` if the field is nil.
    pub fn get<T: FromRedisValue>(&self, field: &str) -> Option<T> {
        Option::from_redis_value_ref(self.0.get(field)?).ok()?
    }

    pub fn number(&self, field: &str) -> u64 {
        self.get(field).unwrap_or(0)
    }

    pub fn text(&self, field: &str) -> String {
        self.get(field).unwrap_or_default()
    }

    pub fn exists(&self) -> bool {
        self.number("exists") == 1
    }

    /// The number of buckets in the key's set, if it is in one.
    pub fn buckets(&self) -> Option<usize> {
        self.get("buckets")
    }

    /// For each column of a score, whether the lowest comes first.
    pub fn ascending(&self) -> Vec<bool> {
        self.text("order").split('#').map(|direction| direction == "asc").collect()
    }

    /// The names that `PERIOD` takes for the current periods and the windows. The first is the default.
    pub fn period_names(&self) -> Vec<String> {
        let total = (self.number("nototal") == 0).then_some("total");
        let kinds = KINDS.iter().filter(|(_, setting)| self.number(setting) > 0);
        let names = total.into_iter().chain(kinds.map(|(name, _)| *name)).map(String::from);
        let windows = self.text("rolling");
        names.chain(windows.split_terminator(',').map(|window| format!("last:{window}"))).collect()
    }

    /// The settings that differ from a plain board's, as `LB.CREATE` takes them.
    pub fn settings(&self) -> Vec<String> {
        let kinds = KINDS.iter().rev().map(|(_, setting)| *setting);
        let others = ["nototal", "tz", "daystart", "weekstart", "grace", "cap", "idwindow"];
        let features = ["rolling", "movement", "watchtop", "dropzero", "dense"];
        let setting = |name: &str| {
            let value: String = self.get(name)?;
            let is_default = DEFAULTS.contains(&(name, value.as_str()))
                || value == "0" && !matches!(name, "grace" | "idwindow");
            (!is_default).then(|| match name {
                "nototal" | "dropzero" | "dense" => name.to_uppercase(),
                _ => format!("{} {value}", name.to_uppercase()),
            })
        };
        let names = ["buckets", "order"].into_iter().chain(kinds).chain(others).chain(features);
        names.filter_map(setting).collect()
    }
}
