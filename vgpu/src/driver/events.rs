//! The driver's events, on which the runtime's threads sleep.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use libc::EINVAL;

use super::arguments::WaitEntry;
use crate::{Errno, lock};

const SIGNAL: u32 = 0;
const MEMORY: u32 = 8;
/// The size of the runtime's page of mailboxes.
const LIMIT: u32 = 4096;

struct Event {
    kind: u32,
    auto_reset: bool,
    signalled: bool,
    /// Starts at 1 and grows with each raise.
    age: u64,
    fault: [u64; 4],
    sleepers: Vec<Arc<Condvar>>,
}

impl Event {
    fn raise(&mut self) {
        self.signalled = !self.auto_reset || self.sleepers.is_empty();
        self.age += 1;
        self.wake();
    }

    fn wake(&self) {
        self.sleepers
            .iter()
            .for_each(|sleeper| sleeper.notify_one());
    }

    /// The age beyond which the event has fired for a waiter that arrives now, having last seen
    /// `seen`: 0 if it has fired already.
    fn begin_wait(&mut self, seen: u64) -> u64 {
        let missed = self.kind == SIGNAL && seen != 0 && seen != self.age;
        let fired = self.signalled || missed;
        self.signalled &= !self.auto_reset;
        if fired { 0 } else { self.age }
    }
}

#[derive(Default)]
struct EventTable {
    /// By their ids, less 1. One wait may name hundreds, so finding one must be cheap.
    events: Vec<Option<Event>>,
    unused_ids: Vec<u32>,
}

impl EventTable {
    fn place(&mut self, id: u32) -> Result<&mut Option<Event>, Errno> {
        self.events
            .get_mut(id.wrapping_sub(1) as usize)
            .ok_or(EINVAL)
    }

    fn get(&mut self, id: u32) -> Result<&mut Event, Errno> {
        self.place(id)?.as_mut().ok_or(EINVAL)
    }
}

#[derive(Default)]
pub struct Events(Mutex<EventTable>);

impl Events {
    pub fn create(&self, kind: u32, auto_reset: bool) -> Result<u32, Errno> {
        let mut table = lock(&self.0);
        let id = table
            .unused_ids
            .pop()
            .unwrap_or(table.events.len() as u32 + 1);
        if id >= LIMIT {
            return Err(libc::ENOSPC);
        }
        let sleepers = Vec::new();
        let event = Event {
            kind,
            auto_reset,
            signalled: false,
            age: 1,
            fault: [0; 4],
            sleepers,
        };
        match table.place(id) {
            Ok(place) => *place = Some(event),
            Err(_) => table.events.push(Some(event)),
        }
        Ok(id)
    }

    pub fn destroy(&self, id: u32) -> Result<(), Errno> {
        let mut table = lock(&self.0);
        table.place(id)?.take().ok_or(EINVAL)?.wake();
        table.unused_ids.push(id);
        Ok(())
    }

    pub fn raise(&self, id: u32) -> Result<(), Errno> {
        lock(&self.0).get(id).map(Event::raise)
    }

    pub fn reset(&self, id: u32) -> Result<(), Errno> {
        lock(&self.0).get(id)?.signalled = false;
        Ok(())
    }

    /// Tells the runtime that a GPU touched a page that isn't present.
    pub fn raise_memory_fault(&self, gpu_id: u32, address: u64) {
        const NOT_PRESENT: u64 = 1;
        for event in lock(&self.0)
            .events
            .iter_mut()
            .flatten()
            .filter(|event| event.kind == MEMORY)
        {
            event.fault = [NOT_PRESENT, 0, address, gpu_id.into()];
            event.raise();
        }
    }

    /// Waits for one or all of the events. Returns false if the time ran out.
    pub(super) fn wait(
        &self,
        entries: &mut [WaitEntry],
        for_all: bool,
        timeout_ms: u32,
        on_sleep: impl FnOnce(),
    ) -> Result<bool, Errno> {
        let mut table = lock(&self.0);
        let begin = |entry: &WaitEntry| {
            let event = table.get(entry.id)?;
            Ok((entry.id, event.begin_wait(entry.data[0])))
        };
        let ages: Vec<(u32, u64)> = entries.iter().map(begin).collect::<Result<_, Errno>>()?;
        let over = |table: &mut EventTable| {
            let mut fired = ages
                .iter()
                .map(|&(id, age)| table.get(id).ok().is_none_or(|event| event.age > age));
            if for_all {
                fired.all(|fired| fired)
            } else {
                fired.any(|fired| fired)
            }
        };

        if !over(&mut table) && timeout_ms != 0 {
            on_sleep();
            let sleeper = Arc::new(Condvar::new());
            for &(id, _) in &ages {
                if let Ok(event) = table.get(id) {
                    event.sleepers.push(sleeper.clone());
                }
            }
            // The largest timeout means none, and 49 days are as good.
            let timeout = Duration::from_millis(timeout_ms.into());
            let woken = sleeper.wait_timeout_while(table, timeout, |table| !over(table));
            table = woken.unwrap_or_else(PoisonError::into_inner).0;
            for &(id, _) in &ages {
                if let Ok(event) = table.get(id) {
                    event.sleepers.retain(|it| !Arc::ptr_eq(it, &sleeper));
                }
            }
        }
        if !over(&mut table) {
            return Ok(false);
        }
        for (entry, (id, age)) in entries.iter_mut().zip(&ages) {
            let event = table.get(*id).or(Err(libc::EIO))?;
            match event.kind {
                _ if event.age <= *age => {}
                SIGNAL if entry.data[0] != 0 => entry.data[0] = event.age,
                MEMORY => entry.data = event.fault,
                _ => {}
            }
        }
        Ok(true)
    }
}
