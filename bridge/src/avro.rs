//! Avro container files, as streams of Arrow's C interface.

use std::ffi::{CStr, c_char};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::os::unix::fs::FileExt;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_avro::compression::CompressionCodec;
use arrow_avro::reader::ReaderBuilder;
use arrow_avro::writer::WriterBuilder;
use arrow_avro::writer::format::AvroOcfFormat;
use arrow_schema::ArrowError;

use crate::{guarded, message_of, path_of};

/// The library drops a last block that is not whole. A whole file ends with its header's marker.
fn check_end(file: &File, marker: [u8; 16]) -> io::Result<()> {
    let mut end = [0; 16];
    file.read_exact_at(&mut end, file.metadata()?.len().saturating_sub(16))?;
    if end == marker {
        Ok(())
    } else {
        Err(io::Error::other("it is cut off in the middle of a block"))
    }
}

/// # Safety
/// `path` must end in a NUL, and `stream` must have room for a stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weir_avro_read(
    path: *const c_char,
    stream: *mut FFI_ArrowArrayStream,
) -> *mut c_char {
    message_of(|| {
        let file = File::open(unsafe { path_of(path) })?;
        let buffered = BufReader::new(file.try_clone()?);
        let mut reader = ReaderBuilder::new().with_batch_size(4096).build(buffered)?;
        check_end(&file, reader.avro_header().sync())?;
        let schema = reader.schema();
        let batches = std::iter::from_fn(move || {
            guarded(|| Ok(reader.next().transpose()?))
                .map_err(|fault| ArrowError::ParseError(fault.to_string().replace('\0', " ")))
                .transpose()
        });
        let batches = Box::new(RecordBatchIterator::new(batches, schema));
        unsafe { stream.write(FFI_ArrowArrayStream::new(batches)) };
        Ok(())
    })
}

/// # Safety
/// `path` and `codec` must end in a NUL. `stream` must be a stream, which this takes over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weir_avro_write(
    path: *const c_char,
    codec: *const c_char,
    stream: *mut FFI_ArrowArrayStream,
) -> *mut c_char {
    message_of(|| {
        let batches = unsafe { RecordBatchStreamReader::from_raw(stream) }?;
        let codec = match unsafe { CStr::from_ptr(codec) }.to_bytes() {
            b"deflate" => Some(CompressionCodec::Deflate),
            b"snappy" => Some(CompressionCodec::Snappy),
            b"bzip2" => Some(CompressionCodec::Bzip2),
            b"xz" => Some(CompressionCodec::Xz),
            _ => None,
        };
        let file = BufWriter::new(File::create(unsafe { path_of(path) })?);
        let mut writer = WriterBuilder::new(batches.schema().as_ref().clone())
            .with_compression(codec)
            .build::<_, AvroOcfFormat>(file)?;
        for batch in batches {
            writer.write(&batch?)?;
        }
        writer.finish()?;
        Ok(writer.into_inner().flush()?)
    })
}
