//! Zone files, with `$INCLUDE` and `$GENERATE`, the lone records of `template`, hosts files and resolv.conf.
#![no_main]

use coreplan_coredns::dns::zonefile;
use coreplan_coredns::world::{ResolvConf, hosts_lines};
use coreplan_fuzz::{release, split};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let content = String::from_utf8_lossy(bytes);
    ResolvConf::parse(&content).candidates("web.shop");
    for (range, _) in hosts_lines(&content) {
        assert!(
            content.get(range.clone()).is_some(),
            "{range:?} is no place"
        );
    }
    let texts = split(&content, "db");
    let release = release(&content);
    let Some(zone) = texts.get("db") else { return };
    let mut read = vec![zone];
    let mut include = |_: usize, name: &str| {
        texts
            .get(name)
            .inspect(|text| read.push(text))
            .cloned()
            .ok_or_else(String::new)
    };
    let (entries, error) = zonefile::read(zone, "lan.", release, &mut include);
    for (file, range) in entries
        .iter()
        .map(|it| (it.file, &it.range))
        .chain(error.iter().map(|it| (it.file, &it.range)))
    {
        assert!(
            read[file].get(range.clone()).is_some(),
            "{range:?} is no place in file {file}"
        );
    }
    if let Err(error) = zonefile::record_in(zone, release) {
        assert!(
            zone.get(error.range.clone()).is_some(),
            "{:?} is no place",
            error.range
        );
    }
});
