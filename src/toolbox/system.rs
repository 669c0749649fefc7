//! An emulated system with the bundle and the tools installed.

use crate::tools::GuestTools;
use crate::{Bundle, Toolbox};
use std::io;
use tabcc_linux::{Host, Jit, System};
use tabcc_platform::SYSROOT;

/// Where a user's files go when they are kept in memory.
pub const HOME: &str = "/home/user";

const LOCALES: &str = "/usr/lib/locale";

pub fn new_system(
    host: Box<dyn Host>,
    jit: Option<Box<dyn Jit>>,
    bundle: &Bundle,
    toolbox: &Toolbox,
) -> io::Result<System> {
    let mut system = System::new(host);
    jit.into_iter().for_each(|jit| system.set_jit(jit));
    furnish(system, bundle, toolbox)
}

/// A system with files of its own, which shares another's processor.
pub fn new_sibling(other: &System, host: Box<dyn Host>, bundle: &Bundle, toolbox: &Toolbox) -> io::Result<System> {
    furnish(other.sibling(host), bundle, toolbox)
}

fn furnish(mut system: System, bundle: &Bundle, toolbox: &Toolbox) -> io::Result<System> {
    system.mount(SYSROOT, Box::new(bundle.at(SYSROOT)), false)?;
    system.install_tools(
        &Toolbox::names(),
        Box::new(GuestTools { toolbox: toolbox.clone(), bundle: bundle.clone(), outside: None }),
    )?;
    for (path, bundled) in [("/usr/bin", "/usr/bin"), ("/bin", "/usr/bin"), ("/lib", "/lib"), (LOCALES, LOCALES)] {
        system.mount(path, Box::new(bundle.at(bundled)), false)?;
    }
    Ok(system)
}
