use std::collections::BTreeMap;

use fastrand::Rng;

use super::cell_map::CellMap;
use super::{Cell, Setting, Value};

/// From few pages, the first and the last among them, so that the same setting recurs.
fn random_setting(rng: &mut Rng) -> Setting {
    let number = u16::from_be_bytes([[0, 3, 0xff][rng.usize(..3)], rng.u8(..)]);
    let settings = [
        Setting::Mode,
        Setting::LocalDomain,
        Setting::Default,
        Setting::Filter,
        Setting::SelfMulticast,
        Setting::Mask(number),
        Setting::GroupId(number),
        Setting::Entry(number),
        Setting::Domain(number as u8),
        Setting::Association(number),
    ];
    settings[rng.usize(..settings.len())]
}

#[test]
fn a_cell_map_behaves_as_an_ordered_map_and_its_copies_are_independent() {
    let mut rng = Rng::with_seed(1);
    let (mut map, mut model) = (CellMap::default(), BTreeMap::new());
    for round in 0..40 {
        let (old_map, old_model) = (map.clone(), model.clone());
        for _ in 0..400 {
            // Every other round has so many values that a page holds no two alike.
            let cell = Cell::uniform(Value::Raw(rng.u32(..if round % 2 == 0 { 3 } else { 9999 })));
            let setting = random_setting(&mut rng);
            map.insert(setting, cell.clone());
            model.insert(setting, cell);
        }
        let unwanted = Cell::uniform(Value::Raw(0));
        map.retain(&|_, cell| *cell != unwanted);
        model.retain(|_, cell| *cell != unwanted);

        for (map, model) in [(&map, &model), (&old_map, &old_model)] {
            assert!(map.iter().eq(model.iter().map(|(&setting, cell)| (setting, cell))));
        }
        let [one, other] = [(); 2].map(|()| random_setting(&mut rng));
        assert_eq!(map.get(one), model.get(&one));
        let range = one.min(other)..=one.max(other);
        assert!(map.range(range.clone()).map(|it| it.0).eq(model.range(range).map(|it| *it.0)));
        let mut changed: Vec<Setting> = model.keys().chain(old_model.keys()).copied().collect();
        changed.retain(|setting| model.get(setting) != old_model.get(setting));
        changed.sort();
        changed.dedup();
        assert_eq!(map.differences(&old_map), changed);
    }
}
