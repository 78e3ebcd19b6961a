//! The window against a model of the controller, which decodes its registers by its own numbers.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::controller::Words;
use super::*;
use crate::error::{TransportError, TransportErrorKind};
use crate::transport::Target;
use crate::{Fabric, IdWidth, LiveOptions, Mock, RouteOptions, apply, check, route};

const RANGE: Region = Region { start: 0xc_2000_0000, bytes: 256 << 20 };
const SWITCH: Target = Target::Remote { id: 0xff, hops: 0 };

struct Model<F> {
    /// Its host's registers are the controller's first ones.
    fabric: F,
    port: u32,
    own: BTreeMap<u32, u32>,
    /// ROWTAR, ROWTEAR and the place in the window, at each access.
    aims: Vec<[u32; 3]>,
    /// The bits that a failed access sets in the error register.
    failure: u32,
}

impl<F: Maintenance> Model<F> {
    fn new(fabric: F, port: u32) -> Rc<RefCell<Self>> {
        let (own, aims) = Default::default();
        Rc::new(RefCell::new(Self { fabric, port, own, aims, failure: 0x0100_0000 }))
    }

    fn get(&self, offset: u32) -> u32 {
        self.own.get(&offset).copied().unwrap_or(0)
    }

    fn settings(&self) -> Vec<(u32, u32)> {
        self.own.iter().map(|(&at, &value)| (at, value)).filter(|it| it.1 != 0).collect()
    }

    /// The lowest window that covers an address takes it.
    fn translate(&mut self, address: u64) -> (Target, u32) {
        let windows = (1..=8).map(|number| 0x1_0c00 + 0x200 * self.port + 0x20 * number);
        let hits = windows.filter(|at| self.get(at + 0x10) >> 31 == 1).filter_map(|at| {
            let bytes = 2_u64 << (self.get(at + 0x10) & 0x3f);
            let place = address.checked_sub(u64::from(self.get(at + 8)) << 12)?;
            (place < bytes).then_some((at, place as u32, bytes as u32))
        });
        let (at, place, bytes) = hits.min().expect("the access misses every window");
        assert_eq!(self.get(at + 0x10) & 0xf_f000, 0x7_7000, "not a maintenance window");
        let (rowtar, rowtear) = (self.get(at), self.get(at + 4));
        self.aims.push([rowtar, rowtear, place]);
        let id = (rowtear << 10 | rowtar >> 22) as u16;
        let offset = (rowtar & 0xfff) << 12 & !(bytes - 1) | place;
        (Target::Remote { id, hops: (rowtar >> 12) as u8 }, offset)
    }

    fn fail(&mut self) -> u32 {
        *self.own.entry(0x608).or_default() |= self.failure;
        u32::MAX
    }
}

/// The register block, or else the addresses from `base` on.
struct View<F> {
    model: Rc<RefCell<Model<F>>>,
    base: Option<u64>,
}

impl<F: Maintenance> View<F> {
    /// None for a register of the controller's own.
    fn reach(&self, offset: u32) -> Option<(Target, u32)> {
        match self.base {
            Some(base) => Some(self.model.borrow_mut().translate(base + u64::from(offset))),
            None => (offset != 0x608 && offset < 0x1_0000).then_some((Target::Local, offset)),
        }
    }
}

impl<F: Maintenance> Words for View<F> {
    fn load(&self, offset: u32) -> u32 {
        let (reached, mut model) = (self.reach(offset), self.model.borrow_mut());
        let Some((target, offset)) = reached else { return model.get(offset) };
        model.fabric.read(target, offset).unwrap_or_else(|_| model.fail())
    }

    fn store(&self, offset: u32, value: u32) {
        let (reached, mut model) = (self.reach(offset), self.model.borrow_mut());
        match reached {
            None => _ = model.own.insert(offset, value),
            Some((target, offset)) => {
                _ = model.fabric.write(target, offset, value).map_err(|_| model.fail());
            }
        }
    }
}

fn set_up<F: Maintenance>(model: &Rc<RefCell<Model<F>>>) -> Result<Window<View<F>>> {
    let view = |base| View { model: model.clone(), base };
    let port = model.borrow().port as u8;
    Window::set_up(view(None), port, RANGE, |base| Ok(view(Some(base))))
}

/// Devices that hold what is written to them, and answer only for that.
struct Storage(BTreeMap<(String, u32), u32>);

impl Storage {
    fn with_links_up(features: u32) -> Self {
        let host = [(0x0c, 0x100), (0x10, features), (0x100, 1), (0x158, 2), (0x178, 2)];
        Self(host.map(|(offset, value)| ((Target::Local.to_string(), offset), value)).into())
    }
}

impl Maintenance for Storage {
    fn set_id_width(&mut self, _: IdWidth) -> std::result::Result<(), TransportError> {
        Ok(())
    }

    fn read(&mut self, target: Target, offset: u32) -> std::result::Result<u32, TransportError> {
        self.0.get(&(target.to_string(), offset)).copied().ok_or(TransportError::access("silence"))
    }

    fn write(
        &mut self,
        to: Target,
        at: u32,
        value: u32,
    ) -> std::result::Result<(), TransportError> {
        self.0.insert((to.to_string(), at), value);
        Ok(())
    }
}

fn storage() -> Rc<RefCell<Model<Storage>>> {
    Model::new(Storage::with_links_up(0x10), 0)
}

