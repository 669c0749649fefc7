//! The socket calls.

use super::transfer::{Buffers, total_length};
use super::*;
use crate::fs::Kind;
use crate::io::Socket;
use crate::io::socket::{Address, BUFFER_SIZE, Binding, INTERNET, LOOPBACK, UNIX};

const STREAM: u32 = 1;
const DATAGRAM: u32 = 2;
const MOST_UNACCEPTED: usize = 512;

const PEEK: u64 = 2;
const TRUNCATED: u64 = 0x20;
const DONT_WAIT: u64 = 0x40;
const WAIT_FOR_ALL: u64 = 0x100;
const NO_SIGNAL: u64 = 0x4000;

const SOCKET_LEVEL: u32 = 1;

/// What `SO_RCVTIMEO` or `SO_SNDTIMEO` asks for.
pub fn timeout_of(file: &OpenFile, receiving: bool) -> Option<u64> {
    let Object::Socket(socket) = &file.object else { return None };
    let state = socket.state.borrow();
    let (_, value) = state.options.iter().find(|option| option.0 == [SOCKET_LEVEL, if receiving { 20 } else { 21 }])?;
    let &[seconds, fraction] = value.as_chunks().0 else { return None };
    time::join([seconds, fraction].map(u64::from_le_bytes), 1000).ok().filter(|&timeout| timeout != 0)
}

fn new_socket(domain: u64, kind: u32, protocol: u64) -> Result<Rc<Socket>, Errno> {
    let kind = kind & !(NON_BLOCKING | CLOSE_ON_EXEC);
    require(matches!(domain as u16, UNIX | INTERNET), EAFNOSUPPORT)?;
    require(matches!((kind, protocol as u32), (STREAM, 0 | 6) | (DATAGRAM, 0 | 17)), EPROTONOSUPPORT)?;
    Ok(Socket::new(domain as u16, kind == STREAM))
}

fn open_socket(socket: Rc<Socket>, flags: u32) -> Rc<OpenFile> {
    OpenFile::new(Object::Socket(socket), READ_WRITE | flags & NON_BLOCKING)
}

fn is_local(host: [u8; 4]) -> bool {
    host == [0; 4] || host[0] == 127
}

/// An address as the other side sees it.
fn seen_as(address: Address) -> Address {
    if let Address::Internet([0, 0, 0, 0], port) = address { Address::Internet(LOOPBACK, port) } else { address }
}

