//! A reply, and the one-line notation in which tests expect it.

use std::fmt;

use redis::Value;

/// Shown as `nil`, `7`, `'bulk'`, `OK`, `ERR why`, `(double) 1.5`, `[a, b]`, `{key: value}` and
/// `(push) [a, b]`, so that comparing the text compares the types too.
#[derive(Clone, PartialEq)]
pub enum Reply {
    Nil,
    Int(i64),
    Bulk(Vec<u8>),
    Status(String),
    Error(String),
    Double(f64),
    Array(Vec<Reply>),
    Map(Vec<(Reply, Reply)>),
    Push(Vec<Reply>),
}

impl Reply {
    pub fn bulk(bytes: impl AsRef<[u8]>) -> Self {
        Self::Bulk(bytes.as_ref().to_vec())
    }

    pub fn is_error(&self) -> bool {
        matches!(self, Self::Error(_))
    }

    #[track_caller]
    pub fn int(&self) -> i64 {
        match self {
            Self::Int(number) => *number,
            other => panic!("expected an integer, got {other}"),
        }
    }

    #[track_caller]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Bulk(bytes) => bytes,
            Self::Status(text) => text.as_bytes(),
            other => panic!("expected a string, got {other}"),
        }
    }

    #[track_caller]
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }

    #[track_caller]
    pub fn items(&self) -> &[Reply] {
        match self {
            Self::Array(items) | Self::Push(items) => items,
            other => panic!("expected an array, got {other}"),
        }
    }

    /// A value of a map, which RESP2 sends as a flat array.
    #[track_caller]
    pub fn field(&self, name: &str) -> &Reply {
        let named = |key: &Reply| key.bytes() == name.as_bytes();
        let value = match self {
            Self::Map(pairs) => pairs.iter().find(|pair| named(&pair.0)).map(|pair| &pair.1),
            flat => flat.items().chunks(2).find(|pair| named(&pair[0])).map(|pair| &pair[1]),
        };
        value.unwrap_or_else(|| panic!("no field {name} in {self}"))
    }

    /// Whether the reply is shown as `pattern`, in which `...` stands for any text.
    pub fn matches(&self, pattern: &str) -> bool {
        let shown = self.to_string();
        let Some((head, rest)) = pattern.split_once("...") else {
            return shown == pattern;
        };
        let (middle, tail) = rest.rsplit_once("...").unwrap_or(("", rest));
        let between = shown.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
        let skip_past = |text, part| Some(str::split_once(text, part)?.1);
        between.is_some_and(|text| middle.split("...").try_fold(text, skip_past).is_some())
    }
}

impl std::ops::Index<usize> for Reply {
    type Output = Reply;

    #[track_caller]
    fn index(&self, index: usize) -> &Reply {
        let item = self.items().get(index);
        item.unwrap_or_else(|| panic!("no item {index} in {self}"))
    }
}

impl<T: Into<Reply>> FromIterator<T> for Reply {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}

impl From<usize> for Reply {
    fn from(number: usize) -> Self {
        Self::Int(number as i64)
    }
}

impl<T: Into<Reply>> From<Option<T>> for Reply {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nil, Into::into)
    }
}

impl From<Value> for Reply {
    fn from(value: Value) -> Self {
        match value {
            Value::Nil => Self::Nil,
            Value::Int(number) => Self::Int(number),
            Value::Double(number) => Self::Double(number),
            Value::BulkString(bytes) => Self::Bulk(bytes),
            Value::VerbatimString { text, .. } => Self::bulk(text),
            Value::Okay => Self::Status("OK".into()),
            Value::SimpleString(text) => Self::Status(text),
            Value::Array(items) | Value::Set(items) => items.into_iter().collect(),
            Value::Map(pairs) => {
                Self::Map(pairs.into_iter().map(|(k, v)| (k.into(), v.into())).collect())
            }
            Value::Push { kind, data } => {
                let kind = Self::bulk(kind.to_string());
                Self::Push([kind].into_iter().chain(data.into_iter().map(Self::from)).collect())
            }
            Value::ServerError(error) => {
                Self::Error(format!("{} {}", error.code(), error.details().unwrap_or_default()))
            }
            other => panic!("no test expects a reply like {other:?}"),
        }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nil => f.write_str("nil"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Bulk(bytes) => write!(f, "'{}'", bytes.escape_ascii()),
            Self::Status(text) | Self::Error(text) => f.write_str(text),
            Self::Double(number) => write!(f, "(double) {number}"),
            Self::Array(items) => write!(f, "{items:?}"),
            Self::Map(pairs) => f.debug_map().entries(pairs.iter().map(|(k, v)| (k, v))).finish(),
            Self::Push(items) => write!(f, "(push) {items:?}"),
        }
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
