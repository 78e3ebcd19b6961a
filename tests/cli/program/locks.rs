//! Sharing a fabric with another host.

use std::time::Duration;

use rioroute::{
    Fabric, IdWidth, Maintenance, Mock, PlanOptions, Target, TransportError, apply, compile, unlock,
};

use super::support::{assert_carries, edited_chassis, live_options, running, scheme, tap};

fn chassis() -> Fabric {
    Fabric::parse("f.toml", &edited_chassis(&[("cpu = { id = 0x00", "cpu = { id = 0x05")])).unwrap()
}

#[test]
fn endpoints_are_marked_as_discovered_last_when_no_lock_is_held() {
    let fabric = chassis();
    let (scheme, mut mock, mut marked) = (scheme(&fabric).unwrap(), Mock::new(&fabric), 0);
    let mut watched = tap(&mut mock, |mock, target, offset, value| {
        assert!(marked == 0 || offset == 0x13c, "{offset:#x}");
        mock.write(target, offset, value)?;
        let is_marked = |name: &str| mock.peek(name, 0x13c).unwrap() & 0x2000_0000 != 0;
        marked =
            fabric.endpoint_ids().filter(|&(name, _)| name != "cpu" && is_marked(name)).count();
        assert!(marked == 0 || mock.locked_devices().is_empty());
        Ok(())
    });
    apply(&scheme, &mut watched, &live_options()).unwrap();
    assert_eq!(marked, fabric.endpoint_ids().count() - 1);
}

#[test]
fn a_script_marks_endpoints_as_discovered_after_every_other_write() {
    let idle = [
        ("[switches]", "[switches]\nspare.model = \"cps1616\""),
        ("links = [", "links = [[\"spare:0\", \"left:12\"],"),
    ];
    let fabric = Fabric::parse("f.toml", &edited_chassis(&idle)).unwrap();
    let plan = compile(&scheme(&fabric).unwrap(), &PlanOptions::default()).unwrap();
    let writes = plan.steps().filter(|it| it.access.is_write());
    let is_release =
        Vec::from_iter(writes.map(|it| it.meaning.ends_with("Master Enable and Discovered")));
    assert!(is_release.is_sorted());
    assert_eq!(is_release.iter().filter(|&&it| it).count(), fabric.endpoint_ids().count());
}

/// Another host, which holds the lock of `left` until we have looked at it three times.
struct Rival {
    mock: Mock,
    id: u32,
    looks: u32,
    /// Whether our locks were all free at some time after the first look.
    has_had_room: bool,
}

impl Maintenance for Rival {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.mock.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        let value = self.mock.read(target, offset)?;
        self.has_had_room |= self.looks > 0 && self.mock.locked_devices() == ["left"];
        if offset == 0x68 && value == self.id {
            self.looks += 1;
            if self.looks == 3 {
                self.mock.poke("left", 0x68, self.id).unwrap();
            }
        }
        Ok(value)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.mock.write(target, offset, value)
    }
}

#[test]
fn the_locks_are_given_up_to_a_higher_id_and_kept_against_a_lower_one() {
    let fabric = chassis();
    let (scheme, mut options) = (scheme(&fabric).unwrap(), live_options());
    options.lock_wait = Duration::from_secs(600);
    for id in [4, 6] {
        let mut rival = Rival { mock: running(&scheme, 1), id, looks: 0, has_had_room: false };
        rival.mock.poke("left", 0x68, id).unwrap();
        apply(&scheme, &mut rival, &options).unwrap();
        assert_eq!((rival.looks, rival.has_had_room), (3, id == 6));
        assert_carries(&rival.mock, &scheme, "");
    }
}

#[test]
fn a_tsi578_lock_that_all_ones_has_taken_is_freed() {
    let fabric = chassis();
    let scheme = scheme(&fabric).unwrap();
    let mut mock = running(&scheme, 1);
    mock.poke("frontend", 0x68, 0xffff).unwrap();
    let mut other = mock.clone();
    apply(&scheme, &mut mock, &live_options()).unwrap();
    assert_carries(&mock, &scheme, "");
    let freed = unlock(&fabric, &mut other, &live_options()).unwrap().freed;
    assert_eq!(
        Vec::from_iter(freed.iter().map(|it| (&*it.device, it.holder))),
        [("frontend", 0xffff)]
    );
    assert_eq!(unlock(&fabric, &mut other, &live_options()).unwrap().freed, []);
}
