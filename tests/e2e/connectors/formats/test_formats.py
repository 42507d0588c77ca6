"""Parquet, Excel, XML, Binary, compression, archives and legacy datasets."""

import bz2
import gzip
import io
import json
import tarfile
import zipfile
import zlib
from datetime import date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest
from adf import (
    OneOf,
    file_dataset,
)
from copying import (
    assert_mentions,
    from_csv,
    from_file,
    from_sql,
    open_lake,
    parquet_bytes,
    parquet_rows,
    tabular,
    to_binary,
    to_csv,
    to_file,
    to_json,
    to_parquet,
    tree,
)

lake = pytest.fixture(open_lake)
CSV = b'id,item\r\n"1","pen"\r\n"2","ink"\r\n'
ROWS = [{"id": "1", "item": "pen"}, {"id": "2", "item": "ink"}]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def tarred(files, mode="w", links=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, kind, target in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, str(target)
            archive.addfile(entry)
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def untarred(data, mode="r:"):
    with tarfile.open(fileobj=io.BytesIO(data), mode=mode) as archive:
        return {
            entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()
        }


# Parquet

MOMENT = datetime(2024, 3, 5, 7, 8, 9, 120000)
WIDE = Decimal("-1234567890123456789012345678.0123456789")


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (pa.bool_(), True),
        (pa.int8(), -128),
        (pa.int16(), -32768),
        (pa.int32(), -(2**31)),
        (pa.int64(), -(2**63)),
        (pa.uint8(), 255),
        (pa.uint16(), 65535),
        (pa.uint32(), 2**32 - 1),
        (pa.uint64(), 2**64 - 1),
        (pa.float32(), 1.5),
        (pa.float64(), 0.1),
        (pa.decimal128(5, 2), Decimal("-1.50")),
        (pa.decimal128(38, 10), WIDE),
        (pa.string(), "Zoë 🌊"),
        (pa.string(), ""),
        (pa.large_string(), "x"),
        (pa.dictionary(pa.int32(), pa.string()), "x"),
        (pa.binary(), b"\0\xff"),
        (pa.binary(2), b"\0\xff"),
        (pa.null(), None),
    ],
    ids=str,
)
def test_parquet_values_pass_through(lake, kind, value):
    lake.put("a.parquet", parquet_bytes({"v": pa.array([value, None], kind)}))
    lake.copy(from_file("Parquet", "a.parquet"), to_parquet(), translator=tabular(("v", "w")))
    assert parquet_rows(lake.out / "rows.parquet") == [{"w": value}, {"w": None}]


@pytest.mark.parametrize(
    ("kind", "value", "int96", "text"),
    [
        (pa.date32(), date(1969, 12, 31), False, "1969-12-31T00:00:00Z"),
        (pa.timestamp("ms"), MOMENT, False, "2024-03-05T07:08:09.12Z"),
        (pa.timestamp("us", "UTC"), MOMENT, False, "2024-03-05T07:08:09.12Z"),
        (pa.timestamp("ns"), 123_456_700, False, "1970-01-01T00:00:00.1234567Z"),
        (pa.timestamp("ns"), -100, True, "1969-12-31T23:59:59.9999999Z"),
        (pa.timestamp("us"), datetime(9999, 12, 31), True, "9999-12-31T00:00:00Z"),
        (pa.timestamp("us"), datetime(1, 1, 1), True, "0001-01-01T00:00:00Z"),
        (pa.time32("ms"), time(7, 8, 9), False, "07:08:09"),
        (pa.time64("us"), time(7, 8, 9), False, "07:08:09"),
    ],
    ids=str,
)
def test_parquet_times(lake, kind, value, int96, text):
    columns = {"v": pa.array([value, None], kind)}
    lake.put("a.parquet", parquet_bytes(columns, use_deprecated_int96_timestamps=int96))
    assert lake.lookup(from_file("Parquet", "a.parquet")) == [{"v": text}, {"v": None}]


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "none", "use_dictionary": False},
        {"compression": "gzip"},
        {"compression": "zstd"},
        {"row_group_size": 7},
        {"data_page_version": "2.0"},
        {"store_decimal_as_integer": True},
    ],
    ids=str,
)
def test_parquet_layouts(lake, options):
    rows = [{"n": n, "s": f"s{n % 3}", "d": Decimal(n) / 2} for n in range(50)]
    lake.put("a.parquet", parquet_bytes(pa.Table.from_pylist(rows), **options))
    assert lake.read(from_file("Parquet", "a.parquet")) == rows


