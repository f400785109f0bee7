//! Every reception, as CSV.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};

use wiretime_net::{Detail, Record};

use crate::{Observer, Simulation, Slice};

/// Writes a row for each frame and receiver, in the order of arrival, with exact decimal times.
pub struct Deliveries<W: Write> {
    csv: csv::Writer<W>,
    number: String,
}

impl<W: Write> Deliveries<W> {
    /// Writes the header.
    pub fn new(output: W) -> io::Result<Self> {
        let mut csv = csv::Writer::from_writer(output);
        csv.write_record(["flow", "seq", "from", "to", "released_s", "received_s"])?;
        Ok(Deliveries { csv, number: String::new() })
    }

    fn write_number(&mut self, number: impl std::fmt::Display) -> csv::Result<()> {
        self.number.clear();
        write!(self.number, "{number}").expect("writing to a string");
        self.csv.write_field(&self.number)
    }
}

impl<W: Write + Send> Observer for Deliveries<W> {
    fn detail(&self) -> Detail {
        Detail::Deliveries
    }

    fn observe(&mut self, slice: &Slice) -> io::Result<()> {
        let plan = slice.simulation.plan();
        for record in slice.records {
            let Record::Delivered { frame, row, at } = record else { continue };
            self.csv.write_field(csv_text(&plan[frame.flow].name).as_bytes())?;
            self.write_number(frame.seq)?;
            self.csv.write_field(csv_text(&plan[plan[frame.flow].from].name).as_bytes())?;
            self.csv.write_field(csv_text(&plan[plan[*row].to].name).as_bytes())?;
            self.write_number(frame.released.decimal_secs())?;
            self.write_number(at.decimal_secs())?;
            self.csv.write_record(None::<&[u8]>)?;
        }
        Ok(())
    }

    fn finish(&mut self, _: &Simulation) -> io::Result<()> {
        self.csv.flush()
    }
}

/// Text for a CSV field, with an apostrophe in front if a spreadsheet would take it for a formula.
pub fn csv_text(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}").into() } else { text.into() }
}
