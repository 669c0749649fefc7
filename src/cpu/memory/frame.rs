//! One page of guest memory, wherever its bytes are at the moment.
//! Invariant: `resident` is null or points at a slot of a live window, which parks the frame before it reuses the slot.

use super::PAGE;
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr;
use std::rc::Rc;

/// Counts the frames that a group of address spaces keeps alive.
#[derive(Clone, Default)]
pub struct Account(Rc<Cell<u64>>);

impl Account {
    pub fn bytes(&self) -> u64 {
        self.0.get() * PAGE
    }
}

/// A page of bytes, or of their shadows.
struct Plane {
    resident: Cell<*mut u8>,
    /// The bytes while they are outside the window. `None` stands for all being `blank`.
    parked: RefCell<Option<Box<[u8]>>>,
    blank: u8,
}

impl Plane {
    fn new(blank: u8) -> Plane {
        Plane { resident: Cell::new(ptr::null_mut()), parked: RefCell::new(None), blank }
    }

    fn with_bytes<T>(&self, action: impl FnOnce(&mut [u8]) -> T) -> T {
        let mut parked = self.parked.borrow_mut();
        if self.resident.get().is_null() {
            return action(parked.get_or_insert_with(|| vec![self.blank; PAGE as usize].into()));
        }
        // SAFETY: the module's invariant makes the slot valid, and the borrow above makes this view the only one.
        action(unsafe { std::slice::from_raw_parts_mut(self.resident.get(), PAGE as usize) })
    }

    fn contents(&self) -> Option<Box<[u8]>> {
        Some(self.with_bytes(|bytes| Box::from(&*bytes)))
    }

    fn duplicate(&self) -> Plane {
        Plane { parked: self.contents().into(), ..Plane::new(0) }
    }

    fn park(&self) {
        self.parked.replace(self.contents());
        self.resident.set(ptr::null_mut());
    }

    /// Does nothing if it is in the window already.
    unsafe fn move_to(&self, slot: *mut u8) {
        if !self.resident.get().is_null() {
            return;
        }
        match self.parked.take() {
            Some(bytes) => unsafe { slot.copy_from_nonoverlapping(bytes.as_ptr(), PAGE as usize) },
            None => unsafe { slot.write_bytes(self.blank, PAGE as usize) },
        }
        self.resident.set(slot);
    }
}

pub struct Frame {
    bytes: Plane,
    /// Made when a checked process first uses the frame.
    shadows: OnceCell<Box<Plane>>,
    account: Account,
}

impl Frame {
    fn of(account: &Account, bytes: Plane, shadows: OnceCell<Box<Plane>>) -> Rc<Frame> {
        account.0.set(account.0.get() + 1);
        Rc::new(Frame { bytes, shadows, account: account.clone() })
    }

    /// A frame that starts with `contents` and continues with zeros.
    pub fn new(account: &Account, contents: &[u8]) -> Rc<Frame> {
        let frame = Frame::of(account, Plane::new(0), OnceCell::new());
        if !contents.is_empty() {
            frame.with_bytes(|bytes| bytes[..contents.len()].copy_from_slice(contents));
        }
        frame
    }

    pub(super) fn duplicate(&self, account: &Account) -> Rc<Frame> {
        let shadows = self.shadows.get().map_or_else(OnceCell::new, |plane| Box::new(plane.duplicate()).into());
        Frame::of(account, self.bytes.duplicate(), shadows)
    }

    pub fn with_bytes<T>(&self, action: impl FnOnce(&mut [u8]) -> T) -> T {
        self.bytes.with_bytes(action)
    }

    pub(super) fn add_shadow(&self, blank: u8) {
        self.shadows.get_or_init(|| Box::new(Plane::new(blank)));
    }

    pub(super) fn location(&self) -> *mut u8 {
        self.bytes.resident.get()
    }

    pub(super) fn park(&self) {
        self.bytes.park();
        self.shadows.get().into_iter().for_each(|plane| plane.park());
    }

    /// Brings in whatever is parked. The shadows go `shadow_distance` further on, unless that is 0.
    ///
    /// # Safety
    /// Both places are pages that nothing else uses, and stay valid until the frame is parked or dropped.
    pub(super) unsafe fn move_to(&self, slot: *mut u8, shadow_distance: usize) {
        unsafe { self.bytes.move_to(slot) };
        if let Some(plane) = self.shadows.get().filter(|_| shadow_distance != 0) {
            unsafe { plane.move_to(slot.add(shadow_distance)) };
        }
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        self.account.0.set(self.account.0.get() - 1);
    }
}
