"""Workbooks as two other programs write them."""

import io
import struct
import zipfile
from datetime import datetime

import openpyxl
import pytest
import xlwt
from copying import from_file, open_lake

CELLS = [
    ["code", "name", "price", "sold"],
    ["007", "Zoë & <Co>", 1.5, datetime(2030, 1, 31, 14, 5, 9)],
    ["008", None, 12, None],
]
ROWS = [
    {"code": "007", "name": "Zoë & <Co>", "price": "1.5", "sold": "2030-01-31 14:05:09"},
    {"code": "008", "name": None, "price": "12", "sold": None},
]


def xlsx(file):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Stock")
    for row in CELLS:
        sheet.append(row)
    book.save(file)


def xls(file):
    book = xlwt.Workbook()
    book.add_sheet("Empty")
    sheet = book.add_sheet("Stock")
    dated = xlwt.easyxf(num_format_str="YYYY-MM-DD HH:MM:SS")
    for y, row in enumerate(CELLS):
        for x, cell in enumerate(row):
            sheet.write(y, x, cell, dated if isinstance(cell, datetime) else xlwt.XFStyle())
    book.save(file)


@pytest.fixture(params=[xlsx, xls])
def workbook(request):
    file = io.BytesIO()
    request.param(file)
    return file.getvalue()


@pytest.mark.parametrize("sheet", [{"sheetName": "Stock"}, {"sheetIndex": 1}])
def test_every_cell_arrives(factory, workbook, sheet):
    lake = open_lake(factory)
    lake.put("book", workbook)
    assert lake.read(from_file("Excel", "book", firstRowAsHeader=True, **sheet)) == ROWS


def test_half_a_workbook_fails(factory, workbook):
    lake = open_lake(factory)
    lake.put("book", workbook[: len(workbook) // 2])
    assert "raw/in/book" in lake.failure(from_file("Excel", "book", sheetName="Stock"))


def test_an_xls_gives_results_booleans_and_whole_times(factory):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Stock")
    moment = 47514 + (14 * 3600 + 5 * 60 + 9.25) / 86400
    cells = [
        (xlwt.Formula("1+1"), "0"),
        (True, "0"),
        (moment, "yyyy"),
        (moment, "h:mm"),
        (1.5, "[h]"),
    ]
    for column, (value, shown) in enumerate(cells):
        sheet.write(0, column, value, xlwt.easyxf(num_format_str=shown))
    file = io.BytesIO()
    book.save(file)
    no_result = struct.pack("<Q", 0xFFFF000000000003)

    lake = open_lake(factory)
    lake.put("a.xls", file.getvalue().replace(no_result, struct.pack("<d", 2)))
    (row,) = lake.read(from_file("Excel", "a.xls", sheetIndex=0))
    assert list(row.values()) == ["2", "True", *["2030-01-31 14:05:09.25"] * 2, "1.5"]
    assert "(0..0)" in lake.failure(from_file("Excel", "a.xls", sheetIndex=9))


def test_an_xlsx_says_where_its_parts_are(factory):
    link = '<Relationships><Relationship Id="r" Type="x/{}" Target="{}"/></Relationships>'
    cell = '<c t="inlineStr"><v>7</v><is><t>7</t></is></c>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as parts:
        parts.writestr("_rels/.rels", link.format("officeDocument", "/a/book.xml"))
        parts.writestr(
            "a/book.xml", '<workbook><sheets><sheet name="S" id="r"/></sheets></workbook>'
        )
        parts.writestr("a/_rels/book.xml.rels", link.format("worksheet", "../b.xml"))
        parts.writestr("b.xml", f"<worksheet><sheetData><row>{cell}</row></sheetData></worksheet>")

    lake = open_lake(factory)
    lake.put("a.xlsx", file.getvalue())
    assert lake.read(from_file("Excel", "a.xlsx", sheetName="S")) == [{"Prop_0": "7"}]
