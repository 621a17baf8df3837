//! What the tool printed.

use std::collections::BTreeMap;

use rocscope_abi_tests::Run;

pub struct Trace(String);

#[derive(Clone, Copy, Debug)]
pub struct Line<'a>(&'a str);

impl<'a> Line<'a> {
    fn word(self, index: usize) -> &'a str {
        self.0.split('\t').nth(index).unwrap()
    }

    #[track_caller]
    pub fn get(self, key: &str) -> &'a str {
        let value = self
            .0
            .split('\t')
            .find_map(|field| field.strip_prefix(key)?.strip_prefix('='));
        value.unwrap_or_else(|| panic!("no {key} in {self:?}"))
    }

    fn identity(self) -> [&'a str; 4] {
        [
            self.word(1),
            self.get("thread"),
            self.get("id"),
            self.get("ancestor"),
        ]
    }
}

impl Trace {
    #[track_caller]
    pub fn of(run: Run) -> Self {
        let output = run.succeed();
        output.assert_no_warning();
        Self(output.stdout)
    }

    fn all(&self) -> impl Iterator<Item = Line<'_>> {
        self.0.lines().map(Line)
    }

    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.all().map(|line| line.word(0))
    }

    pub fn lines(&self, kind: &str, operation: &str) -> impl Iterator<Item = Line<'_>> {
        self.all()
            .filter(move |line| [line.word(0), line.word(1)] == [kind, operation])
    }

    /// Regions nest on each thread and all end, and each event has one record with its own id.
    pub fn assert_sound(&self) {
        let mut open = BTreeMap::<_, Vec<_>>::new();
        let (mut events, mut records) = (Vec::new(), Vec::new());
        for line in self.all() {
            match line.word(0) {
                "enter" => open
                    .entry(line.get("thread"))
                    .or_default()
                    .push(line.identity()),
                "exit" => {
                    assert_eq!(
                        open.get_mut(line.get("thread")).and_then(Vec::pop),
                        Some(line.identity())
                    );
                    events.push(line.identity());
                }
                "instant" => events.push(line.identity()),
                "record" => records.push(line.identity()),
                kind => assert_ne!(kind, "dropped"),
            }
        }
        assert!(open.values().all(Vec::is_empty), "{open:?}");
        for list in [&mut events, &mut records] {
            list.sort_by_key(|[_, _, id, _]| *id);
        }
        assert_eq!(events, records);
        assert!(events.windows(2).all(|pair| pair[0][2] != pair[1][2]));
    }
}
