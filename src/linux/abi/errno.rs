//! Error numbers, which are the same on both targets.

use std::io::{self, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub u16);

macro_rules! errors {
    ($($name:ident = $number:literal, $text:literal;)*) => {
        $(pub const $name: Errno = Errno($number);)*
        const ERRORS: &[(Errno, &str, &str)] = &[$(($name, stringify!($name), $text)),*];
    };
}

errors! {
    EPERM = 1, "Operation not permitted";
    ENOENT = 2, "No such file or directory";
    ESRCH = 3, "No such process";
    EINTR = 4, "Interrupted system call";
    EIO = 5, "Input/output error";
    ENXIO = 6, "No such device or address";
    E2BIG = 7, "Argument list too long";
    ENOEXEC = 8, "Exec format error";
    EBADF = 9, "Bad file descriptor";
    ECHILD = 10, "No child processes";
    EAGAIN = 11, "Resource temporarily unavailable";
    ENOMEM = 12, "Cannot allocate memory";
    EACCES = 13, "Permission denied";
    EFAULT = 14, "Bad address";
    EBUSY = 16, "Device or resource busy";
    EEXIST = 17, "File exists";
    EXDEV = 18, "Invalid cross-device link";
    ENODEV = 19, "No such device";
    ENOTDIR = 20, "Not a directory";
    EISDIR = 21, "Is a directory";
    EINVAL = 22, "Invalid argument";
    EMFILE = 24, "Too many open files";
    ENOTTY = 25, "Inappropriate ioctl for device";
    EFBIG = 27, "File too large";
    ENOSPC = 28, "No space left on device";
    ESPIPE = 29, "Illegal seek";
    EROFS = 30, "Read-only file system";
    EPIPE = 32, "Broken pipe";
    ERANGE = 34, "Numerical result out of range";
    EDEADLK = 35, "Resource deadlock avoided";
    ENAMETOOLONG = 36, "File name too long";
    ENOSYS = 38, "Function not implemented";
    ENOTEMPTY = 39, "Directory not empty";
    ELOOP = 40, "Too many levels of symbolic links";
    EOVERFLOW = 75, "Value too large for defined data type";
    EILSEQ = 84, "Invalid or incomplete multibyte or wide character";
    ENOTSOCK = 88, "Socket operation on non-socket";
    EDESTADDRREQ = 89, "Destination address required";
    EMSGSIZE = 90, "Message too long";
    EPROTOTYPE = 91, "Protocol wrong type for socket";
    ENOPROTOOPT = 92, "Protocol not available";
    EPROTONOSUPPORT = 93, "Protocol not supported";
    EOPNOTSUPP = 95, "Operation not supported";
    EAFNOSUPPORT = 97, "Address family not supported by protocol";
    EADDRINUSE = 98, "Address already in use";
    EADDRNOTAVAIL = 99, "Cannot assign requested address";
    ENETUNREACH = 101, "Network is unreachable";
    ECONNRESET = 104, "Connection reset by peer";
    EISCONN = 106, "Transport endpoint is already connected";
    ENOTCONN = 107, "Transport endpoint is not connected";
    ETIMEDOUT = 110, "Connection timed out";
    ECONNREFUSED = 111, "Connection refused";
    EINPROGRESS = 115, "Operation now in progress";
}

/// Never reaches a guest: the host is still fetching a file, so the call is tried again later.
pub const LOADING: Errno = Errno(512);

const KINDS: &[(Errno, ErrorKind)] = &[
    (ENOENT, ErrorKind::NotFound),
    (EACCES, ErrorKind::PermissionDenied),
    (EEXIST, ErrorKind::AlreadyExists),
    (ENOTDIR, ErrorKind::NotADirectory),
    (EISDIR, ErrorKind::IsADirectory),
    (ENOTEMPTY, ErrorKind::DirectoryNotEmpty),
    (EROFS, ErrorKind::ReadOnlyFilesystem),
    (ENOSPC, ErrorKind::StorageFull),
    (EFBIG, ErrorKind::FileTooLarge),
    (EXDEV, ErrorKind::CrossesDevices),
    (EINVAL, ErrorKind::InvalidInput),
    (LOADING, ErrorKind::WouldBlock),
];

impl Errno {
    /// The symbol and the `strerror` text.
    pub fn words(self) -> (&'static str, &'static str) {
        ERRORS.iter().find(|row| row.0 == self).map_or(("E?", "File not loaded yet"), |row| (row.1, row.2))
    }
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        KINDS.iter().find(|row| row.1 == error.kind()).map_or(EIO, |row| row.0)
    }
}

impl From<Errno> for io::Error {
    fn from(errno: Errno) -> io::Error {
        io::Error::new(KINDS.iter().find(|row| row.0 == errno).map_or(ErrorKind::Other, |row| row.1), errno.words().1)
    }
}

impl From<tabcc_cpu::memory::MemoryFault> for Errno {
    fn from(_: tabcc_cpu::memory::MemoryFault) -> Errno {
        EFAULT
    }
}
