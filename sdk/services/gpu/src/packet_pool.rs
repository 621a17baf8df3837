//! Places for the [`Packet`]s of work in flight.
//!
//! A packet is too large to be moved from list to list, and is usually made on one thread and dropped
//! on another, which is slow with `malloc`. So threads pass the places round, many at a time.

use crate::dispatch::Packet;
use rocscope_sync::{Lock, PerThread, ThreadSlot, locking_is_safe, memory};
use std::cell::RefCell;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::{Deref, DerefMut};
use std::ptr;

/// How many places a thread takes or gives back at once. It keeps at most twice as many.
const BUNDLE: usize = 32;

type Place = Box<MaybeUninit<Packet>>;

static SHARED: Lock<Vec<Place>> = Lock::new(Vec::new());

#[derive(Default)]
struct OwnPlaces(RefCell<Vec<Place>>);

impl PerThread for OwnPlaces {
    rocscope_sync::per_thread!(OwnPlaces);

    fn new(_: ThreadSlot) -> Self {
        Self::default()
    }
}

pub struct PooledPacket(ManuallyDrop<Box<Packet>>);

impl PooledPacket {
    /// The packet is made once its place is known, and so is never copied.
    #[inline(always)]
    pub fn new(make: impl FnOnce() -> Packet) -> Self {
        let place = take().unwrap_or_else(Box::new_uninit);
        Self(ManuallyDrop::new(Box::write(place, make())))
    }

    /// For a thread other than its maker, which will soon use it.
    #[inline]
    pub fn prefetch(&self) {
        memory::prefetch_for_writing(ptr::from_ref::<Packet>(self));
    }
}

impl Deref for PooledPacket {
    type Target = Packet;

    #[inline(always)]
    fn deref(&self) -> &Packet {
        &self.0
    }
}

impl DerefMut for PooledPacket {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Packet {
        &mut self.0
    }
}

impl Drop for PooledPacket {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the box is taken once, and its memory suits an uninitialised packet.
        let place = unsafe {
            let packet = Box::into_raw(ManuallyDrop::take(&mut self.0));
            packet.drop_in_place();
            Box::from_raw(packet.cast())
        };
        give_back(place);
    }
}

#[inline(always)]
fn take() -> Option<Place> {
    let mut own = OwnPlaces::current()?.0.try_borrow_mut().ok()?;
    if own.is_empty() {
        move_bundle(&mut SHARED.lock(), &mut own);
    }
    let place = own.pop();
    // Another core has had its lines.
    own.last()
        .inspect(|next| memory::prefetch_for_writing(next.as_ptr()));
    place
}

#[inline(always)]
fn give_back(place: Place) -> Option<()> {
    let mut own = OwnPlaces::current()?.0.try_borrow_mut().ok()?;
    if own.len() >= 2 * BUNDLE && locking_is_safe() {
        move_bundle(&mut own, &mut SHARED.lock());
    }
    own.push(place);
    Some(())
}

#[cold]
fn move_bundle(from: &mut Vec<Place>, to: &mut Vec<Place>) {
    to.extend(from.drain(from.len().saturating_sub(BUNDLE)..));
}

pub fn forked() {
    OwnPlaces::pool().forget_other_threads();
}