#[test]
fn the_window_is_aimed_as_linux_aims_it() {
    let vectors = [
        (0xff, 0, 0x10, [0x3fc0_0000, 0x00, 0x10]),
        (0x05, 2, 0x70, [0x0140_2000, 0x00, 0x70]),
        (0x1234, 1, 0xe0_0010, [0x8d00_1e00, 0x04, 0x20_0010]),
        (0xffff, 0xff, 0xff_fffc, [0xffcf_ffff, 0x3f, 0x3f_fffc]),
    ];
    let model = storage();
    let mut window = set_up(&model).unwrap();
    assert_eq!(model.borrow().settings(), [(0x1_0c28, 0x00c2_0000), (0x1_0c30, 0x8007_7015)]);
    for (id, hops, offset, aim) in vectors {
        let target = Target::Remote { id, hops };
        window.write(target, offset, !offset).unwrap();
        assert_eq!(model.borrow_mut().aims.pop(), Some(aim));
        assert_eq!(model.borrow_mut().fabric.read(target, offset), Ok(!offset));
        assert_eq!(window.read(target, offset), Ok(!offset));
    }
}

#[test]
fn port_2_has_its_own_windows_and_link() {
    let model = Model::new(Storage::with_links_up(0), 1);
    let mut window = set_up(&model).unwrap();
    assert_eq!(model.borrow().get(0x1_0e30), 0x8007_7015);
    window.write(Target::Local, 0x158, 1).unwrap();
    window.write(SWITCH, 0x6c, 7).unwrap();
    window.write(Target::Local, 0x178, 1).unwrap();
    let fault = window.read(SWITCH, 0x6c).unwrap_err();
    assert!(fault.to_string().contains("link"));
    assert_eq!(fault.kind(), TransportErrorKind::LinkDown);
    assert_eq!(model.borrow().aims.len(), 1, "nothing goes into a dead link");
}

#[test]
fn a_window_in_use_is_left_alone_and_ours_is_put_back() {
    // Window 1 reaches 16 MiB of memory; window 2 is off, but holds old values.
    let found = [(0x1_0c28, 0x00c2_0000), (0x1_0c30, 0x8004_5017), (0x1_0c40, 5), (0x1_0c50, 0x23)];
    let model = storage();
    model.borrow_mut().own.extend(found);
    let mut window = set_up(&model).unwrap();
    assert_eq!(model.borrow().get(0x1_0c48), 0x00c2_1000);
    window.write(SWITCH, 0x6c, 7).unwrap();
    window.finish().unwrap();
    assert_eq!(model.borrow().settings(), found);
    assert!(window.read(SWITCH, 0x6c).unwrap_err().is_fatal());
    set_up(&model).unwrap().write(SWITCH, 0x6c, 7).unwrap();
    assert_eq!(model.borrow().settings(), found, "also when it is only dropped");
}

#[test]
fn killed_runs_do_not_use_up_the_windows() {
    let model = storage();
    for _ in 0..10 {
        std::mem::forget(set_up(&model).unwrap());
    }
    assert_eq!(model.borrow().settings().len(), 2);
}

#[test]
fn a_range_that_other_windows_cover_is_refused_before_any_write() {
    let found = [(0x1_0c68, 0x00c2_0000), (0x1_0c70, 0x8004_501b)];
    let model = storage();
    model.borrow_mut().own.extend(found);
    assert!(set_up(&model).err().unwrap().to_string().contains("no room"));
    assert_eq!(model.borrow().own, found.into());
}

#[test]
fn silence_is_an_error_and_an_old_error_is_not() {
    let model = storage();
    let mut window = set_up(&model).unwrap();
    let timeout = TransportError::new(TransportErrorKind::Timeout, "no response");
    assert_eq!(window.read(SWITCH, 0x6c), Err(timeout));
    model.borrow_mut().own.insert(0x608, 0x8000_0100);
    window.write(SWITCH, 0x6c, 7).unwrap();
    assert_eq!(model.borrow().get(0x608), 0x100, "errors of other kinds are not ours to clear");
}

#[test]
fn the_error_register_tells_a_timeout_from_an_error_response() {
    let model = storage();
    let mut window = set_up(&model).unwrap();
    for (bits, kind, reason) in [
        (0x0100_0000, TransportErrorKind::Timeout, "no response"),
        (0x8000_0000, TransportErrorKind::ErrorResponse, "an error response"),
        (0x8100_0000, TransportErrorKind::Unspecified, "no response"),
    ] {
        model.borrow_mut().failure = bits;
        assert_eq!(window.read(SWITCH, 0x6c), Err(TransportError::new(kind, reason)));
    }
}

#[test]
fn what_the_controller_would_cut_short_is_refused() {
    let model = Model::new(Storage::with_links_up(0), 0);
    let mut window = set_up(&model).unwrap();
    assert!(window.set_id_width(IdWidth::Dev16).unwrap_err().is_fatal());
    let wide = Target::Remote { id: 0x100, hops: 0 };
    for (target, offset) in [(wide, 0), (SWITCH, 1 << 24), (SWITCH, 2), (Target::Local, 0x1_1000)] {
        assert_eq!(
            window.write(target, offset, 0).unwrap_err().kind(),
            TransportErrorKind::Refused
        );
    }
    assert!(model.borrow().aims.is_empty());
}

#[test]
fn a_whole_apply_goes_through_the_window() {
    // The mock's host, like a controller strapped so, sends 16-bit IDs.
    let text = concat!("id_bits = 16\n", include_str!("../../../examples/chassis.toml"));
    let fabric = Fabric::parse("chassis", text).unwrap();
    let routes = route(&fabric, &RouteOptions::default()).unwrap();
    let scheme = check(&fabric, routes).accept().unwrap();
    let model = Model::new(Mock::with_garbage(&fabric, 1), 0);
    assert!(model.borrow().fabric.audit().is_err());
    apply(&scheme, &mut set_up(&model).unwrap(), &LiveOptions::default()).unwrap();
    model.borrow().fabric.audit().unwrap();
    assert_eq!(model.borrow().settings(), []);
}
