//! The cells of a workbook in Excel's older, binary format.

use std::ffi::{c_char, c_void};

use calamine::{Data, Reader, Xls, open_workbook};

use crate::{message_of, path_of};

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Kind {
    SheetName,
    Text,
    Number,
    Boolean,
    /// A number that is shown as a date or a time, in days from 1900.
    Moment,
    /// The same, from 1904.
    MomentFrom1904,
}

#[repr(C)]
pub struct Cell {
    kind: Kind,
    row: usize,
    column: usize,
    number: f64,
    text: *const u8,
    length: usize,
}

/// Gives `take` the name of each sheet. Then, unless `sheet` is past the last, it gives that sheet's
/// cells, row by row.
///
/// # Safety
/// `path` must end in a NUL, and `take` must not unwind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weir_xls_read(
    path: *const c_char,
    sheet: usize,
    take: extern "C" fn(*mut c_void, &Cell),
    taker: *mut c_void,
) -> *mut c_char {
    let give = |kind, (row, column), number, text: &str| {
        let (text, length) = (text.as_ptr(), text.len());
        take(
            taker,
            &Cell {
                kind,
                row,
                column,
                number,
                text,
                length,
            },
        );
    };
    message_of(|| {
        let mut book: Xls<_> = open_workbook(unsafe { path_of(path) })?;
        for name in book.sheet_names() {
            give(Kind::SheetName, (0, 0), 0.0, &name);
        }
        let moment = if book.has_1904_epoch() {
            Kind::MomentFrom1904
        } else {
            Kind::Moment
        };
        let Some(range) = book.worksheet_range_at(sheet).transpose()? else {
            return Ok(());
        };

        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            let place = (top as usize + row, left as usize + column);
            match value {
                Data::Int(number) => give(Kind::Number, place, *number as f64, ""),
                Data::Float(number) => give(Kind::Number, place, *number, ""),
                Data::Bool(flag) => give(Kind::Boolean, place, f64::from(*flag), ""),
                Data::DateTime(span) if span.is_duration() => {
                    give(Kind::Number, place, span.as_f64(), "");
                }
                Data::DateTime(time) => give(moment, place, time.as_f64(), ""),
                other => give(Kind::Text, place, 0.0, &other.to_string()),
            }
        }
        Ok(())
    })
}
