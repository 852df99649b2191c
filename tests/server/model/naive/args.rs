//! Reading a command's arguments.

use std::collections::BTreeMap;

use super::Refusal::Invalid;
use super::{Bytes, Result, numbers, require, unspecified_if};

const LONGEST_NAME: usize = 4096;

#[derive(Clone, Copy)]
pub struct Args<'a>(&'a [Bytes]);

impl<'a> Args<'a> {
    pub fn new(words: &'a [Bytes]) -> Self {
        Self(words)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [Bytes]> {
        self.0.split_off(..count).ok_or(Invalid("too few arguments"))
    }

    pub fn next(&mut self) -> Result<&'a [u8]> {
        Ok(&self.take(1)?[0])
    }

    pub fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.next()?).or(Err(Invalid("not text")))
    }

    /// A member to be stored.
    pub fn member(&mut self) -> Result<&'a [u8]> {
        let member = self.next()?;
        require(member.len() <= LONGEST_NAME, "too long")?;
        Ok(member)
    }

    /// A member to be looked up, which if too long may count as unknown or as an error.
    pub fn sought(&mut self) -> Result<&'a [u8]> {
        let member = self.next()?;
        unspecified_if(member.len() > LONGEST_NAME)?;
        Ok(member)
    }

    /// An entry's data, which is none if it is empty.
    pub fn data(&mut self) -> Result<Option<Bytes>> {
        Ok(Some(self.member()?.to_vec()).filter(|data| !data.is_empty()))
    }

    /// An id or a source.
    pub fn name(&mut self) -> Result<&'a [u8]> {
        let name = self.member()?;
        unspecified_if(name.is_empty())?;
        Ok(name)
    }

    pub fn integer(&mut self) -> Result<i64> {
        let text = self.text()?;
        let number: i64 = text.parse().or(Err(Invalid("not an integer")))?;
        unspecified_if(number.to_string() != text)?;
        Ok(number)
    }

    pub fn count(&mut self) -> Result<usize> {
        self.integer()?.try_into().or(Err(Invalid("negative")))
    }

    /// `n item ...`
    pub fn list(&mut self) -> Result<&'a [Bytes]> {
        let count = self.count()?;
        self.take(count)
    }

    pub fn time(&mut self) -> Result<i64> {
        numbers::parse_time(self.text()?)
    }

    /// Takes options for as long as they come. `grammar` lists their keywords, each followed by a `=`
    /// for each value that it has, or by `*` if it has a list.
    pub fn options(&mut self, grammar: &str) -> Result<Options<'a>> {
        let mut options = BTreeMap::new();
        while let Some(word) = self.0.first() {
            let keyword = String::from_utf8_lossy(word).to_ascii_uppercase();
            let mut forms = grammar.split_whitespace();
            let Some(form) = forms.find(|form| form.trim_end_matches(['=', '*']) == keyword) else {
                break;
            };
            self.next()?;
            let values = match &form[keyword.len()..] {
                "*" => self.list()?,
                signs => self.take(signs.len())?,
            };
            unspecified_if(options.insert(keyword, values).is_some())?;
        }
        Ok(Options(options))
    }
}

#[derive(Default)]
pub struct Options<'a>(BTreeMap<String, &'a [Bytes]>);

impl<'a> Options<'a> {
    pub fn has(&self, keyword: &str) -> bool {
        self.0.contains_key(keyword)
    }

    pub fn exclusive(&self, one: &str, other: &str) -> Result<()> {
        require(!(self.has(one) && self.has(other)), "two options that exclude each other")
    }

    pub fn list(&self, keyword: &str) -> Option<&'a [Bytes]> {
        self.0.get(keyword).copied()
    }

    pub fn get<T>(&self, keyword: &str, read: fn(&mut Args<'a>) -> Result<T>) -> Result<Option<T>> {
        self.list(keyword).map(|values| read(&mut Args(values))).transpose()
    }
}
