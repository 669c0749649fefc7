//! One page of guest memory, wherever its bytes are at the moment.
//! Invariant: `resident` is null or points at a slot of a live window, which parks the frame before it reuses the slot.

use super::PAGE;
use std::cell::{Cell, RefCell};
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

pub struct Frame {
    resident: Cell<*mut u8>,
    /// The bytes while the frame is outside the window. `None` stands for zeros.
    parked: RefCell<Option<Box<[u8]>>>,
    account: Account,
}

impl Frame {
    /// A frame that starts with `contents` and continues with zeros.
    pub fn new(account: &Account, contents: &[u8]) -> Rc<Frame> {
        account.0.set(account.0.get() + 1);
        let frame =
            Frame { resident: Cell::new(ptr::null_mut()), parked: RefCell::new(None), account: account.clone() };
        if !contents.is_empty() {
            frame.with_bytes(|bytes| bytes[..contents.len()].copy_from_slice(contents));
        }
        Rc::new(frame)
    }

    pub fn with_bytes<T>(&self, action: impl FnOnce(&mut [u8]) -> T) -> T {
        let mut parked = self.parked.borrow_mut();
        if self.resident.get().is_null() {
            return action(parked.get_or_insert_with(|| vec![0; PAGE as usize].into()));
        }
        // SAFETY: the module's invariant makes the slot valid, and the borrow above makes this view the only one.
        action(unsafe { std::slice::from_raw_parts_mut(self.resident.get(), PAGE as usize) })
    }

    pub(super) fn location(&self) -> *mut u8 {
        self.resident.get()
    }

    pub(super) fn park(&self) {
        let bytes = self.with_bytes(|bytes| Box::from(&*bytes));
        self.resident.set(ptr::null_mut());
        self.parked.replace(Some(bytes));
    }

    /// # Safety
    /// `slot` is a page that nothing else uses, and stays valid until the frame is parked or dropped.
    pub(super) unsafe fn move_to(&self, slot: *mut u8) {
        match self.parked.take() {
            Some(bytes) => unsafe { slot.copy_from_nonoverlapping(bytes.as_ptr(), PAGE as usize) },
            None => unsafe { slot.write_bytes(0, PAGE as usize) },
        }
        self.resident.set(slot);
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        self.account.0.set(self.account.0.get() - 1);
    }
}