@pytest.mark.parametrize(
    "column",
    [
        pa.array([[1]]),
        pa.array([{"a": 1}]),
        pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())),
    ],
    ids=["list", "struct", "map"],
)
def test_nested_parquet_is_refused(lake, column):
    lake.put("a.parquet", parquet_bytes({"id": [1], "extras": column}))
    assert_mentions(
        lake.failure(from_file("Parquet", "a.parquet")), "ParquetNotSupportedType", "extras"
    )


# Excel


def workbook(strings, **sheets):
    """Each sheet is {row number: the XML of its cells}. Style 1 is a date."""
    base = "http://schemas.openxmlformats.org"
    main, links = (
        f'xmlns="{base}/spreadsheetml/2006/main"',
        f"{base}/officeDocument/2006/relationships",
    )

    def relationships(*targets):
        entries = "".join(
            f'<Relationship Id="r{n}" Type="{links}/{kind}" Target="{path}"/>'
            for n, (kind, path) in enumerate(targets)
        )
        return f'<Relationships xmlns="{base}/package/2006/relationships">{entries}</Relationships>'

    # Parts are numbered backwards, so only the relationships tell which sheet is which.
    parts = [f"worksheets/sheet{len(sheets) - n}.xml" for n in range(len(sheets))]
    listed = "".join(
        f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets)
    )
    styles = '<xf numFmtId="0"/><xf numFmtId="14"/>'
    files = {
        "[Content_Types].xml": f'<Types xmlns="{base}/package/2006/content-types"/>',
        "_rels/.rels": relationships(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{links}">'
        f"<sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": relationships(
            *(("worksheet", part) for part in parts),
            ("sharedStrings", "sharedStrings.xml"),
            ("styles", "styles.xml"),
        ),
        "xl/sharedStrings.xml": f"<sst {main}>{''.join(f'<si>{s}</si>' for s in strings)}</sst>",
        "xl/styles.xml": f"<styleSheet {main}><cellXfs>{styles}</cellXfs></styleSheet>",
    }
    for part, rows in zip(parts, sheets.values(), strict=True):
        body = "".join(f'<row r="{n}">{cells}</row>' for n, cells in rows.items())
        files[f"xl/{part}"] = f"<worksheet {main}><sheetData>{body}</sheetData></worksheet>"
    return zipped(files)


def inline(**cells):
    return "".join(
        f'<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>' for at, text in cells.items()
    )


BOOK = workbook(
    ["<t>007</t>", "<r><t>R&amp;</t></r><r><t>D</t></r>"],
    Stock={2: inline(B2="id", C2="item"), 3: inline(B3="1", C3="pen"), 4: inline(B4="2", C4="ink")},
    Kinds={
        1: '<c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c><c r="D1"><v>1.5</v></c>'
        '<c r="E1"><f>1+1</f><v>2</v></c><c r="F1" t="b"><v>1</v></c>'
        '<c r="G1" s="1"><v>45356</v></c>'
    },
)


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        ({"sheetName": "Stock"}, ROWS),
        ({"sheetIndex": 0}, ROWS),
        ({"sheetIndex": 0, "range": "B2:B3"}, [{"id": "1"}]),
        ({"sheetIndex": 0, "range": "C2", "nullValue": "ink"}, [{"item": "pen"}, {"item": None}]),
        (
            {"sheetIndex": 0, "range": "B4", "firstRowAsHeader": False},
            [{"Prop_0": "2", "Prop_1": "ink"}],
        ),
    ],
)
def test_excel_sheets_and_ranges(lake, settings, rows):
    lake.put("a.xlsx", BOOK)
    source = from_file("Excel", "a.xlsx", **{"firstRowAsHeader": True} | settings)
    assert lake.read(source) == lake.lookup(source) == rows


