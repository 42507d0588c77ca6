"""samples/medallion."""

from decimal import Decimal

from deltalake import DeltaTable
from harness import Factory


def rows(sample, path, *columns):
    table = DeltaTable(sample.root / "data/lake" / path).to_pyarrow_table(columns=list(columns))
    return sorted(tuple(row.values()) for row in table.to_pylist())


def test_a_second_run_takes_the_changes_and_doubles_nothing(tmp_path):
    sample = Factory.from_sample("medallion", tmp_path / "medallion")
    sample.run("Medallion", "--allow-commands")
    assert sample.rows("ls_sql", "SELECT * FROM Report") == [{"Customers": 2, "Revenue": 225.75}]

    sample.cli("sql", "ls_sql", "-f", sample.root / "sql/changes.sql")
    assert sample.run("Medallion", "--allow-commands")["warnings"] == []
    assert rows(sample, "bronze/orders", "OrderId") == [(1,), (2,), (2,), (3,), (4,)]
    assert rows(sample, "silver/orders", "OrderId", "Status") == [
        (1, "paid"),
        (2, "cancelled"),
        (3, "paid"),
        (4, "paid"),
    ]
    assert rows(sample, "gold/revenue", "Customer", "Revenue") == [
        ("Harbour Bakery", Decimal("120.50")),
        ("Mill Café", Decimal("75.25")),
        ("Orchard Deli", Decimal("10.00")),
    ]
    assert sample.rows("ls_sql", "SELECT * FROM Report") == [{"Customers": 3, "Revenue": 205.75}]
