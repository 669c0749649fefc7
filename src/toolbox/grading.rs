//! Gives the grader its systems, and `tabcc grade` the real computer's files.

use crate::command_line::Computer;
use crate::host_files::HostFiles;
use crate::{Bundle, Toolbox, new_sibling, new_system};
use std::rc::Rc;
use tabcc_grade::{Batch, FixedClock, Systems, Tree};
use tabcc_linux::System;
use tabcc_platform::describe_error;

/// Where a course's headers and libraries are.
const LOCAL: &str = "/usr/local";

/// Each shares the model's processor, and has a copy of its course files.
pub fn systems_like(model: &mut System, bundle: Bundle, toolbox: Toolbox) -> Systems {
    let (course, model) = (Tree::from_system(model, LOCAL), model.sibling(Box::new(FixedClock)));
    Rc::new(move || {
        let mut system = new_sibling(&model, Box::new(FixedClock), &bundle, &toolbox)?;
        course.install(&mut system, LOCAL).map(|()| system)
    })
}

/// `args` follow the word `grade`.
pub fn open_batch(args: &[String], computer: &dyn Computer, bundle: Bundle) -> Result<Batch, String> {
    let toolbox = Toolbox::default();
    let mut model =
        new_system(computer.host(), computer.jit(), &bundle, &toolbox).map_err(|error| describe_error(&error))?;
    let files = HostFiles { root: computer.folder("/"), bundle: bundle.clone(), directory: computer.directory() };
    Batch::new(args, Box::new(files), &|path| computer.folder(path), systems_like(&mut model, bundle, toolbox))
}
