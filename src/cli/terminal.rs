//! The real terminal. It edits lines itself until the guest asks for raw mode, and its keys' signals go to the guest.

use std::io::{Error, ErrorKind, IsTerminal};
use std::sync::atomic::{AtomicU64, Ordering};
use tabcc_toolbox::linux::{Job, signal};

/// Each with the guest's number for it. `SIGQUIT` is left as a way out.
const FORWARDED: [(i32, u8); 3] =
    [(libc::SIGINT, signal::INT), (libc::SIGTSTP, signal::TSTP), (libc::SIGWINCH, signal::WINCH)];

/// The signals that have been caught and not yet forwarded, by the host's numbers.
static CAUGHT: AtomicU64 = AtomicU64::new(1 << libc::SIGWINCH);

extern "C" fn catch(number: i32) {
    CAUGHT.fetch_or(1 << number, Ordering::Relaxed);
}

fn listen(number: i32) {
    // SAFETY: the handler only sets a bit.
    unsafe { libc::signal(number, catch as extern "C" fn(i32) as libc::sighandler_t) };
}

/// Dies or stops as the signal would have made it, which is what the shell that started us looks for.
pub fn submit_to(number: i32) {
    // SAFETY: these take only numbers.
    unsafe {
        libc::signal(number, libc::SIG_DFL);
        libc::raise(number);
    }
}

/// A read that began in raw mode would not end at Ctrl-D, so none begins until there is something to read.
pub fn await_keys() {
    let mut input = libc::pollfd { fd: 0, events: libc::POLLIN, revents: 0 };
    // SAFETY: it is given one whole `pollfd`.
    while unsafe { libc::poll(&mut input, 1, -1) } < 0 && Error::last_os_error().kind() == ErrorKind::Interrupted {}
}

pub struct Terminal {
    /// The settings to go back to, while it is raw.
    cooked: Option<libc::termios>,
}

impl Terminal {
    /// Only if standard input is one.
    pub fn open() -> Option<Terminal> {
        std::io::stdin().is_terminal().then(|| {
            FORWARDED.into_iter().for_each(|(number, _)| listen(number));
            Terminal { cooked: None }
        })
    }

    fn set_raw(&mut self, is_raw: bool) {
        // SAFETY: `termios` is plain numbers, and each call is given a whole one.
        unsafe {
            let mut settings: libc::termios = std::mem::zeroed();
            if let Some(cooked) = self.cooked.take_if(|_| !is_raw) {
                libc::tcsetattr(0, libc::TCSANOW, &cooked);
            } else if is_raw && self.cooked.is_none() && libc::tcgetattr(0, &mut settings) == 0 {
                let cooked = self.cooked.insert(settings);
                libc::cfmakeraw(&mut settings);
                settings.c_oflag = cooked.c_oflag;
                libc::tcsetattr(0, libc::TCSANOW, &settings);
            }
        }
    }

    /// Follows the guest's mode, and hands it the signals that have come.
    pub fn attend(&mut self, job: &mut Job) {
        let caught = CAUGHT.swap(0, Ordering::Relaxed);
        for (number, guests) in FORWARDED.into_iter().filter(|(number, _)| caught >> number & 1 != 0) {
            let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
            if guests == signal::TSTP && job.would_suspend() {
                self.set_raw(false);
                submit_to(number);
                listen(number);
            } else if guests != signal::WINCH {
                job.signal(guests);
            // SAFETY: the request fills in one `winsize`.
            } else if unsafe { libc::ioctl(0, libc::TIOCGWINSZ, &mut size) } == 0 && size.ws_col > 0 {
                job.resize_terminal(size.ws_col, size.ws_row);
            }
        }
        self.set_raw(job.terminal_is_raw());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.set_raw(false);
    }
}
