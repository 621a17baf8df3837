//! The file header.

use std::fs::File;
use std::io;

use crate::index;
use crate::layout::{self, FILE_MAGIC, FILE_WORDS, VERSION, file_word};
use crate::loss::CAUSES;

type FileWords = [u64; FILE_WORDS];
type FileBytes = [u8; size_of::<FileWords>()];

/// How the end of a recording is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// The recorder ended it.
    #[default]
    Clean = 0,
    /// The process was seen to die, or to call `exec` or `_exit`.
    Died = 1,
    /// The process was last known to be alive then.
    LastSeen = 2,
    /// This is a copy that was made then, and the process went on.
    Ongoing = 3,
}

/// The capture window that opened last. A whole run is window 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LatestWindow {
    /// 0 if there has been none, or the file is from a release that did not say.
    pub number: u64,
    pub start: u64,
    /// 0 while it is open.
    pub end: u64,
}

/// What the file header says about the recording as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The size of the flight recorder's ring, in which old events give way to new ones; else 0.
    pub ring_bytes: u64,
    /// When recording ended, or 0 if nobody has said.
    pub end: u64,
    pub ending: Ending,
    /// Events that were not recorded, for any cause. [`Self::losses`] tells the causes apart.
    pub lost_events: u64,
    /// The `errno` of the latest event that could not be stored.
    pub loss_errno: u64,
    /// By [`LossCause::index`](crate::LossCause::index).
    pub lost_by_cause: [u64; CAUSES],
    /// The file was at least this long.
    pub length: u64,
    /// The file had at least this many sealed chunks.
    pub sealed_chunks: u64,
    pub latest_window: LatestWindow,
    /// The ring has overwritten no event that ended after this time.
    pub overwritten_until: u64,
}

impl Summary {
    /// The header of a file that is still being written.
    pub fn to_bytes(self) -> FileBytes {
        layout::spell(self.to_words())
    }

    /// The header of a file that will not change again.
    pub(crate) fn to_sealed_bytes(self, padding_checksum: u64) -> FileBytes {
        let mut words = self.to_words();
        words[file_word::PADDING_CHECKSUM] = padding_checksum;
        words[file_word::HEADER_CHECKSUM] = header_checksum(words);
        layout::spell(words)
    }

    /// With this end, unless it has one.
    pub(crate) fn or_ended(self, ending: Ending, end: u64) -> Self {
        match self.end {
            0 if end != 0 => Self {
                end,
                ending,
                ..self
            },
            _ => self,
        }
    }

    fn to_words(self) -> FileWords {
        use file_word::*;
        let mut words = [0; FILE_WORDS];
        words[MAGIC] = FILE_MAGIC;
        words[file_word::VERSION] = layout::VERSION;
        words[RING_BYTES] = self.ring_bytes;
        words[END] = self.end;
        words[LOST_EVENTS] = self.lost_events;
        words[LOSS_ERRNO] = self.loss_errno;
        words[LENGTH] = self.length;
        words[SEALED_CHUNKS] = self.sealed_chunks;
        words[ENDING] = self.ending as u64;
        words[WINDOW_NUMBER] = self.latest_window.number;
        words[WINDOW_START] = self.latest_window.start;
        words[WINDOW_END] = self.latest_window.end;
        words[OVERWRITTEN_UNTIL] = self.overwritten_until;
        words[LOST_BY_CAUSE..].copy_from_slice(&self.lost_by_cause);
        words
    }

    fn from_words(words: &FileWords) -> Self {
        use file_word::*;
        Self {
            ring_bytes: words[RING_BYTES],
            end: words[END],
            ending: match words[ENDING] {
                0 => Ending::Clean,
                1 => Ending::Died,
                3 => Ending::Ongoing,
                _ => Ending::LastSeen,
            },
            lost_events: words[LOST_EVENTS],
            loss_errno: words[LOSS_ERRNO],
            lost_by_cause: words.last_chunk().copied().unwrap_or_default(),
            length: words[LENGTH],
            sealed_chunks: words[SEALED_CHUNKS],
            latest_window: LatestWindow {
                number: words[WINDOW_NUMBER],
                start: words[WINDOW_START],
                end: words[WINDOW_END],
            },
            overwritten_until: words[OVERWRITTEN_UNTIL],
        }
    }
}

fn header_checksum(mut words: FileWords) -> u64 {
    words[file_word::HEADER_CHECKSUM] = 0;
    layout::checksum(0, words.map(u64::to_le_bytes).as_flattened())
}

#[derive(Clone, Copy)]
pub(crate) struct FileHeader {
    pub version: u64,
    pub summary: Summary,
    /// `None` until the file is sealed.
    pub padding_checksum: Option<u64>,
}

impl FileHeader {
    /// `None` if `file` has no header, or a damaged one.
    pub fn read(file: &File) -> io::Result<Option<Self>> {
        let mut words: FileWords = index::read_words(file, 0)?;
        let (version, checksum) = (words[file_word::VERSION], words[file_word::HEADER_CHECKSUM]);
        let is_sound = if version > VERSION {
            // A later version may have other rules, but damage must not pass for one.
            words[file_word::VERSION] = VERSION;
            checksum != header_checksum(words)
        } else {
            checksum == 0 || checksum == header_checksum(words)
        };
        let header = Self {
            version,
            summary: Summary::from_words(&words),
            padding_checksum: (checksum != 0).then_some(words[file_word::PADDING_CHECKSUM]),
        };
        Ok((is_sound && words[file_word::MAGIC] == FILE_MAGIC).then_some(header))
    }
}