def test_excel_cells(lake):
    lake.put("a.xlsx", BOOK)
    (row,) = lake.lookup(from_file("Excel", "a.xlsx", sheetName="Kinds"))
    *plain, flag, day = row.values()
    assert plain == ["007", "R&D", None, "1.5", "2"]
    assert (flag.lower(), day[:10]) == ("true", "2024-03-05")


def test_a_missing_sheet(lake):
    lake.put("a.xlsx", BOOK)
    assert_mentions(lake.failure(from_file("Excel", "a.xlsx", sheetName="Stok")), "Stok", "Stock")


# XML

ORDER = '<order id="7"><line sku="a">2</line><line sku="b">3</line><by>R&amp;D</by></order>'


@pytest.mark.parametrize(
    ("text", "reading", "record"),
    [
        (
            ORDER,
            {},
            {
                "order": {
                    "@id": 7,
                    "line": [{"@sku": "a", "_value_": 2}, {"@sku": "b", "_value_": 3}],
                    "by": "R&D",
                }
            },
        ),
        (
            "<r><d>1.5</d><b>true</b><s><![CDATA[<é>]]></s></r>",
            {},
            {"r": {"d": 1.5, "b": True, "s": "<é>"}},
        ),
        ("<r><n>007</n></r>", {"detectDataType": False}, {"r": {"n": "007"}}),
    ],
)
def test_xml_is_read_as_a_record(lake, text, reading, record):
    lake.put("a.xml", '<?xml version="1.0" encoding="UTF-8"?>\n' + text)
    source = from_file("Xml", "a.xml", reading=reading)
    assert lake.read(source) == lake.lookup(source) == [record]


def test_xml_is_mapped_like_json(lake):
    lake.put("a.xml", ORDER)
    translator = tabular(
        ({"path": "$['order']['@id']"}, "id"),
        ({"path": "['@sku']"}, "sku"),
        collectionReference="$['order']['line']",
    )
    lake.copy(from_file("Xml", "a.xml"), to_parquet(), translator=translator)
    assert parquet_rows(lake.out / "rows.parquet") == [{"id": 7, "sku": "a"}, {"id": 7, "sku": "b"}]


def test_xml_namespace_prefixes(lake):
    lake.put("a.xml", '<x:r xmlns:x="urn:shop"><x:n>1</x:n></x:r>')
    (record,) = lake.read(
        from_file("Xml", "a.xml", reading={"namespacePrefixes": {"urn:shop": "s"}})
    )
    assert record["s:r"]["s:n"] == 1


