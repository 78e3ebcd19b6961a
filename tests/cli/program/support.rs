//! Driving the library against the mock.

use rioroute::{
    Admissible, Effort, Fabric, IdWidth, LiveOptions, Maintenance, Mock, PlanOptions, RouteOptions,
    Target, TransportError, check, compile, route,
};

use crate::support::{Folder, bundled};

pub fn scheme(fabric: &Fabric) -> rioroute::Result<Admissible<'_>> {
    let mut options = RouteOptions::default();
    options.effort = Effort::Fast;
    check(fabric, route(fabric, &options)?).accept()
}

pub fn live_options() -> LiveOptions {
    let mut options = LiveOptions::default();
    options.plan.link_wait = std::time::Duration::ZERO;
    options
}

/// Garbage in everything but the endpoints' IDs, which a script cannot search for.
pub fn garbage_for_script(fabric: &Fabric, seed: u64) -> Mock {
    let mut mock = Mock::with_garbage(fabric, seed);
    mock.reset_ids();
    mock
}

/// A mock that the script has set up, from garbage.
pub fn running(scheme: &Admissible, seed: u64) -> Mock {
    let mut mock = garbage_for_script(scheme.fabric(), seed);
    let replayed = compile(scheme, &PlanOptions::default()).unwrap().replay(&mut mock);
    replayed.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    mock
}

/// Real chips cannot drop every unassigned 16-bit ID, but none may circle.
#[track_caller]
pub fn assert_carries(mock: &Mock, scheme: &Admissible, context: &str) {
    if let Err(error) = mock.audit_routes(scheme.routes()) {
        let is_wide = scheme.fabric().id_width() == IdWidth::Dev16;
        let are_strays = error.diagnostics().iter().all(|it| it.code() == "stray");
        assert!(is_wide && are_strays, "{context}\n{error}");
    }
    assert_eq!(mock.locked_devices(), [""; 0], "{context}");
}

/// The bundled chassis as `f.toml`, and `m`, a mock of it that holds garbage.
pub fn chassis() -> Folder {
    chassis_with(&[])
}

pub fn chassis_with(edits: &[(&str, &str)]) -> Folder {
    let folder = Folder::new().with("f.toml", edited_chassis(edits));
    folder.run("mock new f.toml --garbage 7 --fresh-ids -o m").exits(0);
    folder
}

pub fn edited_chassis(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(bundled("examples/chassis.toml"), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

/// Lets a test see, swallow or follow up each write.
pub struct Tap<'a, F> {
    pub mock: &'a mut Mock,
    pub on_write: F,
}

impl<F> Maintenance for Tap<'_, F>
where
    F: FnMut(&mut Mock, Target, u32, u32) -> Result<(), TransportError>,
{
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.mock.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        self.mock.read(target, offset)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        (self.on_write)(self.mock, target, offset, value)
    }
}

pub fn tap<F>(mock: &mut Mock, on_write: F) -> Tap<'_, F>
where
    F: FnMut(&mut Mock, Target, u32, u32) -> Result<(), TransportError>,
{
    Tap { mock, on_write }
}
