INSERT dbo.Orders VALUES
    (1, N'Harbour Bakery', 120.50, 'paid', '2026-03-01 08:00'),
    (2, N' harbour bakery ', 30.00, 'paid', '2026-03-01 09:30'),
    (3, N'Mill Café', 75.25, 'paid', '2026-03-01 11:15');
