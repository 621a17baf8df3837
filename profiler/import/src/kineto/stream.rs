//! Walks a JSON document that is larger than memory, one value at a time.

use std::io::{self, Read};

use serde::Deserialize;

const CHUNK_BYTES: u64 = 256 << 10;
/// The limits on one event or other member of the document, and on the whole.
const MAX_VALUE_BYTES: usize = 16 << 20;
const MAX_BYTES: u64 = 64 << 30;
/// `serde_json`'s limit.
const MAX_NESTING: usize = 128;

/// Why the rest of a document cannot be had.
pub enum Stop {
    Damage(String),
    Failure(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Failure(error)
    }
}

pub struct JsonStream<R> {
    reader: R,
    decoder: encoding_rs::Decoder,
    bytes: Vec<u8>,
    /// As text, which spares the parser checking each string.
    buffer: String,
    position: usize,
    /// How many bytes came before the buffer.
    passed: u64,
    has_ended: bool,
    /// What ended the reader early. The bytes before it are still good.
    error: Option<io::Error>,
}

impl<R: Read> JsonStream<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            decoder: encoding_rs::UTF_8.new_decoder(),
            bytes: Vec::new(),
            buffer: String::new(),
            position: 0,
            passed: 0,
            has_ended: false,
            error: None,
        }
    }

    /// The unread bytes at least double, so that a long value is parsed only a few times.
    pub fn refill(&mut self) -> Result<(), Stop> {
        self.passed += self.position as u64;
        if self.passed > MAX_BYTES {
            return Err(Stop::Damage(format!(
                "it is longer than the limit of {} GiB",
                MAX_BYTES >> 30
            )));
        }
        self.buffer.drain(..self.position);
        self.position = 0;
        let wanted = CHUNK_BYTES.max(self.buffer.len() as u64);
        self.bytes.clear();
        match (&mut self.reader).take(wanted).read_to_end(&mut self.bytes) {
            Ok(count) => self.has_ended = (count as u64) < wanted,
            Err(error) => (self.has_ended, self.error) = (true, Some(error)),
        }
        let room = self.decoder.max_utf8_buffer_length(self.bytes.len());
        self.buffer.reserve(room.unwrap_or_default());
        let _ = (self.decoder).decode_to_string(&self.bytes, &mut self.buffer, self.has_ended);
        Ok(())
    }

    fn damage(&self, what: &str) -> Stop {
        let offset = self.passed + self.position as u64;
        Stop::Damage(format!("at byte {offset} of its JSON, {what}"))
    }

    fn early_end(&self) -> Stop {
        Stop::Damage(match &self.error {
            Some(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.to_string(),
            _ => "the file is cut short".into(),
        })
    }

    /// The next byte that is not white space.
    #[inline]
    fn peek(&mut self) -> Result<Option<u8>, Stop> {
        loop {
            let rest = self.buffer[self.position..].trim_ascii_start();
            self.position = self.buffer.len() - rest.len();
            if !rest.is_empty() || self.has_ended {
                return Ok(rest.bytes().next());
            }
            self.refill()?;
        }
    }

    /// Passes `mark` if it comes next.
    #[inline]
    pub fn accept(&mut self, mark: u8) -> Result<bool, Stop> {
        let is_next = self.peek()?.ok_or_else(|| self.early_end())? == mark;
        self.position += usize::from(is_next);
        Ok(is_next)
    }

    #[inline]
    pub fn expect(&mut self, mark: u8) -> Result<(), Stop> {
        match self.accept(mark)? {
            true => Ok(()),
            false => Err(self.damage(&format!("`{}` is missing", char::from(mark)))),
        }
    }

    /// Calls `item` for each item of the array or object that has just been opened.
    pub fn items(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        while !self.accept(close)? {
            item(self)?;
            if !self.accept(b',')? {
                return self.expect(close);
            }
        }
        Ok(())
    }

    /// Requires that nothing follows. This is also where gzip's checksum is seen.
    pub fn finish(&mut self) -> Result<(), Stop> {
        match self.peek()? {
            Some(_) => Err(self.damage("more follows the end of the trace")),
            None if self.error.is_some() => Err(self.early_end()),
            None => Ok(()),
        }
    }

    pub fn owned<T: for<'de> Deserialize<'de>>(&mut self) -> Result<T, Stop> {
        loop {
            if let Some(value) = self.next()? {
                return Ok(value);
            }
            self.refill()?;
        }
    }

    /// The next value, which may borrow from the buffer, or `None` if that needs a [`Self::refill`].
    #[inline]
    pub fn next<'de, T: Deserialize<'de>>(&'de mut self) -> Result<Option<T>, Stop> {
        let rest = &self.buffer[self.position..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter();
        let parsed = values.next();
        let length = match parsed {
            Some(Ok(_)) => values.byte_offset(),
            _ => rest.len(),
        };
        // A value that fails, or a number that ends with the buffer, may be whole in a longer one.
        if length == rest.len() && !self.has_ended && length <= MAX_VALUE_BYTES {
            return Ok(None);
        }
        let too_long = || {
            let limit = MAX_VALUE_BYTES >> 20;
            self.damage(&format!("a value is longer than the limit of {limit} MiB"))
        };
        match parsed {
            Some(Err(error)) if !is_at_end(&error, rest) => {
                let message = error.to_string();
                let cause = message.split(" at line ").next().unwrap_or_default();
                Err(self.damage(&format!("a value cannot be read: {cause}")))
            }
            _ if length > MAX_VALUE_BYTES => Err(too_long()),
            Some(Ok(_)) if nests_too_deeply(&rest[..length]) => Err(self.damage(&format!(
                "a value nests deeper than the limit of {MAX_NESTING}"
            ))),
            Some(Ok(value)) => {
                self.position += length;
                Ok(Some(value))
            }
            Some(Err(_)) | None => Err(self.early_end()),
        }
    }
}

/// A number that is cut, such as `1.`, counts as a fault of syntax.
fn is_at_end(error: &serde_json::Error, text: &str) -> bool {
    let mut lines = text.split('\n').skip(error.line().saturating_sub(1));
    let ends_line = lines.next().is_none_or(|line| error.column() >= line.len());
    error.is_eof() || error.is_syntax() && ends_line && lines.next().is_none()
}

/// `serde_json` applies its limit only to what it builds, and not to what it skips.
#[inline]
fn nests_too_deeply(value: &str) -> bool {
    let brackets = |chunk: &[u8]| {
        let each = chunk.iter().map(|&it| u8::from(it == b'[' || it == b'{'));
        usize::from(each.fold(0, u8::wrapping_add))
    };
    value.len() >= 2 * MAX_NESTING
        && value.as_bytes().chunks(128).map(brackets).sum::<usize>() >= MAX_NESTING
        && serde_json::from_str::<serde_json::Value>(value)
            .is_err_and(|error| error.to_string().starts_with("recursion limit"))
}