impl Kernel<'_> {
    fn socket(&mut self, fd: u64) -> Result<(Rc<OpenFile>, Rc<Socket>), Errno> {
        let file = self.file(fd)?;
        let Object::Socket(socket) = &file.object else { return Err(ENOTSOCK) };
        Ok((file.clone(), socket.clone()))
    }

    fn read_address(&mut self, socket: &Socket, address: u64, length: u64) -> Result<Address, Errno> {
        require((2..=128).contains(&(length as u32)), EINVAL)?;
        let bytes = self.read_bytes(address, length as u32 as usize)?;
        require(bytes[..2] == socket.domain.to_le_bytes(), EAFNOSUPPORT)?;
        match bytes[2..] {
            [high, low, a, b, c, d, ..] if socket.domain == INTERNET => {
                Ok(Address::Internet([a, b, c, d], u16::from_be_bytes([high, low])))
            }
            [0, ..] if socket.domain == UNIX => Ok(Address::Unix(bytes[2..].to_vec())),
            [_, ..] if socket.domain == UNIX => {
                Ok(Address::Unix(bytes[2..].iter().copied().take_while(|&byte| byte != 0).collect()))
            }
            _ => Err(EINVAL),
        }
    }

    /// Writes as much of a value as there is room for, and its full length.
    fn write_sized(&mut self, bytes: &[u8], [address, length]: [u64; 2]) -> Outcome {
        if address != 0 {
            let room = self.read_int(length)? as usize;
            self.write_bytes(address, &bytes[..bytes.len().min(room)])?;
            self.write_int(length, bytes.len() as u32)?;
        }
        Ok(0)
    }

    fn write_address(&mut self, address: &Address, place: [u64; 2]) -> Outcome {
        let bytes = match address {
            Address::Internet(host, port) => [&INTERNET.to_le_bytes()[..], &port.to_be_bytes(), host, &[0; 8]].concat(),
            Address::Unix(name) => {
                [&UNIX.to_le_bytes()[..], name, if name.first().is_some_and(|&byte| byte != 0) { &[0] } else { &[] }]
                    .concat()
            }
        };
        self.write_sized(&bytes, place)
    }

    pub(super) fn make_socket(&mut self, domain: u64, kind: u32, protocol: u64) -> Outcome {
        self.install(open_socket(new_socket(domain, kind, protocol)?, kind), kind)
    }

    pub(super) fn make_socket_pair(&mut self, domain: u64, kind: u32, protocol: u64, ends: u64) -> Outcome {
        let sockets = [new_socket(domain, kind, protocol)?, new_socket(domain, kind, protocol)?];
        require(domain as u16 == UNIX, EOPNOTSUPP)?;
        Socket::join(&sockets[0], &sockets[1]);
        self.install_pair(ends, sockets.map(|socket| open_socket(socket, kind)), kind)
    }

    fn bind_to(&mut self, socket: &Rc<Socket>, mut address: Address) -> Result<(), Errno> {
        let binding = match &mut address {
            Address::Internet(host, port) => {
                require(is_local(*host), EADDRNOTAVAIL)?;
                if *port == 0 {
                    *port = self.job.network.free_port(socket.stream)?;
                }
                Binding::Port { number: *port, stream: socket.stream }
            }
            Address::Unix(name) if name[0] == 0 => Binding::Abstract(name.clone()),
            Address::Unix(path) => {
                let place = self.locate(AT_CWD, str::from_utf8(path).map_err(|_| EILSEQ)?, false)?;
                require(place.node.is_none(), EADDRINUSE)?;
                Binding::Inode(self.create(&place, Kind::Socket, 0o777)?.number)
            }
        };
        self.job.network.bind(binding, socket)?;
        socket.state.borrow_mut().local = Some(address);
        Ok(())
    }

    fn bind_if_unbound(&mut self, socket: &Rc<Socket>, host: [u8; 4]) -> Result<(), Errno> {
        let is_unbound = socket.domain == INTERNET && socket.state.borrow().local.is_none();
        if is_unbound { self.bind_to(socket, Address::Internet(host, 0)) } else { Ok(()) }
    }

    pub(super) fn bind(&mut self, fd: u64, address: u64, length: u64) -> Outcome {
        let (_, socket) = self.socket(fd)?;
        let address = self.read_address(&socket, address, length)?;
        require(socket.state.borrow().local.is_none(), EINVAL)?;
        done(self.bind_to(&socket, address))
    }

    /// The socket of the same type at an address.
    fn bound_at(&mut self, address: &Address, stream: bool) -> Result<Option<Rc<Socket>>, Errno> {
        let binding = match address {
            Address::Internet(host, _) if !is_local(*host) => return Err(ENETUNREACH),
            &Address::Internet(_, number) => Binding::Port { number, stream },
            Address::Unix(name) if name[0] == 0 => Binding::Abstract(name.clone()),
            Address::Unix(path) => {
                Binding::Inode(self.find(AT_CWD, str::from_utf8(path).map_err(|_| EILSEQ)?, true)?.number)
            }
        };
        let found = self.job.network.find(&binding);
        require(found.as_ref().is_none_or(|socket| socket.stream == stream), EPROTOTYPE)?;
        Ok(found)
    }

    pub(super) fn listen(&mut self, fd: u64) -> Outcome {
        let (_, socket) = self.socket(fd)?;
        require(socket.stream, EOPNOTSUPP)?;
        self.bind_if_unbound(&socket, [0; 4])?;
        let mut state = socket.state.borrow_mut();
        require(state.local.is_some() && state.remote.is_none(), EINVAL)?;
        state.backlog.get_or_insert_default();
        Ok(0)
    }

    pub(super) fn connect(&mut self, fd: u64, address: u64, length: u64) -> Outcome {
        let (_, socket) = self.socket(fd)?;
        let address = seen_as(self.read_address(&socket, address, length)?);
        let other = self.bound_at(&address, socket.stream)?;
        if !socket.stream {
            require(other.is_some() || socket.domain == INTERNET, ECONNREFUSED)?;
            self.bind_if_unbound(&socket, LOOPBACK)?;
            let mut state = socket.state.borrow_mut();
            state.partner = other.as_ref().filter(|_| socket.domain == UNIX).map(Rc::downgrade).unwrap_or_default();
            state.remote = Some(address);
            return Ok(0);
        }
        require(socket.state.borrow().remote.is_none() && socket.state.borrow().backlog.is_none(), EISCONN)?;
        let has_room = |other: &Rc<Socket>| {
            other.state.borrow().backlog.as_ref().is_some_and(|backlog| backlog.len() < MOST_UNACCEPTED)
        };
        let listener = other.filter(has_room).ok_or(ECONNREFUSED)?;
        self.bind_if_unbound(&socket, LOOPBACK)?;
        let accepted = Socket::new(socket.domain, true);
        accepted.state.borrow_mut().local = Some(address);
        Socket::join(&socket, &accepted);
        listener.state.borrow_mut().backlog.get_or_insert_default().push_back(accepted);
        Ok(0)
    }

    pub(super) fn accept(&mut self, fd: u64, address: u64, length: u64, flags: u32) -> Outcome {
        let (file, listener) = self.socket(fd)?;
        let next = listener.state.borrow_mut().backlog.as_mut().ok_or(EINVAL)?.pop_front();
        let socket = self.or_wait(next.ok_or(EAGAIN), fd, &file, POLL_IN)?;
        let remote = socket.state.borrow().remote.clone().ok_or(ENOTCONN)?;
        self.write_address(&seen_as(remote), [address, length])?;
        self.install(open_socket(socket, flags), flags)
    }

    pub(super) fn shut_down(&mut self, fd: u64, how: u32) -> Outcome {
        let (_, socket) = self.socket(fd)?;
        let mut state = socket.state.borrow_mut();
        require(how <= 2, EINVAL)?;
        require(state.remote.is_some() || state.backlog.is_some(), ENOTCONN)?;
        // This is how a server stops a thread that waits in `accept`.
        state.backlog.take_if(|_| how != 1);
        state.reader.take_if(|_| how != 1);
        state.writer.take_if(|_| how != 0);
        Ok(0)
    }

    pub(super) fn socket_name(&mut self, fd: u64, address: u64, length: u64, remote: bool) -> Outcome {
        let (_, socket) = self.socket(fd)?;
        let name = if remote {
            socket.state.borrow().remote.clone().map(seen_as).ok_or(ENOTCONN)?
        } else {
            socket.local_address()
        };
        self.write_address(&name, [address, length])
    }

    pub(super) fn send_on(&mut self, socket: &Rc<Socket>, bytes: &[u8], to: Option<&Address>) -> Result<usize, Errno> {
        if socket.stream {
            return socket.send_stream(bytes);
        }
        self.bind_if_unbound(socket, [0; 4])?;
        let (remote, partner) = (socket.state.borrow().remote.clone(), socket.state.borrow().partner.upgrade());
        let receiver = match (to, &remote) {
            (None, None) => return Err(if socket.domain == UNIX { ENOTCONN } else { EDESTADDRREQ }),
            (None, Some(Address::Unix(_))) => partner,
            (Some(address), _) | (None, Some(address)) => self.bound_at(address, false)?,
        };
        match receiver {
            Some(receiver) => receiver.deliver(seen_as(socket.local_address()), bytes)?,
            None => require(socket.domain == INTERNET, ECONNREFUSED)?,
        }
        Ok(bytes.len())
    }

    pub(super) fn send(&mut self, fd: u64, buffers: &Buffers, flags: u64, [to, size]: [u64; 2]) -> Outcome {
        let (file, socket) = self.socket(fd)?;
        let to = if to == 0 || socket.stream { None } else { Some(self.read_address(&socket, to, size)?) };
        self.write_with(buffers, |kernel, bytes, _| {
            let result = kernel.send_on(&socket, bytes, to.as_ref());
            if result == Err(EPIPE) && flags & NO_SIGNAL == 0 {
                kernel.raise(signal::PIPE);
            }
            match result {
                Err(EAGAIN) if flags & DONT_WAIT != 0 => fail(EAGAIN),
                // The receiver is not ours to watch, so look again shortly.
                Err(EAGAIN) if to.is_some() && !file.has(NON_BLOCKING) => {
                    kernel.call().deadline = None;
                    kernel.block_for(Some(1_000_000), Wait::Signals(0)).map(|()| 0)
                }
                _ => kernel.or_wait(result, fd, &file, POLL_OUT),
            }
        })
    }

    pub(super) fn receive(&mut self, fd: u64, buffers: &Buffers, flags: u64, from: [u64; 2]) -> Outcome {
        let ((file, socket), wanted) = (self.socket(fd)?, total_length(buffers));
        loop {
            let moved = self.call().progress;
            let result = socket.receive(wanted - moved as usize, flags & PEEK != 0);
            let outcome = if flags & DONT_WAIT != 0 { Ok(result?) } else { self.or_wait(result, fd, &file, POLL_IN) };
            let (bytes, datagram) = match outcome {
                Err(Halt::Error(_)) if moved > 0 => return Ok(moved),
                outcome => outcome?,
            };
            self.scatter(buffers, moved, &bytes)?;
            self.call().progress += bytes.len() as u64;
            if let Some((sender, whole)) = datagram {
                self.write_address(&sender, from)?;
                return Ok(if flags & TRUNCATED != 0 { whole } else { bytes.len() } as u64);
            }
            let wants_more = flags & (WAIT_FOR_ALL | PEEK | DONT_WAIT) == WAIT_FOR_ALL && !file.has(NON_BLOCKING);
            if !wants_more || bytes.is_empty() || self.call().progress == wanted as u64 {
                self.write_sized(&[], from)?;
                return Ok(self.call().progress);
            }
        }
    }

    /// `sendmsg` and `recvmsg`, without ancillary data.
    pub(super) fn transfer_message(&mut self, fd: u64, message: u64, flags: u64, sending: bool) -> Outcome {
        let [name, name_length, list, count, _, ancillary] = self.read_words(message)?;
        let buffers = self.buffers(list, count)?;
        if sending {
            require(ancillary == 0, EOPNOTSUPP)?;
            return self.send(fd, &buffers, flags, [name, name_length]);
        }
        let (whole, room) =
            (self.receive(fd, &buffers, flags | TRUNCATED, [name, message + 8])?, total_length(&buffers) as u64);
        self.write_words(message + 40, &[0, if whole > room { TRUNCATED } else { 0 }])?;
        Ok(if flags & TRUNCATED != 0 { whole } else { whole.min(room) })
    }

    /// Options are kept, and apart from the timeouts change nothing on a loopback that never loses or delays.
    pub(super) fn set_socket_option(&mut self, fd: u64, name: [u32; 2], value: u64, length: u64) -> Outcome {
        require(name.iter().all(|&part| part < 64), ENOPROTOOPT)?;
        let ((_, socket), value) = (self.socket(fd)?, self.read_bytes(value, (length as u32).min(32) as usize)?);
        let options = &mut socket.state.borrow_mut().options;
        options.retain(|option| option.0 != name);
        options.push((name, value));
        Ok(0)
    }

    pub(super) fn socket_option(&mut self, fd: u64, name: [u32; 2], value: u64, length: u64) -> Outcome {
        let (_, socket) = self.socket(fd)?;
        let state = socket.state.borrow();
        let standard = match name {
            [SOCKET_LEVEL, 3] if socket.stream => STREAM,
            [SOCKET_LEVEL, 3] => DATAGRAM,
            [SOCKET_LEVEL, 7 | 8] => BUFFER_SIZE as u32,
            [SOCKET_LEVEL, 30] => state.backlog.is_some().into(),
            [SOCKET_LEVEL, 39] => socket.domain.into(),
            _ => 0,
        };
        let set = state.options.iter().find(|option| option.0 == name).map(|option| &option.1[..]);
        self.write_sized(set.unwrap_or(&standard.to_le_bytes()), [value, length])
    }
}
