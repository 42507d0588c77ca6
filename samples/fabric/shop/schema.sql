CREATE TABLE dbo.Orders (
    OrderId int PRIMARY KEY,
    Customer nvarchar(100) NOT NULL,
    Amount decimal(10, 2) NOT NULL,
    Status varchar(20) NOT NULL,
    UpdatedAt datetime2(3) NOT NULL
);

INSERT INTO dbo.Orders VALUES
    (1, N'Harbour Bakery', 120.50, 'paid', '2026-03-01T09:00:00'),
    (2, N'Harbour Bakery', 30.00, 'paid', '2026-03-01T10:00:00'),
    (3, N'Mill Café', 75.25, 'paid', '2026-03-01T11:00:00');
