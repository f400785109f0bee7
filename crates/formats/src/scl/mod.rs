//! Imports substation configurations (IEC 61850-6, editions 1, 2 and 2.1).

mod cabling;
mod flows;
mod network;
mod size;
mod station;
mod subscribers;
mod values;
mod xml;

use crate::draft::Draft;
use crate::{ImportError, ImportOptions};
use station::Station;

pub(crate) fn import(bytes: &[u8], name: &str, options: &ImportOptions) -> Result<Draft, ImportError> {
    let text = xml::decode(bytes)?;
    let root = xml::parse(&text)?;
    let mut draft = Draft::default();
    let mut station = Station::read(&root, &mut draft);
    subscribers::find(&mut station, &mut draft);
    draft.lead_with(|draft| flows::note_oddities(&station, draft));
    if !options.traffic_only {
        network::write(&station, options.topology, &mut draft)?;
    }
    flows::write(&station, &mut draft)?;
    Ok(draft.finish(name, "1s"))
}