def test_xml_entities_do_not_read_other_files(lake):
    address = (lake.private_folder() / "private.txt").as_uri()
    lake.put("a.xml", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{address}">]><r>&e;</r>')
    lake.copy(from_file("Xml", "a.xml"), to_json(), status=OneOf(0, 1))
    assert not any(b'"private"' in data for data in tree(lake.out).values())


# Refusals


@pytest.mark.parametrize(
    ("source", "content", "words"),
    [
        (from_file("Parquet", "a"), CSV, ["ParquetInvalidFile"]),
        (from_file("Excel", "a", sheetIndex=0), CSV, []),
        (from_file("Xml", "a"), "<r>\n<a></b></r>", ["line 2"]),
        (from_csv("a", compressionCodec="gzip"), CSV, []),
        (from_csv("a", compressionCodec="gzip"), gzip.compress(CSV)[:-10], []),
        (from_csv("a", compressionCodec="bzip2"), bz2.compress(CSV)[:-10], []),
        (from_csv("a", compressionCodec="ZipDeflate"), zipped({"a.csv": CSV})[:45], []),
    ],
    ids=["parquet", "excel", "xml", "not-gzip", "cut-gzip", "cut-bzip2", "cut-zip"],
)
def test_a_damaged_file_is_named(lake, source, content, words):
    lake.put("a", content)
    assert_mentions(lake.failure(source), "raw/in/a", *words)


@pytest.mark.parametrize(
    ("source", "sink", "name"),
    [
        (from_csv(), to_file("Iceberg", "b"), "Iceberg"),
        (from_csv(), to_file("Excel", "b"), "Excel"),
        (from_csv(), to_file("Xml", "b"), "Xml"),
        (from_file("Binary", "a.csv"), to_json(), "Binary"),
        (from_csv(), to_binary(), "Binary"),
    ],
)
def test_a_format_that_cannot_serve_is_refused_by_name(lake, source, sink, name):
    lake.put("a.csv", CSV)
    assert name in lake.failure(source, sink)


# Binary and compression


def test_binary_keeps_every_byte(lake):
    lake.put("all", bytes(range(256)))
    lake.put("empty", b"")
    output = lake.copy(from_file("Binary"), to_binary())
    assert tree(lake.out) == tree(lake.inbox)
    assert output.items() >= {"filesRead": 2, "filesWritten": 2, "dataWritten": 256}.items()


STREAMS = {
    "gzip": (gzip.compress, gzip.decompress),
    "bzip2": (bz2.compress, bz2.decompress),
    "deflate": (
        lambda data: zlib.compress(data, wbits=-15),
        lambda data: zlib.decompress(data, -15),
    ),
}
ARCHIVES = {
    "ZipDeflate": (zipped, unzipped),
    "Tar": (tarred, untarred),
    "TarGzip": (lambda files: tarred(files, "w:gz"), lambda data: untarred(data, "r:gz")),
}


@pytest.mark.parametrize("level", ["Optimal", "Fastest"])
@pytest.mark.parametrize("codec", [*STREAMS, *ARCHIVES])
def test_compressed_text_both_ways(lake, codec, level):
    pack, unpack = (STREAMS | ARCHIVES)[codec]
    lake.put("packed", pack(CSV if codec in STREAMS else {"a.csv": CSV}))
    assert lake.lookup(from_csv("packed", compressionCodec=codec)) == ROWS
    lake.put("a.json", ROWS)
    lake.copy(
        from_file("Json", "a.json"),
        to_csv("packed", compressionCodec=codec, compressionLevel=level),
    )
    written = unpack((lake.out / "packed").read_bytes())
    assert ([written] if codec in STREAMS else list(written.values())) == [CSV]


@pytest.mark.parametrize("codec", ["gzip", "bzip2"])
def test_concatenated_streams_are_all_read(lake, codec):
    lake.put("packed", b"".join(STREAMS[codec][0](json.dumps(row).encode()) for row in ROWS))
    assert lake.lookup(from_file("Json", "packed", compression={"type": codec})) == ROWS


FILES = {"a.txt": b"one", "sub/é.txt": b"two"}


def from_archive(codec, **reading):
    return from_file("Binary", "pack.bin", compression={"type": codec}, reading=reading)


@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.parametrize(
    ("codec", "settings", "key"),
    [
        ("ZipDeflate", "ZipDeflateReadSettings", "preserveZipFileNameAsFolder"),
        ("Tar", "TarReadSettings", "preserveCompressionFileNameAsFolder"),
        ("TarGzip", "TarGZipReadSettings", "preserveCompressionFileNameAsFolder"),
    ],
)
def test_an_archive_is_extracted(lake, codec, settings, key, keep):
    lake.put("pack.bin", ARCHIVES[codec][0](FILES))
    reading = {} if keep else {"compressionProperties": {"type": settings, key: False}}
    lake.copy(from_archive(codec, **reading), to_binary())
    assert tree(lake.out / "pack.bin" if keep else lake.out) == FILES


@pytest.mark.parametrize("codec", ARCHIVES)
def test_a_folder_is_packed(lake, codec):
    for name, data in FILES.items():
        lake.put(name, data)
    lake.copy(from_file("Binary"), to_binary("pack.bin", compression={"type": codec}))
    assert ARCHIVES[codec][1]((lake.out / "pack.bin").read_bytes()) == FILES


@pytest.mark.parametrize("codec", ARCHIVES)
def test_an_entry_cannot_climb_out(lake, codec):
    private = lake.private_folder()
    lake.put("pack.bin", ARCHIVES[codec][0]({"../../../../lake-private/private.txt": b"changed"}))
    assert ".." in lake.failure(from_archive(codec), to_binary())
    assert tree(private) == {"private.txt": b"private"}


@pytest.mark.parametrize("entry", ["absolute", "symlink", "hardlink", "zip-symlink"])
def test_absolute_entries_and_links_do_not_lead_out(lake, entry):
    private = lake.private_folder()
    target = private / "private.txt"
    link = zipfile.ZipInfo("door")
    link.external_attr = 0o120777 << 16
    through = {"door/private.txt": b"changed"}
    codec, archive = {
        "absolute": ("Tar", tarred({str(target): b"changed"})),
        "symlink": ("Tar", tarred(through, links=[("door", tarfile.SYMTYPE, private)])),
        "hardlink": ("Tar", tarred({}, links=[("door", tarfile.LNKTYPE, target)])),
        "zip-symlink": ("ZipDeflate", zipped({link: str(private), **through})),
    }[entry]
    lake.put("pack.bin", archive)
    lake.copy(
        from_archive(codec), to_binary(), status=OneOf(0, 1)
    )  # Refusing or skipping is sound.
    assert tree(private) == {"private.txt": b"private"}
    assert b"private" not in tree(lake.out).values()
    assert not any(path.is_symlink() for path in lake.out.rglob("*"))


# Legacy datasets


def legacy(kind, folder, file, **settings):
    properties = {"folderPath": folder, "fileName": file, **settings}
    return file_dataset(kind) | {"typeProperties": properties}


BY_NAME = tabular(("id", "id"), ("item", "item"))
TEXT = {"type": "TextFormat", "firstRowAsHeader": True}


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("AzureBlob", "BlobSource"),
        ("AzureBlobFSFile", "AzureBlobFSSource"),
        ("AzureDataLakeStoreFile", "AzureDataLakeStoreSource"),
        ("FileShare", "FileSystemSource"),
    ],
)
@pytest.mark.parametrize(
    ("layout", "content"),
    [
        (TEXT | {"columnDelimiter": ";"}, "id;item\n1;pen\n2;ink\n"),
        ({"type": "JsonFormat"}, ROWS),
        ({"type": "ParquetFormat"}, parquet_bytes(pa.Table.from_pylist(ROWS))),
    ],
    ids=["text", "json", "parquet"],
)
def test_legacy_sources(lake, kind, source, layout, content):
    lake.put("a.dat", content)
    lake.put("other.txt", "not matched")
    end = legacy(kind, "raw/in", "*.dat", format=layout), {"type": source}
    assert lake.read(end, translator=BY_NAME) == lake.lookup(end) == ROWS


def test_legacy_text_is_unquoted_and_marks_null(lake):
    sink = legacy("AzureBlob", "raw/out", "a.txt", format=TEXT), {"type": "BlobSink"}
    lake.copy(from_sql("SELECT 'pen' AS s, CAST(NULL AS int) AS n"), sink)
    assert (lake.out / "a.txt").read_text("utf-8-sig") == "s,n\npen,\\N\n"


def test_legacy_without_a_format_copies_bytes(lake):
    lake.put("a", b"\0\xff")
    source = legacy("AzureBlob", "raw/in", "a"), {"type": "BlobSource"}
    lake.copy(source, (legacy("AzureBlob", "raw/out", "b"), {"type": "BlobSink"}))
    assert tree(lake.out) == {"b": b"\0\xff"}
