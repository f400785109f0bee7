//! Frame sizes and layouts, against the figures of the standards' profiles.

use wiretime_formats::wire::{FCS, Goose, Header, Redundancy, SampledValues, Tag};

fn tagged() -> Header {
    Header { tag: Some(Tag { priority: 4, vlan: 0x123 }), ..Header::default() }
}

#[test]
fn sv_profiles_have_their_published_sizes() {
    for (asdus, channels, size) in [(1, 8, 130), (8, 8, 785), (2, 8, 225), (6, 8, 599), (1, 24, 262)] {
        let (counts, sample) = (vec![0; asdus], vec![0; 8 * channels]);
        let values = SampledValues { id: "0123456789", counts: &counts, sample: &sample, ..SampledValues::default() };
        assert_eq!(values.frame(&tagged()).len() + FCS, size);
    }
}

#[test]
fn goose_counters_take_the_fewest_bytes_of_twos_complement() {
    let length = |state_number| Goose { state_number, data: &[0; 30], ..Goose::default() }.frame(&tagged()).len();
    let extra = [127, 128, 32_767, 40_000, u32::MAX].map(|number| length(number) - length(0));
    assert_eq!(extra, [0, 1, 1, 2, 4]);
}

#[test]
fn prp_and_hsr_add_six_bytes_to_a_padded_frame() {
    let frame = |redundancy| Header { redundancy: Some(redundancy), ..tagged() }.frame(0x88B5, |out| out.push(7));
    let prp = frame(Redundancy::Prp { sequence: 0x0102, second: true });
    assert_eq!(prp[12..19], [0x81, 0, 0x81, 0x23, 0x88, 0xB5, 7]);
    assert_eq!(prp[60..], [1, 2, 0xB0, 48, 0x88, 0xFB]);
    let hsr = frame(Redundancy::Hsr { sequence: 0x0102, second: true });
    assert_eq!((&hsr[16..25], hsr.len()), (&[0x89, 0x2F, 0x10, 48, 1, 2, 0x88, 0xB5, 7][..], 66));
}
